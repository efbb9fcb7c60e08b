"""Adds and finds registered platforms."""

from collections.abc import Iterable

from django.db import transaction

from lti.causes import Cause, Refused
from lti.models import Deployment, KeySet, Platform


@transaction.atomic
def add_platform(issuer: str, client_id: str, deployment_ids: Iterable[str], **endpoints: str) -> Platform:
    """Register a platform, or add to its registration. Raises `ValidationError` and then stores nothing."""
    names = {"issuer": issuer.strip().rstrip("/"), "client_id": client_id.strip()}
    platform = Platform.objects.filter(**names).first() or Platform(**names)
    for field, url in endpoints.items():
        if url:
            setattr(platform, field, url.strip())
    platform.full_clean()
    platform.save()
    KeySet.objects.filter(url=platform.jwks_url).delete()
    for deployment_id in map(str.strip, deployment_ids):
        Deployment(platform=platform, deployment_id=deployment_id).clean_fields()
        platform.deployments.get_or_create(deployment_id=deployment_id)
    return platform


def platform_for(issuer: str, client_id: str, deployment_id: str) -> Platform:
    """The platform that a login names. The protocol lets it leave out the two ids."""
    found = list(Platform.objects.filter(issuer=issuer.rstrip("/")))
    if not found:
        raise Refused(Cause.UNKNOWN_SITE, f"No site has the platform ID “{issuer}”.")
    if client_id:
        found = [platform for platform in found if platform.client_id == client_id]
    elif len(found) > 1:
        found = [platform for platform in found if platform.deployments.filter(deployment_id=deployment_id).exists()]
    if len(found) != 1:
        raise Refused(Cause.UNKNOWN_CLIENT, f"Client ID “{client_id}”, deployment ID “{deployment_id}”.")
    if not found[0].active:
        raise Refused(Cause.SWITCHED_OFF)
    return found[0]


def framing_origins() -> list[str]:
    return sorted({origin for platform in Platform.objects.filter(active=True) for origin in platform.origins})
