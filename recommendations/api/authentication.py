"""Callers sign in with a token or with a launch's session. An admin login does not open the API."""

from datetime import timedelta
from typing import cast

from django.utils import timezone
from rest_framework.authentication import BaseAuthentication, SessionAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.request import Request

from recommendations.advising.people.middleware import viewer_of
from recommendations.api.callers import Caller
from recommendations.api.models import Token, digest_of

USE_NOTED_EVERY = timedelta(minutes=5)


class TokenAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[Caller, None] | None:
        scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            return None
        token = Token.objects.select_related("advisor").filter(digest=digest_of(secret.strip())).first()
        if token is None:
            raise AuthenticationFailed("This token is not known.")
        if not token.is_valid:
            raise AuthenticationFailed("This token was revoked." if token.revoked_at else "This token has expired.")
        now = timezone.now()
        if not token.used_at or token.used_at < now - USE_NOTED_EVERY:
            Token.objects.filter(pk=token.pk).update(used_at=now)
        return Caller.of(token), None

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class LaunchAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[Caller, None] | None:
        if (viewer := viewer_of(request._request)) is None:
            return None
        # Django's own request, so that the body is not parsed before the scope has been checked.
        SessionAuthentication().enforce_csrf(cast(Request, request._request))
        return Caller(viewer), None
