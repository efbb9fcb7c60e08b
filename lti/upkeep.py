"""What has to be done now and then."""

from datetime import timedelta

from django.utils import timezone

from lti import tool_keys
from lti.models import Invitation, KeySet, Login, Platform, Refusal

# Longer than a login lives, so that a late or repeated launch is told the true cause.
KEEP_LOGINS = timedelta(hours=1)
KEEP_LOG = timedelta(days=30)


def tidy() -> None:
    now = timezone.now()
    Login.objects.filter(created_at__lt=now - KEEP_LOGINS).delete()
    Refusal.objects.filter(created_at__lt=now - KEEP_LOG).delete()
    Invitation.objects.filter(expires_at__lt=now - KEEP_LOG).delete()
    KeySet.objects.exclude(url__in=Platform.objects.values("jwks_url")).delete()
    tool_keys.rotate_when_due()
