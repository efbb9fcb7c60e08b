"""The steps that every operation takes: admit the caller, find the subject, log the look, read the input, answer."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import wraps
from inspect import signature
from typing import Any, cast, get_args

from django.core.exceptions import RequestDataTooBig, SuspiciousOperation
from django.core.exceptions import ValidationError as ModelValidationError
from django.http import Http404, HttpRequest
from django.http.response import HttpResponseBase
from django.utils.cache import add_never_cache_headers
from rest_framework import exceptions
from rest_framework.pagination import PageNumberPagination
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import Serializer
from rest_framework.views import APIView

from recommendations.advising.audit import log
from recommendations.advising.casework.inputs import Conflict
from recommendations.advising.people.access import Viewer
from recommendations.api.bodies import MAX_BYTES
from recommendations.api.callers import Audience, Caller
from recommendations.api.serializing import Fields, field_for, serializer_of, shown
from recommendations.api.subjects import subject
from recommendations.engine.errors import InputError

WITH_BODY = ("post", "put", "patch")


class Paging(PageNumberPagination):
    page_size, max_page_size = 25, 200
    page_size_query_param = "page_size"


@dataclass(frozen=True)
class Operation:
    """`answer` is the shape of the result, or with `paged` of each row. It is `bytes` for a file, and None for nothing.

    `cost` is how many requests it counts as.
    """

    handler: Callable[..., Any]
    audience: Audience
    answer: type | None
    paged: bool
    status: int
    cost: int

    @property
    def has_body(self) -> bool:
        return self.handler.__name__ in WITH_BODY

    def inputs(self, in_path: Iterable[str]) -> type[Serializer]:
        """The handler's parameters, less those that the address fills. `**` unpacks a dict of optional ones."""
        filled = {"self", *map(_argument, in_path)}

        def fields() -> Fields:
            found: Fields = {}
            for name, one in signature(self.handler).parameters.items():
                if one.kind == one.VAR_KEYWORD:
                    hints = get_args(one.annotation)[0].__annotations__
                    found |= {key: field_for(hint, required=False) for key, hint in hints.items()}
                elif name not in filled:
                    found[name] = field_for(
                        one.annotation, **({} if one.default is one.empty else {"default": one.default})
                    )
            return found

        return serializer_of(
            "".join(part[0].upper() + part[1:] for part in self.handler.__qualname__.split(".")), fields
        )


def operation(
    audience: Audience, answer: type | None = None, paged: bool = False, status: int = 200, cost: int = 1
) -> Callable[[Callable[..., Any]], Callable[..., HttpResponseBase]]:
    """Makes a handler of an `Endpoint`. `student_id` in the address reaches it as `student`, and so on."""

    def decorate(handler: Callable[..., Any]) -> Callable[..., HttpResponseBase]:
        described = Operation(handler, audience, answer, paged, status if answer else 204, cost)

        @wraps(handler)
        def handle(self: "Endpoint", request: Request, **keys: Any) -> HttpResponseBase:
            return self.perform(described, keys)

        vars(handle)["operation"] = described
        return handle

    return decorate


class Endpoint(APIView):
    # OPTIONS would describe to a student what is for advisors.
    http_method_names = ["get", "head", "post", "put", "patch", "delete"]

    @property
    def caller(self) -> Caller:
        return cast(Caller, self.request.user)

    @property
    def viewer(self) -> Viewer:
        return self.caller.viewer

    @property
    def cost(self) -> int:
        described = self.operation_for(self.request.method or "")
        return described.cost if described else 1

    def operation_for(self, method: str) -> Operation | None:
        return getattr(getattr(self, method.lower(), None), "operation", None)

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        response = super().dispatch(request, *args, **kwargs)
        add_never_cache_headers(response)
        return response

    def perform(self, operation: Operation, keys: dict[str, Any]) -> HttpResponseBase:
        self.caller.admit(operation.audience)
        subjects = {_argument(name): subject(self.caller, operation.audience, name, key) for name, key in keys.items()}
        self.record_look(getattr(found, "student_id", None) for found in subjects.values())
        self.paging = Paging()
        result = operation.handler(self, **subjects, **self._input(operation, keys))
        if operation.answer is bytes:
            return cast(HttpResponseBase, result)
        if operation.answer is None:
            return Response(status=operation.status)
        if not operation.paged:
            return Response(shown(operation.answer, result), operation.status)
        rows = [shown(operation.answer, row) for row in result]
        if not keys:
            self.record_look(row.get("student_id") for row in rows)
        return self.paging.get_paginated_response(rows)

    def page(self, rows: Any) -> list[Any]:
        """The part of a list or queryset that was asked for. A paged operation calls this once."""
        return self.paging.paginate_queryset(rows, self.request) or []

    def record_look(self, student_ids: Iterable[str | None]) -> None:
        own = self.caller.student and self.caller.student.pk
        if others := {student_id for student_id in student_ids if student_id and student_id != own}:
            route = self.request.resolver_match.url_name if self.request.resolver_match else ""
            log.record(self.viewer, f"API: {self.request.method} {route}", others)

    def handle_exception(self, error: Exception) -> Response:
        match error:
            case Http404():
                # Django's own message names the kind of thing that was looked for.
                error = exceptions.NotFound()
            case Conflict():
                return Response({"detail": str(error)}, 409)
            case RequestDataTooBig():
                error = exceptions.ParseError(f"The body is over the limit of {MAX_BYTES:,} bytes.")
            case InputError() | SuspiciousOperation():
                error = exceptions.ParseError(str(error))
            case ModelValidationError():
                error = exceptions.ValidationError(getattr(error, "message_dict", {"body": error.messages}))
        if isinstance(error, exceptions.ValidationError):
            return Response({"detail": " ".join(_sentences(error.detail)), "fields": error.detail}, 400)
        return super().handle_exception(error)

    def _input(self, operation: Operation, in_path: Iterable[str]) -> dict[str, Any]:
        serializer = operation.inputs(in_path)()
        if operation.has_body:
            # Django reads no body of unstated length, and it must not pass for an empty one.
            if "Transfer-Encoding" in self.request.headers and not self.request.headers.get("Content-Length"):
                raise exceptions.ParseError("Send the body with a Content-Length, not in chunks.")
            # Without a body, DRF hands over an empty form, in which an absent tick means false.
            data = self.request.data or {}
        else:
            data = {
                name: value for name, value in self.request.query_params.items() if value and name in serializer.fields
            }
        return cast(dict[str, Any], serializer.run_validation(data))


def _argument(key: str) -> str:
    return key.removesuffix("_id")


def _sentences(detail: Any, place: str = "") -> list[str]:
    if isinstance(detail, dict):
        return [text for name, inner in detail.items() for text in _sentences(inner, f"{place}.{name}")][:10]
    return [f"{place[1:]}: {text}" for text in (detail if isinstance(detail, list) else [detail])]
