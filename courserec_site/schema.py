"""Makes sure that a process meets the tables it expects, and has the secret that belongs to them."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager

from django.apps import apps
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from courserec_common.encryption import decrypt

_MIGRATION_LOCK = 0x636F7572


def check_database() -> None:
    """Also checks SECRET_KEY. Under another one, a process would write hashes of students that no other can match."""
    ensure_schema()
    if key := apps.get_model("lti", "ToolKey").objects.first():
        decrypt(key.encrypted_pem)


def ensure_schema() -> None:
    """Create or upgrade the embedded database, and fill an empty one. Upgrading a server is the operator's decision."""
    if _is_current(MigrationExecutor(connection)):
        return
    with _only_process():
        executor = MigrationExecutor(connection)
        if _is_current(executor):
            return
        if connection.vendor != "sqlite" and executor.loader.applied_migrations:
            raise ImproperlyConfigured(
                "The database is from an earlier release. Back it up, then run `courserec migrate`."
            )
        call_command("migrate", verbosity=0, skip_checks=True)


def _is_current(executor: MigrationExecutor) -> bool:
    loader = executor.loader
    applied = set(loader.applied_migrations or ())
    if any(app in loader.migrated_apps for app, _ in applied - set(loader.disk_migrations or ())):
        raise ImproperlyConfigured("The database is from a later release. Install that one, or restore a backup.")
    return set(loader.graph.leaf_nodes()) <= applied


@contextmanager
def _only_process() -> Iterator[None]:
    if connection.vendor == "postgresql":
        connection.cursor().execute("SELECT pg_advisory_lock(%s)", [_MIGRATION_LOCK])
        try:
            yield
        finally:
            connection.close()
    else:
        with (settings.HOME / "migrate.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield
