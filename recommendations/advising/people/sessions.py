"""Opens and finds the session of a launched person."""

import hashlib
import secrets
from datetime import timedelta

from django.http import HttpRequest
from django.utils import timezone

from recommendations.advising.people.models import Person, Visit

COOKIE = "courserec_visit"
LIFETIME = timedelta(hours=4)


def open_visit(person: Person) -> str:
    """The cookie value of a new session."""
    token = secrets.token_urlsafe(32)
    Visit.objects.create(token_hash=_hashed(token), person=person, expires_at=timezone.now() + LIFETIME)
    return token


def launched_person(request: HttpRequest) -> Person | None:
    if not (token := request.COOKIES.get(COOKIE)):
        return None
    visits = Visit.objects.select_related("person__student", "person__advisor")
    visit = visits.filter(token_hash=_hashed(token), expires_at__gt=timezone.now()).first()
    return visit.person if visit else None


def _hashed(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
