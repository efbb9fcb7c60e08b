"""Every request to a platform: bounded in time and size, and never redirected elsewhere."""

import json
import re
import time
from typing import Any

from courserec_common.loopback import is_loopback

TIMEOUT_SECONDS = 5
MAX_BYTES = 256_000
# Some sites answer 403 without a user agent. Without compression, the size limit also bounds memory.
_HEADERS = {"User-Agent": "Courserec", "Accept": "application/json", "Accept-Encoding": "identity"}


class PlatformError(Exception):
    """Its message is fit to show: it holds no token."""


def fetch_json(url: str, body: dict[str, Any] | None = None, token: str = "") -> dict[str, Any]:
    """GET, or POST where there is a body."""
    import httpx

    headers = _HEADERS | ({"Authorization": f"Bearer {token}"} if token else {})
    deadline, content = time.monotonic() + TIMEOUT_SECONDS, b""
    try:
        with httpx.stream(
            "POST" if body else "GET",
            url,
            json=body,
            headers=headers,
            timeout=TIMEOUT_SECONDS,
            trust_env=not is_loopback(url),
        ) as reply:
            for chunk in reply.iter_raw():
                content += chunk
                if len(content) > MAX_BYTES:
                    raise PlatformError(f"the answer is larger than {MAX_BYTES // 1000} kB.")
                if time.monotonic() > deadline:
                    raise httpx.ReadTimeout("")
    except httpx.TimeoutException:
        raise PlatformError(f"there was no full answer within {TIMEOUT_SECONDS} seconds.") from None
    except httpx.ConnectError as error:
        raise PlatformError(f"the site cannot be reached ({error}).") from None
    except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
        raise PlatformError(f"the request failed ({type(error).__name__}).") from None
    if not reply.is_success:
        # Moodle explains itself in a few words, such as `token_already_used`.
        words = re.fullmatch(rb"[a-z_ ]{1,80}", content.strip())
        raise PlatformError(f"the site answered HTTP {reply.status_code}{f' ({words[0].decode()})' if words else ''}.")
    try:
        answer = json.loads(content)
    except (ValueError, RecursionError):
        answer = None
    if not isinstance(answer, dict):
        raise PlatformError("the answer is not a JSON object.")
    return answer
