import json

import pytest
from django.core.exceptions import ValidationError

from recommendations.advising.casework.caseload.listing import Filters
from recommendations.advising.casework.flags.actions import raise_flag
from recommendations.advising.casework.inputs import Conflict
from recommendations.advising.casework.mail import groups, sending
from recommendations.advising.casework.mail.moodle_delivery import SEND
from recommendations.advising.casework.models import Flag, Mail, MoodleMessage, MoodleMessaging
from recommendations.demo.webservices.app import Fault, serve
from recommendations.demo.webservices.site import Site as StandInSite
from recommendations.engine.errors import InputError
from recommendations.records.models import Student
from recommendations.records.moodle import credentials
from recommendations.records.moodle.client import SITE_INFO
from recommendations.records.moodle.models import Site
from tests.support.people import launched

TEXT = ("Hello {name}", "Dear {name}, from {advisor}")
TOKEN_PAGE = "/admin/casework/moodlemessaging/1/change/"


@pytest.fixture
def send(ada, smtp, committed):
    def run(mark_contacted=False, **filters):
        fingerprint = groups.preview(ada, Filters(**filters), *TEXT).fingerprint
        with committed():
            return groups.send_to_group(ada, Filters(**filters), *TEXT, mark_contacted, fingerprint)

    return run


def test_everyone_who_matches_gets_a_message_of_their_own_once(ada, smtp, send):
    Student.objects.filter(pk="S03").update(email="")
    raise_flag(ada, "S01", "Call")
    assert [len(send(q="S1")), len(send(q="S1")), len(send(mark_contacted=True))] == [3, 0, 8]
    assert len(set(smtp.recipients)) == len(smtp.recipients) == 11
    assert smtp.messages[0].get_content().strip() == "Dear Student S10, from Ada Advisor"
    assert Flag.objects.get().state == "contacted"
    found = groups.preview(ada, Filters(), *TEXT)
    assert (len(found.sent_before), [student.pk for student in found.without_address]) == (11, ["S03"])


def test_nothing_is_sent_if_the_list_has_changed_since_the_preview(ada, smtp):
    raise_flag(ada, "S01", "Call")
    fingerprint = groups.preview(ada, Filters(flag="any"), *TEXT).fingerprint
    raise_flag(ada, "S02", "Call")
    with pytest.raises(Conflict):
        groups.send_to_group(ada, Filters(flag="any"), *TEXT, False, fingerprint)
    assert not Mail.objects.exists()


def test_a_group_past_the_daily_limit_is_refused_whole(send, monkeypatch):
    monkeypatch.setattr(sending, "PER_DAY", 10)
    with pytest.raises(InputError, match="Narrow the list"):
        send()
    send(q="S1")
    with pytest.raises(InputError, match="10 messages a day"):
        send(q="S0")
    assert Mail.objects.count() == 3


def test_the_api_previews_and_sends(client, smtp):
    def post(path, **body):
        given = {"q": "S1", "subject": TEXT[0], "body": TEXT[1], **body}
        return client.post(f"/api/v1/group-messages/{path}", given, content_type="application/json")

    preview = post("preview/").json()
    assert (preview["messages"], preview["first"]["subject"], Mail.objects.count()) == (3, "Hello Student S10", 0)
    assert post("", fingerprint="stale").status_code == 409
    assert post("", fingerprint=preview["fingerprint"]).json() == {"messages": 3}


def test_a_booking_link_reaches_messages_and_the_students_page(ada, client, smtp):
    with pytest.raises(ValidationError, match="booking link"):
        sending.send(ada, "S01", "Hello", "Book at {booking}")
    assert client.post("/advising/mail/", {"booking_url": "javascript:alert(1)"}).status_code == 400
    client.post("/advising/mail/", {"booking_url": (url := "https://meet.example.edu/ada")})
    assert sending.send(ada, "S01", "Hello", "Book at {booking}").body == f"Book at {url}"
    assert f"Book a time with me: {url}" in client.get("/advising/students/S01/mail/").text
    student = launched("S01")
    assert url in student.get("/advice/advisor/").text
    assert student.get("/api/v1/students/S01/advisors/").json()["results"][0]["booking_url"] == url


@pytest.fixture
def moodle(university):
    with serve(StandInSite(courses=[]), record=True) as services:
        credentials.store(site := Site.load(), services.url, services.site.token)
        site.save()
        yield services


def test_a_token_that_cannot_send_is_refused(moodle, admin_client):
    MoodleMessaging.objects.create(pk=1)
    assert "Moodle does not know the token" in admin_client.post(TOKEN_PAGE, {"token": "mistyped"}).text
    moodle.site.missing_functions = {SEND}
    assert f"lacks the function {SEND}" in admin_client.post(TOKEN_PAGE, {"token": moodle.site.token}).text
    assert not MoodleMessaging.objects.get().sealed_token


def test_with_a_second_token_each_message_also_goes_to_moodle(moodle, admin_client, send):
    """The replies have the fields that Moodle 4.5 was recorded to give, as far as they are read."""
    MoodleMessaging.objects.create(pk=1)
    moodle.faults += [
        Fault(SITE_INFO, body=json.dumps({"functions": [{"name": SEND}]})),
        Fault(SEND, when=lambda form: form["messages[0][touserid]"] == "10", body='[{"msgid": 7}]'),
        Fault(SEND, body='[{"msgid": -1, "errormessage": "Not allowed"}]'),
    ]
    admin_client.post(TOKEN_PAGE, {"token": "second"})
    for pk in ("S10", "S11"):
        Student.objects.filter(pk=pk).update(moodle_user_id=pk[1:])
    send(q="S1")
    first, _second = (call for call in moodle.calls if call["wsfunction"] == SEND)
    assert (first["wstoken"], first["messages[0][textformat]"]) == ("second", "2")
    assert first["messages[0][text]"] == "Hello Student S10\n\nDear Student S10, from Ada Advisor"
    assert [message.state for message in MoodleMessage.objects.order_by("pk")] == ["done", "failed", "failed"]
    assert set(Mail.objects.values_list("state", flat=True)) == {"done"}
