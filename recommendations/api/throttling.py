"""A limit for each caller, not for each address, which a campus shares.

It is one statement in the database, so it holds across processes and needs no Redis.
"""

import time
from typing import Any

from django.conf import settings
from django.db import connection
from rest_framework.throttling import BaseThrottle

WINDOW = 60
_SPEND = """
INSERT INTO api_usage (caller, since, spent) VALUES (%(caller)s, %(now)s, %(cost)s)
ON CONFLICT (caller) DO UPDATE SET
    since = CASE WHEN api_usage.since > %(over)s THEN api_usage.since ELSE excluded.since END,
    spent = CASE WHEN api_usage.since > %(over)s THEN api_usage.spent ELSE 0 END + excluded.spent
RETURNING since, spent
"""


class CallerThrottle(BaseThrottle):
    def allow_request(self, request: Any, view: Any) -> bool:
        token, now, cost = request.user.token, int(time.time()), view.cost
        caller = f"token {token.pk}" if token else f"person {request.user.viewer.person.pk}"
        with connection.cursor() as cursor:
            cursor.execute(_SPEND, {"caller": caller, "now": now, "over": now - WINDOW, "cost": cost})
            since, spent = cursor.fetchone()
        self.seconds_left: int = since + WINDOW - now
        return spent - cost < (settings.API_RATE_TOKEN if token else settings.API_RATE_PERSON)

    def wait(self) -> float:
        return self.seconds_left
