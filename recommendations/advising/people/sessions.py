"""Opens, finds and ends the session of a launched person."""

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
LIFETIME = timedelta(hours=4)


def open_visit(person: Person, platform: Platform | None = None) -> str:
    """The cookie value of a new session."""
    token = secrets.token_urlsafe(32)
    expires_at = timezone.now() + LIFETIME
    Visit.objects.create(token_hash=_hashed(token), person=person, platform=platform, expires_at=expires_at)
    return token


def visit_of(request: HttpRequest) -> QuerySet[Visit]:
    """The session whose cookie the browser holds, if there is one."""
    token = request.COOKIES.get(COOKIE)
    return Visit.objects.filter(token_hash=_hashed(token)) if token else Visit.objects.none()


def launched_person(request: HttpRequest) -> Person | None:
    if not request.COOKIES.get(COOKIE):
        return None
    live = visit_of(request).filter(expires_at__gt=timezone.now()).exclude(platform__active=False)
    visit = live.select_related("person__student", "person__advisor").first()
    return visit.person if visit else None


def _hashed(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
