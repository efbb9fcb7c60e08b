"""Rate limits. They count stored rows, so they hold across processes and need no Redis.

A campus shares one address. So the tight limit is on one user at an address, and the limit on refusals only changes
how a bad launch is answered: it never stops a good one.
"""

from datetime import timedelta

from django.db.models import Count, Q
from django.http import HttpRequest
from django.utils import timezone
from django.utils.crypto import salted_hmac

from lti.models import Login, Refusal

WINDOW = timedelta(minutes=1)
LOGINS_PER_USER = 120
LOGINS_PER_ADDRESS = 10_000
REFUSALS_PER_ADDRESS = 120


def fingerprint(text: str) -> str:
    return salted_hmac("lti.limits", text, algorithm="sha256").hexdigest()[:32]


def address_of(request: HttpRequest) -> str:
    return fingerprint(request.META.get("REMOTE_ADDR", ""))


def too_many_logins(address: str, caller: str) -> bool:
    recent = Login.objects.filter(address=address, created_at__gt=timezone.now() - WINDOW)
    counts = recent.aggregate(everyone=Count("*"), own=Count("caller", filter=Q(caller=caller)))
    return counts["own"] >= LOGINS_PER_USER or counts["everyone"] >= LOGINS_PER_ADDRESS


def too_many_refusals(address: str) -> bool:
    recent = Refusal.objects.filter(address=address, created_at__gt=timezone.now() - WINDOW)
    return recent.count() >= REFUSALS_PER_ADDRESS
