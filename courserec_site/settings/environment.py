"""Where this installation lives, and its secret."""

import os
import secrets
import tempfile
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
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

HOME = Path(env.text("COURSEREC_HOME", ".courserec")).resolve()
with suppress(OSError):
    HOME.mkdir(mode=0o700, parents=True, exist_ok=True)
if not (os.access(HOME, os.W_OK) and HOME.is_dir()):
    raise ImproperlyConfigured(f"COURSEREC_HOME is {HOME}, which is not a folder that this user can write to.")
PUBLIC_URL = env.address("PUBLIC_URL", ["http", "https"], "https://courserec.example.edu", "http://localhost:8000")
PUBLIC_URL = PUBLIC_URL.rstrip("/").lower()


def _generated_secret() -> str:
    path = HOME / "secret"
    if not path.exists():
        # Linked into place, so that processes which start together all read the same whole secret.
        with tempfile.NamedTemporaryFile("w", dir=HOME) as draft, suppress(FileExistsError):
            draft.write(secrets.token_urlsafe(48))
            draft.flush()
            os.link(draft.name, path)
    return path.read_text().strip()


SECRET_KEY = env.text("SECRET_KEY") or _generated_secret()
