from dataclasses import replace
from datetime import timedelta

import pytest
from django.test import Client
from django.urls import reverse
from django.utils import timezone
from playwright.sync_api import expect

from recommendations.advising.audit.log import entries_about
from recommendations.advising.casework.flags.actions import change_state
from recommendations.advising.casework.models import Flag
from recommendations.advising.people import sessions
from recommendations.advising.people.models import Person, Site
from recommendations.advising.privacy.erasure import erase
from recommendations.advising.referrals import actions
from recommendations.advising.referrals.models import Referral
from recommendations.demo.webservices.site import Enrolment, User
from recommendations.records.models import Student
from recommendations.records.moodle.models import Activity, Teaching
from tests.records.moodle.conftest import moodle, registrar  # noqa: F401
from tests.support.browser import LAPTOP_FRAME, PHONE_FRAME, assert_accessible
from tests.support.casework import viewer_for
from tests.support.moodle_sites import ADA, BEN, TEACHER, running, sync
from tests.support.people import appoint

ISSUER, PAGE, API = "https://moodle.example.edu", reverse("referrals:index"), "/api/v1/referrals/"
TUTOR = User(13, "Theo Tutor")


@pytest.fixture
def site(moodle, registrar):  # noqa: F811
    """Tina teaches Ada in CS1. Ben is in CS2, with another teacher."""
    Site.objects.create(issuer=ISSUER, owns_ids=True)
    Student.objects.filter(pk="S1").update(name="Legal Name")
    moodle.site.courses = [running(2, "CS1", (ADA, 30)), running(3, "CS2", (BEN, 30))]
    moodle.site.courses[1].enrolments[-1] = Enrolment(TUTOR, role="teacher")
    sync()
    return moodle.site


@pytest.fixture
def advisor(site):
    return viewer_for(appoint(student_id="S1"))


def cookie(user=TEACHER, issuer=ISSUER, is_teacher=True):
    person, _ = Person.objects.get_or_create(issuer=issuer, sub=user.id, name=user.name, is_teacher=is_teacher)
    return sessions.open_visit(person)


def teacher(*args, **options):
    client = Client()
    client.cookies[sessions.COOKIE] = cookie(*args, **options)
    return client


def names(client):
    reply = client.get("/api/v1/taught-students/")
    return [row["student_name"] for row in reply.json()["results"]] if reply.status_code == 200 else None


def refer(client, student="S1", reason="Has stopped coming."):
    row = Teaching.objects.filter(activity__student=student).first()
    return client.post(PAGE, {"enrolment": row.pk, "reason": reason}, follow=True)


def test_a_referral_is_one_flag_and_the_teacher_learns_only_its_stage(advisor):
    client = teacher()
    assert "now have your concern" in refer(client).text
    refer(client)
    flag = Flag.objects.visible_to(advisor).get(kind="referral")
    assert TEACHER.name in flag.sentence
    assert "Has stopped coming." in flag.sentence
    stages = [client.get(API).json()["results"][0]["stage"]]
    for state, outcome in (("contacted", ""), ("open", ""), ("resolved", "leaving")):
        change_state(advisor, flag.pk, state, outcome, note="Private words")
        stages.append(client.get(API).json()["results"][0]["stage"])
    assert stages == ["sent", "taken_up", "taken_up", "closed"]
    shown = client.get(PAGE).text + client.get(API).text + client.get("/api/v1/taught-students/").text
    assert ADA.name in shown
    assert not [word for word in ("Private", "eaving", "Legal Name", '"S1"', BEN.name) if word in shown]
    assert set(entries_about("S1").values_list("role", flat=True)) == {"teacher"}


def test_only_the_sync_says_who_teaches_whom(site):
    assert names(teacher(is_teacher=False)) == [ADA.name]
    assert "Refer a student" in teacher(is_teacher=False).get("/").text
    for outsider in (teacher(User(99, "Claims the role")), teacher(issuer="https://other.example.edu"), teacher(TUTOR)):
        assert ADA.name not in refer(outsider).text
        body = {"enrolment_id": Teaching.objects.get(account=ADA.id).pk, "reason": "x"}
        assert outsider.post(API, body, "application/json").status_code == 404
    assert not Flag.objects.filter(kind="referral").exists()


@pytest.mark.parametrize("change", ["teacher suspended", "student suspended", "course over", "sync stale"])
def test_teaching_ends_and_own_referrals_stay(site, change):
    client, course = teacher(), site.courses[0]
    refer(client)
    course.enrolments[-1].suspended = change == "teacher suspended"
    course.enrolments[0].suspended = change == "student suspended"
    if change == "course over":
        course.end = course.start + 1
    sync()
    if change == "sync stale":
        Activity.objects.update(synced_at=timezone.now() - timedelta(days=3))
    assert names(client) == []
    assert "Has stopped coming." in client.get(PAGE).text


def test_a_tutor_in_separate_groups_sees_their_own_group(site):
    rows = Enrolment(ADA, group=1), Enrolment(BEN, group=2), Enrolment(TUTOR, role="teacher", group=2)
    site.courses = [running(2, "CS1", *rows, separate_groups=True), running(3, "CS2")]
    sync()
    assert (names(teacher()), names(teacher(TUTOR))) == ([ADA.name, BEN.name], [BEN.name])


def test_an_open_form_outlasts_a_sync_and_namesakes_are_told_apart(site):
    before = Teaching.objects.get(account=ADA.id).pk
    site.courses[0].enrolments.append(site.courses[1].enrolments.pop(0))
    site.courses[0].enrolments[-1].user = replace(BEN, name=ADA.name)
    sync()
    assert f'<option value="{before}">{ADA.name} (3)</option>' in teacher().get(PAGE).text


def test_refusals_name_their_cause_and_keep_the_text(site, monkeypatch):
    monkeypatch.setattr(actions, "MOST_A_DAY", 1)
    client = teacher()
    assert "at most 500" in refer(client, reason="x" * 501).text
    assert "has no advisor yet" in refer(client).text
    page = refer(client, reason="<b>Again</b>").text
    assert ("a day" in page, "&lt;b&gt;Again" in page, Referral.objects.count()) == (True, True, 1)


def test_erasure_removes_the_referral_and_the_class_list_entry(site):
    refer(client := teacher())
    erase(["S1"], by="test")
    assert ADA.name not in client.get(PAGE).text
    assert not Referral.objects.exists()


def test_from_the_teachers_page_to_the_queue_and_back(transactional_db, advisor, live_server, new_page, page_as):
    page = new_page(base_url=live_server.url)
    page.context.add_cookies([{"name": sessions.COOKIE, "value": cookie(), "url": live_server.url}])
    page.goto("/")
    page.get_by_role("link", name="Refer a student").click()
    for size in (PHONE_FRAME, LAPTOP_FRAME):
        page.set_viewport_size(size)
        expect(page.get_by_role("button", name="Send to the advisors")).to_be_in_viewport(ratio=1)
    page.get_by_label("Student", exact=True).select_option(label=ADA.name)
    page.get_by_label("What have you noticed?").fill("Has not come to the lab since week 4.")
    page.get_by_role("button", name="Send to the advisors").click()
    expect(page.get_by_text("Sent", exact=True)).to_be_visible()
    assert_accessible(page, "referrals")

    queue = page_as(advisor=advisor.advisor)
    queue.goto("/advising/")
    expect(queue.get_by_text("Has not come to the lab since week 4.")).to_be_visible()
    change_state(advisor, Referral.objects.get().flag_id, "resolved", "supported")
    page.reload()
    expect(page.get_by_text("Closed", exact=True)).to_be_visible()
