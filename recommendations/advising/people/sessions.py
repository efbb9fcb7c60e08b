"""Opens, finds, extends and ends the session of a launched person."""

import hashlib
import secrets
from datetime import timedelta

from django.conf import settings
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils import timezone

from lti.models import Platform
from recommendations.advising.people.models import Person, Visit

COOKIE = f"{settings.LTI_COOKIE_PREFIX}visit"
# Logging out of Moodle does not reach Courserec, so a session ends once it has gone unused for this long.
IDLE = timedelta(minutes=30)
# However much a session is used, Moodle has to vouch for the person again after this time.
LONGEST = timedelta(hours=24)
# Extending at most this often spares most requests a write.
_EXTEND_EVERY = timedelta(minutes=1)
# Requests that are under way when a new launch replaces the session still get their answer.
_GRACE = timedelta(seconds=10)


def open_visit(person: Person, platform: Platform | None = None) -> str:
    """The cookie value of a new session."""
    token, now = secrets.token_urlsafe(32), timezone.now()
    Visit.objects.create(
        token_hash=_hashed(token), person=person, platform=platform, expires_at=now + IDLE, ends_by=now + LONGEST
    )
    return token


def browsers_visit(request: HttpRequest) -> QuerySet[Visit]:
    """The session whose cookie the browser holds, if there is one."""
    token = request.COOKIES.get(COOKIE)
    return Visit.objects.filter(token_hash=_hashed(token)) if token else Visit.objects.none()


def find_visit(request: HttpRequest) -> Visit | None:
    """It may have expired: it then opens no page, but still says whose typed text is arriving."""
    visits = browsers_visit(request).exclude(platform__active=False)
    return visits.select_related("person__student", "person__advisor", "platform").first()


def extend(visit: Visit) -> None:
    until = timezone.now() + IDLE
    if visit.expires_at < until - _EXTEND_EVERY:
        Visit.objects.filter(pk=visit.pk, ends_by__gt=until).update(expires_at=until)


def end_shortly(request: HttpRequest) -> None:
    soon = timezone.now() + _GRACE
    browsers_visit(request).filter(expires_at__gt=soon).update(expires_at=soon, ends_by=soon)


def sign_out(person: Person) -> None:
    """Ends all of their sessions, because a browser holds one for Moodle's frame and another for full windows."""
    Visit.objects.filter(person=person).delete()


def _hashed(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
