"""Tells drf-spectacular how callers sign in, and how operations are named and described."""

import re
from inspect import getdoc
from typing import Any

from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiResponse
from rest_framework import serializers

from recommendations.advising.people.sessions import COOKIE

# The `responses` of an operation that returns a file.
FILE = {(200, "*/*"): OpenApiTypes.BINARY}


class RefusalSerializer(serializers.Serializer):
    detail = serializers.CharField()
    fields = serializers.DictField(child=serializers.JSONField(), required=False)  # type: ignore[assignment]


class TokenScheme(OpenApiAuthenticationExtension):
    target_class, name = "recommendations.api.authentication.TokenAuthentication", "token"

    def get_security_definition(self, auto_schema: AutoSchema) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer", "description": "Made in the admin, under API › Tokens."}


class LaunchScheme(OpenApiAuthenticationExtension):
    target_class, name = "recommendations.api.authentication.LaunchAuthentication", "launch"

    def get_security_definition(self, auto_schema: AutoSchema) -> dict[str, str]:
        description = "Set by a launch from Moodle. A change also needs the cookie `csrftoken` in `X-CSRFToken`."
        return {"type": "apiKey", "in": "cookie", "name": COOKIE, "description": description}


class OperationSchema(AutoSchema):
    view: Any

    def get_operation_id(self) -> str:
        """Such as `get_one_plan`, from the method and the view's name."""
        return self.method.lower() + re.sub("[A-Z]", lambda found: f"_{found[0].lower()}", type(self.view).__name__)

    def get_tags(self) -> list[str]:
        return [type(self.view).__module__.rpartition(".")[2]]

    def get_summary(self) -> str:
        return self._docstring().partition("\n")[0].removesuffix(".")

    def get_description(self) -> str:  # type: ignore[override]
        details = self._docstring().partition("\n")[2]
        audience, cost = self.view.audiences[self.method], self.view.costs.get(self.method)
        counts_as = f" It counts as {cost} requests." if cost else ""
        return f"{details}\n\nFor {audience.value}.{counts_as}".strip()

    def get_paginated_name(self, serializer_name: str) -> str:
        return f"{serializer_name}Page"

    def _get_response_bodies(self, direction: Any = "response") -> dict[str, Any]:
        refusal = OpenApiResponse(RefusalSerializer, "`detail` says why, and `fields` where.")
        return super()._get_response_bodies(direction) | {"4XX": self._get_response_for_code(refusal, "4XX")}

    def _docstring(self) -> str:
        return getdoc(getattr(self.view, self.method.lower())) or ""
