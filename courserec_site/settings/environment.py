"""Where this installation lives, and its secret."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from django.core.exceptions import ImproperlyConfigured

from courserec_common.environment import env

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
