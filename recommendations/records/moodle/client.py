"""Calls to Moodle's REST web services. Every way in which one can go wrong becomes a `MoodleError`."""

import re
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar

import httpx
import orjson
from tenacity import RetryCallState, Retrying, retry_if_exception_type, wait_exponential, wait_random

from courserec_common.loopback import is_loopback
from recommendations.engine.errors import InputError
from recommendations.records.moodle.credentials import ENDPOINT, Credentials

T = TypeVar("T")
SITE_INFO = "core_webservice_get_site_info"
ATTEMPTS = 4
FIRST_PAUSE_SECONDS = 0.5
LONGEST_PAUSE_SECONDS = 60
TIMEOUT_SECONDS = 20
MAX_REPLY_BYTES = 256 * 2**20

# After one of these, every later call to the function would fail too.
_FATAL = {
    "invalidtoken": "Moodle does not know the token. Tokens expire after 30 days by default",
    "accessexception": "the function is not in the token's service, the role lacks webservice/rest:use, "
    "or the token has expired",
    "sitemaintenance": "the site is in maintenance mode",
    "sitepolicynotagreed": "the token's user has not accepted the site policy",
}
_CAUSES = _FATAL | {
    "nopermissions": "the token's role lacks a capability, which “Test connection” names",
    "notingroup": "the token's role lacks moodle/site:accessallgroups",
    "requireloginerror": "the token's role lacks moodle/course:view or moodle/course:viewhiddencourses",
    "errorcoursecontextnotvalid": "the token's role lacks moodle/course:view or moodle/course:viewhiddencourses",
    "cannotviewreport": "the token's role lacks report/completion:view, or completion is off",
    "invalidrecord": "Moodle does not know the function or the course",
}


class MoodleError(InputError):
    """`detail` is Moodle's own text. It may quote anything, so it is never shown or stored."""

    def __init__(self, function: str, cause: str, code: str = "", detail: str = "") -> None:
        super().__init__(f"{function}: {cause}" + (f" ({code})." if code else "."))
        self.function, self.code, self.detail = function, code, detail

    @property
    def fatal(self) -> bool:
        return self.code in _FATAL

    @property
    def token_refused(self) -> bool:
        """Moodle answers an expired token once with `accessexception`, and then deletes it."""
        return self.code == "invalidtoken" or (self.code, self.function) == ("accessexception", SITE_INFO)


class Unavailable(MoodleError):
    """No answer came, and one may come later."""

    retry_after = 0
    timed_out = False


class Client:
    """Threads may share one."""

    def __init__(self, credentials: Credentials, patient: bool = True) -> None:
        """A client that is not `patient` serves a page: it tries once, and not for long."""
        self.site_url, self._token, self._patient = credentials.url, credentials.token, patient
        self._http = httpx.Client(
            follow_redirects=False, trust_env=not is_loopback(credentials.url), headers={"User-Agent": "Courserec"}
        )
        self._stopped = threading.Event()

    def stop(self) -> None:
        """Make no further call."""
        self._stopped.set()

    def close(self) -> None:
        self._http.close()

    def call(self, function: str, parse: Callable[[Any], T], extra_seconds: float = 0, **parameters: Any) -> T:
        """`parse` of the reply. A reply that it cannot read is an error, never an empty result."""
        retrying = Retrying(
            retry=retry_if_exception_type(Unavailable),
            stop=self._gives_up,
            wait=_pause,
            sleep=self._sleep,
            reraise=True,
        )
        body = retrying(self._post, function, parameters, TIMEOUT_SECONDS + extra_seconds * self._patient)
        try:
            reply = orjson.loads(body)
        except orjson.JSONDecodeError:
            cause = "Not JSON. Check the address, and that Moodle does not display debug messages"
            raise MoodleError(function, cause) from None
        if isinstance(reply, dict) and ("exception" in reply or "errorcode" in reply):
            code = re.sub(r"\W", "", str(reply.get("errorcode")).replace(self._token, ""))[:50]
            raise MoodleError(function, _CAUSES.get(code, "Moodle reported an error"), code, str(reply.get("message")))
        try:
            return parse(reply)
        except (LookupError, TypeError, ValueError, AttributeError, OverflowError):
            raise MoodleError(function, "the reply does not have the expected shape") from None

    def _post(self, function: str, parameters: Mapping[str, Any], seconds: float) -> bytearray:
        if self._stopped.is_set():
            raise MoodleError(function, "the sync has stopped")
        fixed = {"wstoken": self._token, "wsfunction": function, "moodlewsrestformat": "json"}
        # Formatted grades would otherwise follow the language of the token's user.
        form = fixed | {"moodlewssettinglang": "en"} | dict(_fields(parameters))
        body, deadline, limits = bytearray(), time.monotonic() + 2 * seconds, httpx.Timeout(seconds, connect=10)
        try:
            with self._http.stream("POST", self.site_url + ENDPOINT, data=form, timeout=limits) as reply:
                _check_status(function, reply)
                for chunk in reply.iter_bytes():
                    body += chunk
                    if len(body) > MAX_REPLY_BYTES:
                        raise MoodleError(function, f"the reply is larger than {MAX_REPLY_BYTES >> 20} MB")
                    if time.monotonic() > deadline:
                        raise httpx.ReadTimeout("")
        except httpx.TimeoutException:
            timeout = Unavailable(function, "Moodle timed out")
            timeout.timed_out = True
            raise timeout from None
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            # Only the text of a failed connection is safe to show: the others can quote the reply.
            cause = error if isinstance(error, httpx.ConnectError) else type(error).__name__
            raise Unavailable(function, f"Moodle cannot be reached: {cause}") from None
        return body

    def _gives_up(self, state: RetryCallState) -> bool:
        # Moodle goes on computing a call that timed out, so repeating it often would pile up work.
        return not self._patient or state.attempt_number >= (2 if _error(state).timed_out else ATTEMPTS)

    def _sleep(self, seconds: float) -> None:
        self._stopped.wait(seconds)


def _error(state: RetryCallState) -> Any:
    return state.outcome and state.outcome.exception()


def _pause(state: RetryCallState) -> float:
    backoff = (wait_exponential(FIRST_PAUSE_SECONDS) + wait_random(0, FIRST_PAUSE_SECONDS))(state)
    return min(max(backoff, _error(state).retry_after), LONGEST_PAUSE_SECONDS)


def _check_status(function: str, reply: httpx.Response) -> None:
    status = reply.status_code
    if status >= 500 or status in (408, 429):
        error = Unavailable(function, f"Moodle answered HTTP {status}")
        asked = reply.headers.get("Retry-After", "")
        error.retry_after = int(asked[:9]) if asked.isdecimal() else 0
        raise error
    if 300 <= status < 400:
        raise MoodleError(function, f"the address redirects (HTTP {status}). Give the one that Moodle itself uses")
    if status != 200:
        hint = "Enable web services and the REST protocol" if status == 403 else "Check the address"
        raise MoodleError(function, f"Moodle answered HTTP {status}. {hint}")


def _fields(values: Any, prefix: str = "") -> Iterator[tuple[str, str]]:
    """Nested values as PHP reads them: `options[0][name]`."""
    for key, value in values.items() if isinstance(values, Mapping) else enumerate(values):
        name = f"{prefix}[{key}]" if prefix else str(key)
        if isinstance(value, Mapping | list | tuple):
            yield from _fields(value, name)
        else:
            yield name, str(value)
