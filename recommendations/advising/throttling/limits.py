"""Counts requests for each caller. A limit for each network address would not do, because a campus shares them."""

import time

from django.conf import settings
from django.db import connection

WINDOW_SECONDS = 60
# One statement counts and reads, so the limit holds across processes and needs no Redis.
_CHARGE = """
INSERT INTO throttling_usage AS used (caller, since, spent) VALUES (%(caller)s, %(now)s, %(cost)s)
ON CONFLICT (caller) DO UPDATE SET
    since = CASE WHEN used.since > %(expired)s THEN used.since ELSE excluded.since END,
    spent = CASE WHEN used.since > %(expired)s THEN used.spent ELSE 0 END + excluded.spent
RETURNING since, spent
"""


def charge_person(person_id: int, cost: int) -> int:
    """Counts `cost` requests. Returns 0 if they are allowed, and otherwise the seconds to wait."""
    return _charge(f"person {person_id}", cost, settings.API_RATE_PERSON)


def charge_token(token_id: int, cost: int) -> int:
    """The same as `charge_person`, for an API token."""
    return _charge(f"token {token_id}", cost, settings.API_RATE_TOKEN)


def _charge(caller: str, cost: int, limit: int) -> int:
    now = int(time.time())
    with connection.cursor() as cursor:
        cursor.execute(_CHARGE, {"caller": caller, "now": now, "expired": now - WINDOW_SECONDS, "cost": cost})
        since, spent = cursor.fetchone()
    return 0 if spent - cost < limit else since + WINDOW_SECONDS - now
