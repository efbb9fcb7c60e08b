"""Moodle's side of an LTI 1.3 launch, without a server and without Django."""

import json
import secrets
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa
from jwt.algorithms import RSAAlgorithm

LTI = "https://purl.imsglobal.org/spec/lti/claim/"
_ROLES = "http://purl.imsglobal.org/vocab/lis/v2/membership#"
# Course module id to title and custom `view`.
ACTIVITIES = {2: ("My next semester", "student"), 3: ("Advising", "advisor")}


@dataclass(frozen=True)
class User:
    id: str
    name: str = ""
    username: str = ""
    teacher: bool = False
    # Shown in the course page's choice of people.
    note: str = ""


class InvalidRequest(Exception):
    """Where Moodle shows its own error page, and the tool hears nothing."""


class Platform:
    client_id = "courserec-stand-in"
    deployment_id = "1"

    def __init__(self, issuer: str, tool_url: str, key: rsa.RSAPrivateKey | None = None) -> None:
        self.issuer, self.tool_url = issuer, tool_url
        self.key, self.kid = key or rsa.generate_private_key(65537, 2048), secrets.token_hex(10)
        self._begun: dict[str, dict[str, Any]] = {}

    @property
    def launch_url(self) -> str:
        return f"{self.tool_url}/lti/launch/"

    @property
    def login_url(self) -> str:
        return f"{self.tool_url}/lti/login/"

    def registration(self) -> list[str]:
        """The command that registers this platform with the tool."""
        ids = [f"--client-id={self.client_id}", f"--deployment-id={self.deployment_id}"]
        return ["add_platform", f"--issuer={self.issuer}", *ids]

    def key_set(self) -> dict[str, Any]:
        public = RSAAlgorithm.to_jwk(self.key.public_key(), as_dict=True)
        return {
            "keys": [
                {name: public[name] for name in ("kty", "e", "n")} | {"alg": "RS256", "kid": self.kid, "use": "sig"}
            ]
        }

    def claims(self, user: User, activity: int = 2, locale: str = "en") -> dict[str, Any]:
        """What Moodle says of a user who opens an activity, but for the nonce and the times."""
        title, view = ACTIVITIES[activity]
        return {
            "iss": self.issuer,
            "aud": self.client_id,
            "sub": user.id,
            **({"name": user.name} if user.name else {}),
            LTI + "deployment_id": self.deployment_id,
            LTI + "target_link_uri": self.launch_url,
            LTI + "version": "1.3.0",
            LTI + "message_type": "LtiResourceLinkRequest",
            LTI + "roles": [_ROLES + ("Instructor" if user.teacher else "Learner")],
            LTI + "context": {"id": "2", "label": "ADVISING", "title": "Academic Advising", "type": ["CourseSection"]},
            LTI + "resource_link": {"id": str(activity), "title": title, "description": ""},
            LTI + "lis": {"person_sourcedid": ""},
            LTI + "ext": {"lms": "moodle-2"} | ({"user_username": user.username} if user.username else {}),
            LTI + "launch_presentation": {"locale": locale, "document_target": "iframe"},
            LTI + "custom": {"view": view},
        }

    def sign(self, claims: Mapping[str, Any]) -> str:
        return jwt.encode(dict(claims), self.key, "RS256", headers={"kid": self.kid})

    def begin(self, claims: dict[str, Any]) -> dict[str, str]:
        """The form that the browser posts to the tool's login."""
        link = claims.get(LTI + "resource_link")
        hint = json.dumps(({"cmid": int(link["id"])} if link else {}) | {"launchid": secrets.token_hex(8)})
        self._begun[hint] = claims
        return {
            "iss": self.issuer,
            "target_link_uri": self.launch_url,
            "login_hint": claims["sub"],
            "lti_message_hint": hint,
            "client_id": self.client_id,
            "lti_deployment_id": self.deployment_id,
        }

    def authenticate(self, query: Mapping[str, str]) -> dict[str, str]:
        """The form that the browser posts to the tool's launch. As in Moodle, a message hint works once."""
        claims = self._begun.pop(query.get("lti_message_hint", ""), None)
        expected = {"scope": "openid", "response_type": "id_token", "response_mode": "form_post", "prompt": "none"}
        expected |= {"client_id": self.client_id, "redirect_uri": self.launch_url}
        if not (claims and query.get("nonce") and query.get("login_hint") == claims["sub"] != "0"):
            raise InvalidRequest
        if any(query.get(name) != value for name, value in expected.items()):
            raise InvalidRequest
        now = int(time.time())
        token = self.sign(claims | {"nonce": query["nonce"], "iat": now, "exp": now + 60})
        return {"id_token": token, "state": query.get("state", "")}

    def launch(self, client: Any, claims: dict[str, Any], **options: Any) -> Any:
        """Launch without a browser, through a client that keeps cookies. `options` must stop it following redirects.

        An `httpx.Client` needs none; `requests` and Locust need `allow_redirects=False`. Returns the launch's response.
        """
        redirect = client.post(self.login_url, data=self.begin(claims), **options)
        query = dict(parse_qsl(urlsplit(redirect.headers["Location"]).query))
        return client.post(self.launch_url, data=self.authenticate(query), **options)
