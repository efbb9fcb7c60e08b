"""Reads environment variables. Each may also be given as a file, named by the variable with `_FILE` appended."""

from collections.abc import Collection
from contextlib import suppress
from urllib.parse import urlsplit

import environ
from django.core.exceptions import ImproperlyConfigured


class _Env(environ.FileAwareEnv):
    def text(self, name: str, default: str = "") -> str:
        """The value as it is: django-environ would take a leading `$` for another variable's name."""
        try:
            return self.ENVIRON.get(name, "").strip() or default
        except OSError as error:
            raise ImproperlyConfigured(f"{name}_FILE cannot be read: {error.filename}: {error.strerror}.") from None

    def number(self, name: str, default: int, least: int = 0) -> int:
        text = self.text(name, str(default))
        if not text.isdecimal():
            raise ImproperlyConfigured(f"{name} must be a whole number, not “{text}”.")
        if int(text) < least:
            raise ImproperlyConfigured(f"{name} must be at least {least}, not {text}.")
        return int(text)

    def address(self, name: str, schemes: Collection[str], example: str, default: str = "") -> str:
        """The message does not quote the value, which may hold a password."""
        with suppress(ValueError):
            parts = urlsplit(text := self.text(name, default))
            if not text or (parts.scheme in schemes and parts.port != 0):
                return text
        raise ImproperlyConfigured(f"{name} must look like {example}.")


env = _Env()
