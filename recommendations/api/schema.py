"""Describes each `Operation` to drf-spectacular. Only the making of the schema imports this."""

import re
from functools import cache
from inspect import getdoc
from typing import Any, cast

from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, OpenApiResponse
from uritemplate import variables

from recommendations.advising.people.sessions import COOKIE
from recommendations.api.endpoints import Endpoint, Operation, Paging
from recommendations.api.serializing import field_for, serializer_for, serializer_of

_Refusal = serializer_of(
    "Refusal", lambda: {"detail": field_for(str), "fields": field_for(dict[str, Any], required=False)}
)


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
    @property
    def described(self) -> Operation:
        return cast(Operation, cast(Endpoint, self.view).operation_for(self.method))

    def get_operation_id(self) -> str:
        return self.method.lower() + re.sub("[A-Z]", lambda found: f"_{found[0].lower()}", type(self.view).__name__)

    def get_tags(self) -> list[str]:
        return [type(self.view).__module__.rpartition(".")[2]]

    def get_summary(self) -> str:
        return (getdoc(self.described.handler) or "").partition("\n")[0].removesuffix(".")

    def get_description(self) -> str:  # type: ignore[override]
        described = self.described
        cost = f" It counts as {described.cost} requests." if described.cost > 1 else ""
        details = (getdoc(described.handler) or "").partition("\n")[2]
        return f"{details}\n\nFor {described.audience.value}.{cost}".strip()

    def get_request_serializer(self) -> Any:
        return self.described.inputs(variables(self.path)) if self.described.has_body else None

    def get_override_parameters(self) -> list[Any]:
        inputs = self.described.inputs(variables(self.path))
        parameters: list[Any] = [inputs] if inputs().fields and not self.described.has_body else []
        if self.described.paged:
            size = f"{Paging.page_size} unless given, and at most {Paging.max_page_size}."
            parameters += [OpenApiParameter("page", int), OpenApiParameter("page_size", int, description=size)]
        return parameters

    def get_response_serializers(self) -> Any:
        answer, status = self.described.answer, self.described.status
        refusals = {"4XX": OpenApiResponse(_Refusal, "`detail` says why, and `fields` where.")}
        if answer is bytes:
            return {(status, "*/*"): OpenApiTypes.BINARY, **refusals}
        return {status: answer and (_page_of if self.described.paged else serializer_for)(answer), **refusals}

    def _is_list_view(self, serializer: Any = None) -> bool:
        return False


@cache
def _page_of(row: Any) -> Any:
    hints = {"count": int, "next": str | None, "previous": str | None, "results": list[row]}
    return serializer_of(f"{row.__name__}Page", lambda: {name: field_for(hint) for name, hint in hints.items()})
