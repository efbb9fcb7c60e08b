"""The stand-in's web server: a course page, and the addresses that a launch passes through."""

import json
import socket
import threading
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self
from urllib.parse import parse_qsl, quote, unquote, urlencode, urlsplit

from django.http import parse_cookie
from django.template.loader import render_to_string

from recommendations.demo.moodle.platform import ACTIVITIES, InvalidRequest, Platform, User

_SHOWN = 25


@dataclass(frozen=True)
class Request:
    query: dict[str, str]
    headers: Any
    body: bytes


@dataclass(frozen=True)
class Reply:
    text: str
    status: int = 200
    content_type: str = "text/html"
    headers: Mapping[str, str] = field(default_factory=dict)


class StandInMoodle:
    """Serves on 127.0.0.1 while it is entered. The tool belongs on `localhost`, which browsers take for another site.

    It signs in as anyone, so it answers on loopback alone. Its pages need Django to be set up.
    """

    def __init__(
        self, tool_url: str, users: Iterable[User] = (), listener: socket.socket | None = None, **page: Any
    ) -> None:
        self._server = _Server(("127.0.0.1", 0), _Handler, bind_and_activate=False)
        self._server.socket.close()
        self._server.socket = listener or socket.create_server(("127.0.0.1", 0))
        self._server.moodle = self
        self.url = f"http://127.0.0.1:{self._server.socket.getsockname()[1]}"
        self.platform = Platform(self.url, tool_url)
        self.users = {user.id: user for user in users}
        # What the course page says around the frame: `institution`, `synthetic` and `admin_url`.
        self.page = page
        self.routes: dict[str, Callable[[Request], Reply]] = {
            "/": self._course,
            "/mod/lti/view.php": self._course,
            "/mod/lti/launch.php": self._launch,
            "/mod/lti/auth.php": self._authenticate,
            "/mod/lti/certs.php": lambda request: Reply(json.dumps(self.platform.key_set()), 200, "application/json"),
            "/course.css": lambda request: Reply(render_to_string("demo/course.css"), 200, "text/css"),
            "/favicon.ico": lambda request: Reply("", 204),
        }

    def __enter__(self) -> Self:
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *error: object) -> None:
        self._server.shutdown()
        self._server.server_close()

    def post_from_browser(self, action: str, fields: Mapping[str, str]) -> Reply:
        return Reply(render_to_string("demo/post.html", {"action": action, "fields": fields.items()}))

    def _course(self, request: Request) -> Reply:
        user = self._user(request) or next(iter(self.users.values()), None)
        words = request.query.get("q", "").casefold().split()
        found = [u for u in self.users.values() if all(w in f"{u.name} {u.note}".casefold() for w in words)]
        students = [each for each in found if not each.teacher]
        activity = int(request.query.get("id") or (3 if user and user.teacher else 2))
        context = self.page | {
            "user": user,
            "q": request.query.get("q", ""),
            "lang": self._language(request),
            "activity": activity,
            "title": ACTIVITIES[activity][0],
            "advisors": [each for each in found if each.teacher][:_SHOWN],
            "students": students[:_SHOWN],
            "more": max(len(students) - _SHOWN, 0),
        }
        session = urlencode({"user": user.id, "lang": self._language(request)} if user else {})
        signed_in = {"Set-Cookie": f"stand_in_session={quote(session)}; Path=/; HttpOnly; SameSite=Lax"}
        return Reply(render_to_string("demo/course.html", context), headers=signed_in)

    def _launch(self, request: Request) -> Reply:
        # Moodle begins a login before it checks for a sign-in, with the user id 0.
        user = self._user(request) or User("0")
        claims = self.platform.claims(user, int(request.query["id"]), self._language(request))
        return self.post_from_browser(self.platform.login_url, self.platform.begin(claims))

    def _authenticate(self, request: Request) -> Reply:
        return self.post_from_browser(self.platform.launch_url, self.platform.authenticate(request.query))

    def _user(self, request: Request) -> User | None:
        return self.users.get(_choices(request).get("user", ""))

    def _language(self, request: Request) -> str:
        return _choices(request).get("lang", "en")


def _choices(request: Request) -> dict[str, str]:
    """The user and language in the address, or else those last chosen in this browser."""
    session = unquote(parse_cookie(request.headers.get("Cookie", "")).get("stand_in_session", ""))
    return dict(parse_qsl(session)) | request.query


class _Server(ThreadingHTTPServer):
    moodle: StandInMoodle


class _Handler(BaseHTTPRequestHandler):
    server: _Server

    def do_GET(self) -> None:
        reply = self._reply()
        content = reply.text.encode()
        self.send_response(reply.status)
        own = {"Content-Type": f"{reply.content_type}; charset=utf-8", "Content-Length": str(len(content))}
        for name, value in {
            **own,
            "Cache-Control": "no-store",
            "X-Frame-Options": "SAMEORIGIN",
            **reply.headers,
        }.items():
            self.send_header(name, value)
        with suppress(ConnectionError):
            self.end_headers()
            self.wfile.write(content)

    do_POST = do_GET

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def _reply(self) -> Reply:
        moodle, url = self.server.moodle, urlsplit(self.path)
        # Also keeps out a web page whose own name has been pointed at this machine.
        if f"http://{self.headers.get('Host')}" != moodle.url:
            return Reply("", 302, headers={"Location": moodle.url})
        try:
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            return moodle.routes[url.path](Request(dict(parse_qsl(url.query)), self.headers, body))
        except (InvalidRequest, KeyError, ValueError):
            return Reply("Invalid request", 404, "text/plain")
