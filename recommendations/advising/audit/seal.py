"""Triggers that make the log append-only, whatever program talks to the database."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection, transaction

from recommendations.advising.audit.models import Entry

_TABLE = Entry._meta.db_table
_REFUSAL = "The audit log is append-only"
_SEAL = {
    "postgresql": [
        f"""CREATE OR REPLACE FUNCTION audit_refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            IF TG_OP = 'UPDATE' OR current_setting('courserec.audit_open', true) IS DISTINCT FROM 'on' THEN
                RAISE EXCEPTION '{_REFUSAL}' USING ERRCODE = 'integrity_constraint_violation';
            END IF;
            RETURN OLD;
        END $$""",
        f"CREATE OR REPLACE TRIGGER audit_rows BEFORE UPDATE OR DELETE ON {_TABLE} "
        "FOR EACH ROW EXECUTE FUNCTION audit_refuse()",
        f"CREATE OR REPLACE TRIGGER audit_table BEFORE TRUNCATE ON {_TABLE} EXECUTE FUNCTION audit_refuse()",
    ],
    "sqlite": [
        f"CREATE TRIGGER IF NOT EXISTS audit_{event} BEFORE {event} ON {_TABLE} {condition} "
        f"BEGIN SELECT RAISE(ABORT, '{_REFUSAL}'); END"
        for event, condition in {
            "update": "",
            "delete": "",
            # INSERT OR REPLACE removes a row without firing the trigger for deletions.
            "insert": f"WHEN EXISTS (SELECT 1 FROM {_TABLE} WHERE id = NEW.id)",
        }.items()
    ],
}
_OPEN = {"postgresql": ["SET LOCAL courserec.audit_open = 'on'"], "sqlite": ["DROP TRIGGER IF EXISTS audit_delete"]}
_CLOSE = {"postgresql": ["SET LOCAL courserec.audit_open = 'off'"], "sqlite": _SEAL["sqlite"]}


def after_migrate(**details: object) -> None:
    """After every migration and not in one, because SQLite loses a table's triggers whenever Django alters it."""
    if _TABLE in connection.introspection.table_names():
        _execute(_SEAL)


@contextmanager
def unsealed() -> Iterator[None]:
    """A transaction that may delete entries. No other connection can do so meanwhile."""
    with transaction.atomic():
        _execute(_OPEN)
        yield
        _execute(_CLOSE)


def _execute(statements: dict[str, list[str]]) -> None:
    with connection.cursor() as cursor:
        for statement in statements[connection.vendor]:
            cursor.execute(statement)
