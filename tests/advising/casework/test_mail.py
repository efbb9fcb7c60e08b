import subprocess
import sys

import pytest
from django.core.exceptions import ValidationError

from recommendations.advising.casework.flags.actions import change_state, raise_flag
from recommendations.advising.casework.inputs import days_ahead
from recommendations.advising.casework.mail import digest, sending, wording
from recommendations.advising.casework.models import Flag, Mail, MailPreference, Template
from recommendations.advising.casework.queue.items import Queue
from recommendations.advising.casework.student.timeline import timeline_of
from recommendations.advising.people.relaunching import link_for
from recommendations.engine.errors import InputError
from recommendations.jobs import running
from recommendations.records.models import Student
from tests.support.installation import ROOT
from tests.support.services import free_port


@pytest.fixture
def send(ada, committed):
    def run(subject="Hello", body="Shall we talk?"):
        with committed():
            mail = sending.send(ada, "S01", subject, body)
        mail.refresh_from_db()
        return mail

    return run


def retry(mail):
    running.execute(mail)
    mail.refresh_from_db()


def test_a_message_is_sent_once_logged_and_counts_as_contact(ada, smtp, send):
    sending.set_preference(ada, "ada@example.edu", digest=False)
    raise_flag(ada, "S01", "Call")
    assert send("Grüße") == send("Grüße")
    (message,) = smtp.messages
    assert (message["Subject"], message["To"], message["Reply-To"]) == ("Grüße", "s01@example.edu", "ada@example.edu")
    assert (Mail.objects.get().state, Flag.objects.get().state) == ("done", "contacted")


def test_a_name_stays_text_in_the_headers(ada, smtp, send):
    Student.objects.filter(pk="S01").update(name="=1+1 <b>x</b> {advisor}\r\nBcc: other@example.edu")
    student = Student.objects.get(pk="S01")
    send(*wording.draft(ada, student, Template(subject="For {name}", body="Dear {name}")))
    send("Typed\nBcc: other@example.edu")
    assert [message["Subject"] for message in smtp.messages] == [
        "For =1+1 <b>x</b> {advisor} Bcc: other@example.edu",
        "Typed Bcc: other@example.edu",
    ]
    assert (smtp.recipients, smtp.messages[0].get_content_type()) == (["s01@example.edu"] * 2, "text/plain")


def test_the_default_wording_never_mentions_risk(ada):
    for template in wording.templates_for(ada).values():
        text = " ".join(wording.draft(ada, Student.objects.get(pk="S01"), template)).lower()
        assert "student s01" in text
        assert not [word for word in ("risk", "drop", "flag", "fail", "{") if word in text]


def test_templates_are_edited_as_ones_own_copy(ada, ben, client):
    values = {"name": "Checking in", "subject": "Hi {name}", "body": "Mine"}
    assert client.post("/advising/mail/template/?key=check-in", values).status_code == 302
    assert "Hi Student S01" in client.get("/advising/students/S01/mail/").text
    assert ("check-in" in wording.templates_for(ada), "check-in" in wording.templates_for(ben)) == (False, True)
    with pytest.raises(ValidationError, match="risk"):
        wording.save_template(ada, "Bad", "Your {risk}", "Text")


def test_without_a_server_or_an_address_the_advisor_is_told(client, settings):
    values = {"subject": "Hello", "body": "My own words"}
    page = client.post("/advising/students/S01/mail/", values)
    assert (page.status_code, "not set up" in page.text, "My own words" in page.text) == (400, True, True)
    Student.objects.filter(pk="S01").update(email="a@example.edu, b@example.edu")
    assert "no valid e-mail address" in client.post("/advising/students/S01/mail/", values).text
    assert not Mail.objects.exists()


def test_a_server_that_is_down_or_busy_is_tried_again(smtp, send, settings):
    port, settings.EMAIL_PORT = settings.EMAIL_PORT, free_port()
    mail = send()
    settings.EMAIL_PORT, smtp.answers = port, ["451 Busy"]
    retry(mail)
    assert (mail.state, smtp.messages) == ("queued", [])
    retry(mail)
    assert (mail.state, len(smtp.messages)) == ("done", 1)


def test_a_refused_message_is_in_the_queue_and_can_be_sent_again(ada, client, smtp, send, committed):
    smtp.answers = ["550 No such user s01@example.edu"]
    raise_flag(ada, "S01", "Call")
    mail = send()
    assert (mail.error, Flag.objects.get().state) == ("The mail server refused the message (code 550).", "open")
    assert "E-mail not sent" in client.get("/advising/").text
    with committed():
        client.post(f"/advising/mail/{mail.pk}/", {"again": ""})
    assert (len(smtp.messages), Queue(ada).student_ids()) == (1, [])


def test_a_message_that_may_have_gone_is_not_sent_again(smtp, send):
    smtp.answers = ["hang up"]
    mail = send()
    assert (mail.state, "may have been delivered" in mail.error) == ("failed", True)
    # As after a worker that died between sending and noting it.
    Mail.objects.update(state="queued")
    retry(mail)
    assert (mail.state, len(smtp.messages)) == ("failed", 1)


def test_the_digest_is_opt_in_weekly_and_names_no_student(ada, ben, smtp, committed):
    raise_flag(ada, "S01", "Private words")
    with pytest.raises(InputError):
        sending.set_preference(ada, "", digest=True)
    sending.set_preference(ada, "ada@example.edu", digest=True)
    sending.set_preference(ben, "ben@example.edu", digest=False)
    with committed():
        digest.send_due()
        digest.send_due()
    assert smtp.recipients == ["ada@example.edu"]
    text = smtp.messages[0].get_content()
    assert ("Flags: 1" in text, "S01" in text, "Private" in text) == (True, False, False)
    assert all(link_for(ada.person, path) in text for path in ("/advising/", "/advising/mail/"))
    MailPreference.objects.update(digest_sent_on=days_ahead(-7))
    ada.advisor.appointments.all().delete()
    digest.send_due()
    assert Mail.objects.count() == 1


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("smtp+tls://me%40x:p%2Fw+@mail.example.edu", "mail.example.edu 587 me@x p/w+ True"),
        ("consolemail://", "EMAIL_URL must look like"),
        ("smtp+tls://me:se/cret@mail.example.edu", "EMAIL_URL must look like"),
        ("smtp://me:secret@mail.example.edu", "unencrypted"),
    ],
)
def test_the_settings_come_from_the_environment(url, expected, monkeypatch):
    monkeypatch.setenv("EMAIL_URL", url)
    code = (
        "from courserec_site.settings.mail import *;"
        "print(EMAIL_HOST, EMAIL_PORT, EMAIL_HOST_USER, EMAIL_HOST_PASSWORD, EMAIL_USE_TLS)"
    )
    done = subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True)
    assert expected in done.stdout + done.stderr
    assert "cret" not in done.stderr


def test_a_message_that_may_have_gone_says_so_after_it_is_left(client, smtp, send):
    smtp.answers = ["hang up"]
    page = client.post(f"/advising/mail/{send().pk}/", follow=True).text
    assert Mail.objects.get().state == "cancelled"
    assert "It may have been delivered" in page
    assert "E-mail may have been sent" in client.get("/advising/students/S01/").text


def test_typed_placeholders_are_filled_in_and_unknown_ones_refused(client, smtp, send):
    send("For {name}", "Dear {name}, from {advisor}")
    assert smtp.messages[0]["Subject"] == "For Student S01"
    assert smtp.messages[0].get_content().strip() == "Dear Student S01, from Ada Advisor"
    page = client.post("/advising/students/S01/mail/", {"subject": "Hello", "body": "Dear {nmae}, my own words"})
    assert ("{nmae} cannot be filled in" in page.text, "my own words" in page.text) == (True, True)
    assert Mail.objects.count() == 1


def test_a_message_is_one_entry_and_does_not_conflict_with_the_next_update(ada, smtp, send):
    flags = [raise_flag(ada, "S01", reason) for reason in ("Money", "Housing")]
    before = len(timeline_of(flags[0].student))
    send()
    newest, *earlier = timeline_of(flags[0].student)
    assert len(earlier) == before
    assert newest.text == "Hello\nMarked as contacted: Raised by an advisor: Money; Raised by an advisor: Housing"
    assert change_state(ada, flags[0].pk, "resolved", "supported", version=flags[0].version).contacted_at
