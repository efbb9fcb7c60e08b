"""A platform's public keys: cached in the database, and fetched again at a bounded rate.

PyJWT's own client has no size limit, counts per process, and turns a new key away for 30 s after any fetch.
"""

from contextlib import suppress
from datetime import timedelta
from typing import Any

import jwt
from django.db import transaction
from django.utils import timezone

from lti.causes import Cause, Refused
from lti.models import KeySet
from lti.outgoing import PlatformError, fetch_json

# A key that the platform withdraws stops working within this time.
FRESH_FOR = timedelta(hours=1)
# While the keys cannot be fetched, the last ones serve for this long.
USABLE_FOR = timedelta(days=1)
# A few fetches may follow at once, so that a new key works straight away; after those, one per pause.
BURST, PAUSE = 4, timedelta(seconds=10)


def public_key(url: str, kid: str | None) -> jwt.PyJWK:
    stored, _ = KeySet.objects.get_or_create(url=url)
    if key := _find(stored, kid, FRESH_FOR):
        return key
    # Under a lock, so that a crowd which meets a new key waits for one fetch.
    with transaction.atomic():
        stored, _ = KeySet.objects.select_for_update().get_or_create(url=url)
        if not _find(stored, kid, FRESH_FOR):
            _refresh(stored)
    if key := _find(stored, kid, USABLE_FOR):
        return key
    if stored.failure:
        raise Refused(Cause.KEYS_UNAVAILABLE, f"{url}: {stored.failure}")
    raise Refused(Cause.UNKNOWN_KEY, f"Key ID “{kid}” is not at {url}.")


def _find(stored: KeySet, kid: str | None, age: timedelta) -> jwt.PyJWK | None:
    if not stored.fetched_at or stored.fetched_at < timezone.now() - age:
        return None
    matching = [key for key in stored.keys if kid in (None, key["kid"])]
    return jwt.PyJWK(matching[0], "RS256") if len(matching) == 1 else None


def _refresh(stored: KeySet) -> None:
    now = timezone.now()
    if stored.rested_at > now + (BURST - 1) * PAUSE:
        return
    stored.rested_at = max(stored.rested_at, now) + PAUSE
    try:
        stored.keys = _signing_keys(fetch_json(stored.url))
        stored.fetched_at, stored.failure = now, ""
    except PlatformError as error:
        stored.failure = str(error)
    stored.save()


def _signing_keys(published: dict[str, Any]) -> list[dict[str, Any]]:
    keys = {}
    for entry in published["keys"] if isinstance(published.get("keys"), list) else []:
        with suppress(jwt.PyJWTError, KeyError, TypeError, ValueError):
            key = {"kty": entry["kty"], "n": entry["n"], "e": entry["e"], "kid": str(entry.get("kid", ""))}
            if entry.get("use", "sig") == "sig" and jwt.PyJWK(key, "RS256").key.key_size >= 2048:
                keys[key["kid"]] = key
    if not keys:
        raise PlatformError("the answer holds no RSA signing key of at least 2048 bits.")
    return list(keys.values())
