"""Which site to call, and with which token."""

import json
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from django.core.exceptions import ImproperlyConfigured

from courserec_common.encryption import decrypt, encrypt
from courserec_common.environment import env
from courserec_common.loopback import is_loopback
from recommendations.engine.errors import InputError
from recommendations.records.moodle.identity import other_sites
from recommendations.records.moodle.models import Site

ENDPOINT = "/webservice/rest/server.php"


@dataclass(frozen=True)
class Credentials:
    url: str
    token: str = field(repr=False)


def clean_url(url: str) -> str:
    """The site's base address. No message repeats it, as a token may have been pasted along."""
    try:
        parts = urlsplit(url.strip())
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or parts.query or parts.fragment or "@" in parts.netloc or len(url.split()) != 1:
        raise InputError("Give Moodle's address alone, such as https://moodle.example.edu.")
    if parts.scheme == "http" and not is_loopback(parts.geturl()):
        raise InputError("Moodle's address must start with https://. Plain HTTP is accepted for loopback only.")
    return f"{parts.scheme}://{parts.netloc.lower()}{parts.path.rstrip('/').removesuffix(ENDPOINT)}"


def store(site: Site, url: str, token: str) -> None:
    """Set the address and the token of `site`, which the caller saves."""
    site.url = clean_url(url)
    site.sealed_token = encrypt(json.dumps({"version": 1, "url": site.url, "token": token.strip()}))


def is_configured(site: Site) -> bool:
    return bool(env.text("MOODLE_URL") or (site.url and site.sealed_token))


def in_force(site: Site) -> Credentials:
    found = _given(site)
    if any(found.url.casefold() == url.casefold() for url in other_sites()):
        # Its user 3 is not the user 3 of the records, whose student would get the grades.
        raise InputError(
            f"The ids in the records belong to another site than {found.url}. Sync with that site, or choose this one "
            "under “Matching rules” in the admin."
        )
    return found


def _given(site: Site) -> Credentials:
    """The environment's values, or else the admin's. A token goes only to the address that it was given with."""
    url, token = env.text("MOODLE_URL"), env.text("MOODLE_TOKEN")
    if url and token:
        return Credentials(clean_url(url), token)
    if token:
        raise InputError("MOODLE_TOKEN is set without MOODLE_URL. Set both, or neither.")
    if not site.sealed_token or not (url or site.url):
        raise InputError("Set MOODLE_URL and MOODLE_TOKEN, or enter Moodle's address and token in the admin.")
    try:
        sealed = json.loads(decrypt(site.sealed_token))
    except ImproperlyConfigured as error:
        raise InputError(f"{error} Or enter Moodle's token again.") from None
    if clean_url(url or site.url) != sealed["url"]:
        raise InputError("The stored token was entered for another address. Set MOODLE_TOKEN, or enter it again.")
    return Credentials(sealed["url"], sealed["token"])
