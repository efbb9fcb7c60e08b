"""The stand-in as a WSGI app, with faults on request."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from http import HTTPStatus
from socketserver import ThreadingMixIn
from typing import Any
from urllib.parse import parse_qsl
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer, make_server

import orjson

from recommendations.demo.webservices.functions import Form, Functions, Refusal
from recommendations.demo.webservices.site import Site

ENDPOINT = "/webservice/rest/server.php"


@dataclass
class Fault:
    """Replaces the reply to the first `times` calls that it matches. With no `status`, `body` or `errorcode`, it only delays."""

    function: str = ""
    course: int = 0
    when: Callable[[Form], bool] = lambda form: True
    times: float = math.inf
    delay: float = 0
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)
    body: str | None = None
    errorcode: str = ""

    def matches(self, form: Form) -> bool:
        course = not self.course or form.get("courseid") == str(self.course)
        return self.times > 0 and self.function in ("", form.get("wsfunction")) and course and self.when(form)


class WebServices:
    """`calls` holds the forms received and `urls` their addresses, if asked to `record`."""

    def __init__(self, site: Site, record: bool = False) -> None:
        self.site, self.record, self.url = site, record, ""
        self.faults: list[Fault] = []
        self.calls: list[Form] = []
        self.urls: set[str] = set()
        self.most_at_once = self._at_once = 0
        self._lock = threading.Lock()

    def __call__(self, environ: dict[str, Any], start_response: Callable[..., object]) -> list[bytes]:
        if environ["PATH_INFO"] == "/course/view.php":
            start_response("200 OK", [("Content-Type", "text/plain; charset=utf-8")])
            return [b"In a real Moodle, this is the course's page or its enrolment page. This site is a stand-in."]
        posted = environ["wsgi.input"].read(int(environ.get("CONTENT_LENGTH") or 0)).decode(errors="replace")
        # PHP drops the fields past its limit, and says nothing.
        form = dict(parse_qsl(posted, keep_blank_values=True)[: self.site.max_input_vars])
        with self._lock:
            if self.record:
                self.calls.append(form)
                self.urls.add(f"{environ['PATH_INFO']}?{environ.get('QUERY_STRING', '')}")
            fault = next((fault for fault in self.faults if fault.matches(form)), Fault())
            fault.times -= 1
            self._at_once += 1
            self.most_at_once = max(self.most_at_once, self._at_once)
        try:
            time.sleep(fault.delay)
            status, body = self.reply(form, fault) if environ["PATH_INFO"].endswith(ENDPOINT) else (404, b"")
        finally:
            with self._lock:
                self._at_once -= 1
        headers = {"Content-Type": "application/json", "Content-Length": str(len(body)), **fault.headers}
        start_response(f"{status} {HTTPStatus(status).phrase}", list(headers.items()))
        return [body]

    def reply(self, form: Form, fault: Fault) -> tuple[int, bytes]:
        if fault.body is not None or fault.status != 200:
            return fault.status, (fault.body or "").encode()
        if form.get("moodlewsrestformat") != "json":
            return 200, b'<?xml version="1.0" encoding="UTF-8" ?>\n<RESPONSE/>\n'
        return 200, orjson.dumps(
            Refusal(fault.errorcode).body if fault.errorcode else Functions(self.site).answer(form)
        )


class _Server(ThreadingMixIn, WSGIServer):
    daemon_threads = True
    request_queue_size = 64


class _Quiet(WSGIRequestHandler):
    def log_message(self, format: str, *args: Any) -> None:
        pass


@contextmanager
def serve(site: Site, port: int = 0, record: bool = False) -> Iterator[WebServices]:
    """Serve on loopback, in a thread. A sync needs the result's `url` and `site.token`."""
    services = WebServices(site, record)
    with make_server("127.0.0.1", port, services, _Server, _Quiet) as server:
        services.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield services
        finally:
            server.shutdown()
