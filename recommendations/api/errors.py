"""Turns the project's errors into the API's refusals: `detail` says why, and `fields` says where."""

from typing import Any

from django.core.exceptions import RequestDataTooBig, SuspiciousOperation
from django.core.exceptions import ValidationError as ModelValidationError
from django.http import Http404
from rest_framework import exceptions, status, views
from rest_framework.response import Response

from recommendations.advising.casework.inputs import Conflict
from recommendations.api.parsers import MAX_BYTES
from recommendations.engine.errors import InputError

MOST_SENTENCES = 10


def exception_handler(error: Exception, context: dict[str, Any]) -> Response | None:
    match error:
        case Http404():
            # Django's own message would name the kind of thing that was looked for.
            error = exceptions.NotFound()
        case Conflict():
            return Response({"detail": str(error)}, status.HTTP_409_CONFLICT)
        case RequestDataTooBig():
            error = exceptions.ParseError(f"The body is over the limit of {MAX_BYTES:,} bytes.")
        case InputError() | SuspiciousOperation():
            error = exceptions.ParseError(str(error))
        case ModelValidationError():
            error = exceptions.ValidationError(getattr(error, "message_dict", {"body": error.messages}))
    if isinstance(error, exceptions.ValidationError):
        refusal = {"detail": " ".join(_sentences(error.detail)), "fields": error.detail}
        return Response(refusal, status.HTTP_400_BAD_REQUEST)
    return views.exception_handler(error, context)


def _sentences(detail: Any, path: tuple[str, ...] = ()) -> list[str]:
    """Each message with the path of its field, such as "words.0.kind: This field is required."."""
    if isinstance(detail, list) and any(isinstance(item, dict) for item in detail):
        detail = dict(enumerate(detail))
    if isinstance(detail, dict):
        sentences = [text for name, inner in detail.items() for text in _sentences(inner, (*path, str(name)))]
        return sentences[:MOST_SENTENCES]
    return [f"{'.'.join(path)}: {text}" for text in (detail if isinstance(detail, list) else [detail])]
