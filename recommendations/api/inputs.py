"""Serializer fields for what callers send. They refuse what Django REST framework's own would quietly convert."""

from collections.abc import Iterable, Mapping
from typing import Any

from rest_framework import serializers
from rest_framework.exceptions import ParseError
from rest_framework.request import Request


class TextField(serializers.CharField):
    """Text exactly as it was sent: it may be blank, is not trimmed, and is never made from a number."""

    def __init__(self, **options: Any) -> None:
        super().__init__(allow_blank=True, **options)

    def to_internal_value(self, data: Any) -> str:
        return data if isinstance(data, str) else self.fail("invalid")


class NumberField(serializers.FloatField):
    """A number, and not `true` or `false`."""

    def to_internal_value(self, data: Any) -> float:
        return self.fail("invalid") if isinstance(data, bool) else super().to_internal_value(data)


class ChoiceField(serializers.ChoiceField):
    """A choice whose refusal lists the right values."""

    def __init__(self, choices: Iterable[str], **options: Any) -> None:
        values = [str(choice) for choice in choices]
        refusal = f'"{{input}}" is not one of: {", ".join(values)}.'
        super().__init__(values, error_messages={"invalid_choice": refusal}, **options)


class VersionField(serializers.IntegerField):
    def __init__(self) -> None:
        super().__init__(help_text="The version that was read. If there is a newer one, nothing is saved.")


class InputSerializer(serializers.Serializer):
    # A misspelt field is refused, because passing over it would store something that was not meant.
    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, Mapping) and (unknown := sorted(data.keys() - self.fields.keys())):
            known = ", ".join(self.fields) or "none"
            raise serializers.ValidationError({unknown[0][:100]: [f"There is no such field. The fields are: {known}."]})
        return super().to_internal_value(data)


def read_body(request: Request, serializer_class: type[InputSerializer]) -> dict[str, Any]:
    """The request's validated body."""
    # Django reads no body of unstated length, and that must not pass for an empty one.
    if "Transfer-Encoding" in request.headers and not request.headers.get("Content-Length"):
        raise ParseError("Send the body with a Content-Length, not in chunks.")
    # Without a body, `request.data` is an empty form, in which an absent boolean would mean false.
    return _validated(serializer_class, request.data or {})


def require_empty_body(request: Request) -> None:
    read_body(request, InputSerializer)


def read_query(request: Request, serializer_class: type[InputSerializer]) -> dict[str, Any]:
    """The request's validated query parameters. Blank ones are left out, as are others such as `page`."""
    known = serializer_class().fields
    return _validated(
        serializer_class, {key: text for key, text in request.query_params.items() if text and key in known}
    )


def _validated(serializer_class: type[InputSerializer], data: Any) -> dict[str, Any]:
    serializer = serializer_class(data=data)
    serializer.is_valid(raise_exception=True)
    return dict(serializer.validated_data)
