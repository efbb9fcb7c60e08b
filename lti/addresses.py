"""Web addresses: ours, and the rules for a platform's."""

import re
from urllib.parse import urlencode, urlsplit

from django.conf import settings
from django.core.exceptions import ValidationError
from django.urls import reverse

from courserec_common.loopback import is_loopback

_DEFAULT_PORTS = {"http": 80, "https": 443}


def public_url(name: str) -> str:
    """From `PUBLIC_URL` and never from the request, which a proxy may pass on with another scheme or host."""
    return settings.PUBLIC_URL + reverse(name)


def origin(url: str) -> str:
    """Scheme, host and port in one spelling. Blank for anything that a browser might read otherwise than we do."""
    try:
        parts = urlsplit(url)
        port = parts.port
    except ValueError:
        return ""
    plain = re.fullmatch(r"([\w.-]+|\[[\da-fA-F:]+\])(:\d+)?", parts.netloc, re.ASCII)
    if parts.scheme not in _DEFAULT_PORTS or not plain or " " in url or not url.isprintable():
        return ""
    return f"{parts.scheme}://{plain[1].lower()}" + ("" if port in (None, _DEFAULT_PORTS[parts.scheme]) else f":{port}")


def is_under(url: str, site: str) -> bool:
    """Whether the address belongs to a site, which may live in a folder of its host."""
    if not origin(url) or origin(url) != origin(site):
        return False
    path = urlsplit(url).path
    return f"{path}/".startswith(urlsplit(site).path.rstrip("/") + "/") and not re.search(r"(?i)(\.|%2e){2}", path)


def with_query(url: str, **parameters: str) -> str:
    return url + ("&" if "?" in url else "?") + urlencode(parameters)


def validate_address(url: str) -> None:
    if not origin(url) or "#" in url:
        raise ValidationError("Give a whole address, such as https://moodle.example.edu.")
    if origin(url).startswith("http:") and not is_loopback(url):
        raise ValidationError("The address must start with https://. Plain HTTP is accepted for loopback only.")


def validate_site(url: str) -> None:
    validate_address(url)
    if "?" in url or url.endswith(".php"):
        raise ValidationError("Give the address of the site itself, such as https://moodle.example.edu, not of a page.")


def validate_sites(urls: str) -> None:
    for url in urls.split():
        validate_site(url)
