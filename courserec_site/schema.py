"""Makes sure that a command meets the tables it expects."""

import fcntl

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor


def ensure_schema() -> None:
    """Create or upgrade the embedded database, and fill an empty one. Upgrading a server is the operator's decision."""
    executor = MigrationExecutor(connection)
    if not executor.migration_plan(executor.loader.graph.leaf_nodes()):
        return
    if connection.vendor != "sqlite" and executor.loader.applied_migrations:
        raise ImproperlyConfigured("The database is from an earlier release. Back it up, then run `courserec migrate`.")
    with (settings.HOME / "migrate.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        call_command("migrate", verbosity=0, skip_checks=True)
