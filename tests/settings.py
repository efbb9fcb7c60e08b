"""The production settings, with a scratch home and eager tasks. `Installation` runs the real ones in processes."""
# ruff: noqa: E402, F403, F405

import atexit
import os
import shutil
import tempfile

_home = tempfile.mkdtemp(prefix="courserec-test-")
atexit.register(shutil.rmtree, _home, ignore_errors=True)
for _name in ("REDIS_URL", "SECRET_KEY", "PUBLIC_URL", "MOODLE_URL", "MOODLE_TOKEN"):
    os.environ.pop(_name, None)
os.environ.update(COURSEREC_HOME=_home, DATABASE_URL=os.environ.get("TEST_DATABASE_URL", ""))

from courserec_site.settings import *

DATABASES["default"]["CONN_MAX_AGE"] = 0
DATABASES["default"]["TEST"] = {
    "NAME": f"test_{os.getpid()}" if os.environ["DATABASE_URL"] else f"{_home}/test.sqlite3"
}
CELERY_TASK_ALWAYS_EAGER = CELERY_TASK_EAGER_PROPAGATES = True
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True
