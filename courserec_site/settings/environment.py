"""Where this installation lives, and its secret."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from django.core.exceptions import ImproperlyConfigured

from courserec_common.environment import env

# The systemd units and the image use this folder, and it is the home of the account that they run as. That account's
# commands use it too, wherever they are typed, or `erase_again` would miss the receipts that the admin has written.
_SERVICE_HOME = "/var/lib/courserec"


def _default_home() -> str:
    return _SERVICE_HOME if os.environ.get("HOME") == _SERVICE_HOME else ".courserec"


HOME = Path(env.text("COURSEREC_HOME") or _default_home()).resolve()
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
