"""Serializers from type hints, so that a function's signature or a class of plain values is written only once.

In `Annotated`, a dict holds options for the field, and a function reads the value from the object that is shown.
"""

from collections.abc import Callable, Mapping
from datetime import date, datetime
from enum import Enum
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

from django.core.files import File
from rest_framework import serializers
from rest_framework.fields import Field

from recommendations.advising.guidance.shapes import CourseName

Fields = dict[str, Field]


class _Text(serializers.CharField):
    def to_internal_value(self, data: Any) -> str:
        return data if isinstance(data, str) else self.fail("invalid")


class _Number(serializers.FloatField):
    def to_internal_value(self, data: Any) -> float:
        return self.fail("invalid") if isinstance(data, bool) else super().to_internal_value(data)


class _Strict(serializers.Serializer):
    """A misspelt field is refused: passing over it would store something that was not meant."""

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, Mapping) and (unknown := sorted(data.keys() - self.fields.keys())):
            known = ", ".join(self.fields) or "none"
            raise serializers.ValidationError({unknown[0][:100]: [f"There is no such field. The fields are: {known}."]})
        return super().to_internal_value(data)


_PLAIN: dict[Any, Callable[..., Field]] = {
    str: lambda **options: _Text(**{"allow_blank": True, **options}),
    int: serializers.IntegerField,
    float: _Number,
    bool: serializers.BooleanField,
    date: serializers.DateField,
    datetime: serializers.DateTimeField,
    File: lambda **options: serializers.FileField(allow_empty_file=True, **options),
    Any: serializers.JSONField,
}


def one_of(choices: Any) -> dict[str, Any]:
    """For `Annotated[str, …]`."""
    return {"choices": list(choices)}


def field_for(hint: Any, **options: Any) -> Field:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Annotated:
        inner, note = arguments
        field = field_for(inner, **options, **({} if callable(note) else note))
        if callable(note):
            vars(field)["get_attribute"] = note
        return field
    if origin in (Union, UnionType):
        (inner,) = set(arguments) - {NoneType}
        return field_for(inner, allow_null=True, **options)
    if origin is list:
        return serializers.ListField(child=field_for(arguments[0]), **options)
    if origin is dict:
        return serializers.DictField(child=field_for(arguments[1]), **options)
    if origin is Literal:
        options |= one_of(arguments)
    elif issubclass(hint, Enum):
        options |= one_of(member.value for member in hint)
    if "choices" in options:
        refusal = f'"{{input}}" is not one of: {", ".join(map(str, options["choices"]))}.'
        return serializers.ChoiceField(**options, error_messages={"invalid_choice": refusal})
    return (_PLAIN.get(hint) or serializer_for(hint))(**options)


def serializer_of(name: str, fields: Callable[[], Fields]) -> type[serializers.Serializer]:
    return type(name, (_Strict,), {"get_fields": lambda self: fields(), "__doc__": " "})


@cache
def serializer_for(shape: type) -> type[serializers.Serializer]:
    """It shows the attributes that `shape` annotates, and no others. Those of a `course` stand beside them."""

    def fields() -> Fields:
        found: Fields = {}
        for name, hint in get_type_hints(shape, include_extras=True).items():
            if (name, hint) == ("course", CourseName):
                found |= {part: field_for(kind, source=f"course.{part}") for part, kind in get_type_hints(hint).items()}
            else:
                found[name] = field_for(hint)
        return found

    return serializer_of(shape.__name__, fields)


def shown(shape: type, value: object) -> dict[str, Any]:
    return _presenter(shape).to_representation(value)


@cache
def _presenter(shape: type) -> serializers.Serializer:
    """Building the fields costs more than using them, and showing a value changes nothing in them."""
    return serializer_for(shape)()
