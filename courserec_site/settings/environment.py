"""Where this installation lives, and its secret."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

import environ
from django.core.exceptions import ImproperlyConfigured


class _Env(environ.FileAwareEnv):
    def text(self, name: str, default: str = "") -> str:
        """The value as it is: django-environ would take a leading `$` for another variable's name."""
        return self.ENVIRON.get(name, "").strip() or default

    def number(self, name: str, default: int) -> int:
        text = self.text(name, str(default))
        if not text.isdecimal():
            raise ImproperlyConfigured(f"{name} must be a whole number, not “{text}”.")
        return int(text)


env = _Env()

HOME = Path(env.text("COURSEREC_HOME", ".courserec")).resolve()
HOME.mkdir(mode=0o700, parents=True, exist_ok=True)
PUBLIC_URL = env.text("PUBLIC_URL", "http://localhost:8000").rstrip("/")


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
