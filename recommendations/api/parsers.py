"""Reads request bodies, and refuses early what is too large to be meant."""

from typing import IO, Any

import orjson
from django.core.exceptions import RequestDataTooBig
from rest_framework.exceptions import ParseError
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.parsers import JSONParser, MultiPartParser

from recommendations.records.files import limits

MAX_BYTES, MAX_DEPTH, MAX_VALUES = 1_000_000, 5, 5000


class BoundedJsonParser(JSONParser):
    def parse(self, stream: IO[Any], media_type: str | None = None, parser_context: Any = None) -> dict[str, Any]:
        if len(text := stream.read(MAX_BYTES + 1)) > MAX_BYTES:
            raise RequestDataTooBig
        try:
            body = orjson.loads(text)
        except orjson.JSONDecodeError as error:
            raise ParseError(f"The body is not JSON in UTF-8: {error}.") from None
        if not isinstance(body, dict):
            raise ParseError("The body must be a JSON object.")
        level: list[Any] = [body]
        for _ in range(MAX_DEPTH + 1):
            holders = (value.values() if isinstance(value, dict) else value for value in level if _holds(value))
            if len(level := [value for holder in holders for value in holder]) > MAX_VALUES:
                raise ParseError(f"The body has more than {MAX_VALUES:,} values.")
        if level:
            raise ParseError(f"The body is nested more than {MAX_DEPTH} levels deep.")
        return body


class RecordFilesParser(MultiPartParser):
    def parse(self, stream: Any, media_type: str | None = None, parser_context: Any = None) -> Any:
        """Too large an upload is refused before it is written to disk."""
        limits.check_size("The upload", int(stream.META["CONTENT_LENGTH"]), limits.MAX_BYTES)
        return super().parse(stream, media_type, parser_context)


class AlwaysJson(DefaultContentNegotiation):
    """A file is not rendered, so `Accept: text/csv` on an export must not be refused."""

    def select_renderer(self, request: Any, renderers: Any, format_suffix: str | None = None) -> tuple[Any, str]:
        return renderers[0], renderers[0].media_type


def _holds(value: object) -> bool:
    return isinstance(value, dict | list)
