import sqlite3
from runpy import run_module

import pytest
from django.core.exceptions import ImproperlyConfigured
from django.core.management import CommandError, call_command
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder
from kombu import Connection

from courserec_site import database_choice
from courserec_site.schema import ensure_schema
from courserec_site.settings import environment
from courserec_site.tasks import tidy
from recommendations import __version__
from tests.support.installation import ROOT, Installation

HTTPS = {"PUBLIC_URL": "https://courserec.example.edu"}


def test_the_deployment_check_is_clean(tmp_path):
    done = Installation(tmp_path, **HTTPS).manage("check", "--deploy", "--fail-level=WARNING")
    assert "no issues (0 silenced)" in done.stdout


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({"PUBLIC_URL": "http://courserec.example.edu"}, "loopback only"),
        ({"PUBLIC_URL": "https://example.edu/courserec"}, "a scheme and a host"),
        ({**HTTPS, "SECRET_KEY": "secret"}, "SECRET_KEY is too easy"),
        ({"DATABASE_URL": "mysql://localhost/courserec"}, "DATABASE_URL must"),
        ({"DATABASE_URL": "postgres://user:pass/word@localhost/courserec"}, "DATABASE_URL must"),
        ({"PUBLIC_URL": "https://example.edu:https"}, "PUBLIC_URL must"),
        ({"REDIS_URL": "localhost:6379"}, "REDIS_URL must"),
        ({"TIME_ZONE": "Berlin"}, "TIME_ZONE must"),
        ({"JOB_STALE_SECONDS": "0"}, "JOB_STALE_SECONDS must be at least"),
        ({"API_RATE_TOKEN": "0"}, "API_RATE_TOKEN must be at least"),
        ({"SECRET_KEY_FILE": "missing"}, "SECRET_KEY_FILE cannot be read"),
        ({"COURSEREC_HOME": __file__}, "not a folder that this user can write to"),
        ({"PROXY_COUNT": "one"}, "PROXY_COUNT must be a whole number"),
    ],
)
def test_an_unsafe_setting_stops_the_start(tmp_path, variables, cause):
    done = Installation(tmp_path, **variables).manage("worker", check=False)
    assert done.returncode == 1
    assert cause in done.stderr
    assert "Traceback" not in done.stderr


def test_a_command_says_which_database_it_uses(tmp_path):
    done = Installation(tmp_path).manage("export_records", "out", check=False)
    assert f"Using the embedded database {tmp_path}/home/courserec.sqlite3." in done.stdout


@pytest.mark.parametrize("unit", sorted((ROOT / "deploy/systemd").iterdir()), ids=lambda unit: unit.name)
def test_the_service_accounts_commands_share_the_home_of_its_processes(unit, monkeypatch):
    monkeypatch.setenv("HOME", "/var/lib/courserec")
    assert f"COURSEREC_HOME={environment._default_home()}\n" in unit.read_text()
    monkeypatch.setenv("HOME", "/home/ada")
    assert environment._default_home() == ".courserec"


def test_a_home_that_served_postgresql_gets_no_embedded_database(tmp_path, migrated_database):
    Installation(tmp_path, DATABASE_URL=migrated_database).manage("showmigrations", "lti")
    done = Installation(tmp_path).manage("import_records", "records", check=False)
    assert (done.returncode, "set DATABASE_URL" in done.stderr) == (1, True)


@pytest.mark.parametrize(
    ("on_a_server", "in_a_checkout", "advice"),
    [(True, True, "Load this server's settings"), (False, False, "Set DATABASE_URL")],
)
def test_without_any_settings_only_a_checkout_gets_an_embedded_database(
    monkeypatch, tmp_path, on_a_server, in_a_checkout, advice
):
    (empty := tmp_path / "courserec.sqlite3").touch()
    monkeypatch.setitem(connection.settings_dict, "NAME", str(empty))
    monkeypatch.delenv("DATABASE_URL")
    monkeypatch.setattr(database_choice, "SERVER_ENVIRONMENT", empty if on_a_server else tmp_path / "absent")
    monkeypatch.setattr(database_choice, "IS_CHECKOUT", in_a_checkout)
    database_choice.refuse_embedded_by_mistake()
    monkeypatch.delenv("COURSEREC_HOME")
    with pytest.raises(ImproperlyConfigured, match=advice):
        database_choice.refuse_embedded_by_mistake()


def test_a_command_starts_without_numerical_libraries_and_pages_without_learners(tmp_path):
    loaded = "print(sorted({'pandas', 'scipy', 'sklearn', 'xgboost'} & set(sys.modules)))"
    code = f"import sys; {loaded}; import courserec_site.urls; {loaded}"
    assert Installation(tmp_path).shell(code).splitlines() == ["[]", "['pandas', 'scipy']"]


def test_an_import_loads_neither_the_admin_nor_the_clients_for_moodle(tmp_path):
    code = "import sys, recommendations.records.importing.service, recommendations.workflow; "
    code += "print(sorted({'courserec_site.admin', 'httpx', 'jwt', 'xlsxwriter'} & set(sys.modules)))"
    assert Installation(tmp_path).shell(code) == "[]"


def test_the_checks_cover_the_admin_without_the_urls(tmp_path):
    code = "import sys; from django.core import checks; "
    code += "print(checks.run_checks(tags=['admin']), 'courserec_site.admin' in sys.modules)"
    assert Installation(tmp_path).shell(code) == "[] True"


def test_the_embedded_database_is_private_in_a_home_that_is_not(tmp_path):
    (tmp_path / "home").mkdir(0o755)
    Installation(tmp_path).manage("check")
    assert (tmp_path / "home/courserec.sqlite3").stat().st_mode & 0o077 == 0


def test_delivered_messages_leave_the_embedded_queue(db, settings, tmp_path):
    settings.EMBEDDED_QUEUE = tmp_path / "queue.sqlite3"
    with Connection(f"sqla+sqlite:///{settings.EMBEDDED_QUEUE}") as broker, broker.SimpleQueue("short") as queue:
        queue.put("delivered")
        queue.get_nowait().ack()
        queue.put("waiting")
        tidy()
        assert sqlite3.connect(settings.EMBEDDED_QUEUE).execute("SELECT count(*) FROM kombu_message").fetchone() == (1,)
        assert queue.get_nowait().payload == "waiting"


def test_the_version_is_courserecs_own(tmp_path):
    assert Installation(tmp_path).manage("--version").stdout == f"Courserec {__version__}\n"


def test_a_worker_for_a_misspelt_queue_is_refused(tmp_path):
    assert "invalid choice: 'lnog'" in Installation(tmp_path).manage("worker", "--queues=lnog", check=False).stderr


def test_a_database_from_a_later_release_is_refused(db):
    ensure_schema()
    MigrationRecorder(connection).record_applied("runs", "0099_later")
    with pytest.raises(ImproperlyConfigured, match="from a later release"):
        ensure_schema()


def test_nothing_starts_under_another_secret(tmp_path):
    site = Installation(tmp_path)
    site.shell("from lti.upkeep import tidy; tidy()")
    site.env["SECRET_KEY"] = "another"
    done = site.manage("erase_student", "S1", "--yes", check=False)
    assert (done.returncode, "under another SECRET_KEY" in done.stderr) == (1, True)


def test_gunicorn_never_has_no_process(monkeypatch):
    monkeypatch.setenv("WEB_CONCURRENCY", "0")
    assert run_module("courserec_site.gunicorn")["workers"] >= 1


def test_a_test_mail_without_a_server_names_the_setting(settings):
    settings.EMAIL_HOST = ""
    with pytest.raises(CommandError, match="EMAIL_URL"):
        call_command("sendtestemail", "ada@example.edu")
