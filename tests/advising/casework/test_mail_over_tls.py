"""Mail through a real SMTP server on loopback that demands encryption and a sign-in, set up from EMAIL_URL."""

import runpy
import ssl

import pytest
import trustme
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from recommendations.advising.casework.mail import sending
from recommendations.advising.casework.models import Mail
from tests.support.casework import Mailbox
from tests.support.installation import ROOT
from tests.support.services import free_port

pytestmark = pytest.mark.filterwarnings("ignore:Requiring AUTH", "ignore:Session.login_data")


def sign_in(server, session, envelope, mechanism, given):
    return AuthResult(success=(given.login, given.password) == (b"me@example.edu", b"p/w"), handled=False)


@pytest.fixture(params=["smtp+tls", "smtp+ssl"])
def send(request, ada, committed, settings, monkeypatch, tmp_path):
    """Sends a message, and returns those that the server has received."""
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    encryption = {
        "smtp+tls": {"tls_context": context, "require_starttls": True},
        "smtp+ssl": {"ssl_context": context, "auth_require_tls": False},
    }[request.param]
    mailbox = Mailbox()
    server = Controller(
        mailbox, "127.0.0.1", free_port(), ready_timeout=30, authenticator=sign_in, auth_required=True, **encryption
    )
    server.start()

    def run(password="p%2Fw", trusted=True):
        if trusted:
            monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
        monkeypatch.setenv("EMAIL_URL", f"{request.param}://me%40example.edu:{password}@127.0.0.1:{server.port}")
        settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
        for name, value in runpy.run_path(str(ROOT / "courserec_site/settings/mail.py")).items():
            if name.startswith("EMAIL_"):
                setattr(settings, name, value)
        with committed():
            sending.send(ada, "S01", "Hello", "Shall we talk?")
        return mailbox.messages

    yield run
    server.stop()


def test_a_message_is_delivered(send):
    assert [message["To"] for message in send()] == ["s01@example.edu"]
    assert Mail.objects.get().state == "done"


@pytest.mark.parametrize("fault", [{"password": "wrong"}, {"trusted": False}])
def test_a_wrong_password_or_certificate_sends_nothing_and_is_tried_again(send, fault):
    assert send(**fault) == []
    assert Mail.objects.filter(state="queued", attempts=1, handed_at=None).exists()
