import pytest
from aiosmtpd.controller import Controller
from django.core.management import call_command

from recommendations.runs import triggers
from recommendations.runs.models import Settings
from tests.support.casework import Mailbox, open_university, viewer_for
from tests.support.people import appoint, launched
from tests.support.services import free_port


@pytest.fixture
def university(db):
    open_university()
    Settings.objects.create(run_after_changes=False)


@pytest.fixture
def ada(university):
    """An advisor of CS."""
    return viewer_for(appoint("Ada Advisor", programme="CS"))


@pytest.fixture
def ben(university):
    """Her colleague."""
    return viewer_for(appoint("Ben Advisor", programme="CS"))


@pytest.fixture
def client(ada):
    return launched(advisor=ada.advisor)


@pytest.fixture
def committed(django_capture_on_commit_callbacks):
    return lambda: django_capture_on_commit_callbacks(execute=True)


@pytest.fixture
def import_table(tmp_path, committed, monkeypatch):
    # The runs of `publish_risks` have no models, so rescoring would replace them with a real run.
    monkeypatch.setattr(triggers, "MOST_RESCORED", 0)

    def run(name, *lines):
        path = tmp_path / f"{name}.csv"
        path.write_text("\n".join(lines))
        with committed():
            call_command("import_records", str(path), verbosity=0)

    return run


@pytest.fixture
def smtp(settings):
    """A real SMTP server on loopback. It gives the `answers` put there, and then accepts."""
    server = Controller(mailbox := Mailbox(), "127.0.0.1", free_port(), ready_timeout=30)
    server.start()
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = server.hostname, server.port
    yield mailbox
    server.stop()
