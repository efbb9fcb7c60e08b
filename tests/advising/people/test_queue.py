from datetime import timedelta

import pytest
from django.contrib.auth.models import Permission, User
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from recommendations.advising.casework.models import Note
from recommendations.advising.guidance.models import Question, Steering
from recommendations.advising.people import authorship, manual_links
from recommendations.advising.people.models import LinkChange, Person, Site, Visit
from recommendations.advising.people.tasks import tidy_launches
from recommendations.advising.plans.models import Plan
from recommendations.demo.moodle import platform
from recommendations.records.models import Advisor, Appointment, Student
from recommendations.records.moodle.merging import merge_students
from tests.support.browser import assert_accessible
from tests.support.launches import ADA, BEN, TINA, launch, student_id, viewer
from tests.support.staff import signed_in

CARLA = platform.User("5", "Carla <b>Diaz</b>", "carla")


@pytest.fixture
def carla(moodle, campus):
    Student.objects.create(student_id="S1003", name=CARLA.name)
    launch(client := Client(), moodle.platform, CARLA, {platform.LTI + "lis": {"person_sourcedid": "S1001"}})
    return client


def page_of(user):
    return f"/admin/people/person/{Person.objects.get(sub=user.id).pk}/change/"


def test_someone_unmatched_is_told_whom_to_ask(carla):
    assert "ask your student office" in carla.get("/").text
    Site.objects.update(contact="<i>Room 12</i>, office@example.edu")
    assert '&lt;i&gt;Room 12&lt;/i&gt;, <a href="mailto:office@example.edu">' in carla.get("/").text


def test_staff_link_them_in_two_clicks(carla, moodle, admin_page):
    launch(Client(), moodle.platform)
    admin_page.goto("/admin/people/person/")
    assert admin_page.locator("#result_list tbody tr").count() == 1
    admin_page.get_by_role("link", name=CARLA.name).click()
    assert "another Moodle account" in admin_page.get_by_role("row", name="S1001 Ada").inner_text()
    admin_page.get_by_role("button", name="Link to S1003").click()
    admin_page.get_by_role("button", name="Undo the link").wait_for()
    assert student_id(carla) == "S1003"


def test_linking_and_undoing_are_logged(carla, admin_client):
    assert "Link to S1002" in admin_client.get(page_of(CARLA), {"search": "okafor"}).text
    admin_client.post(page_of(CARLA), {"student": "S1002"})
    assert carla.get("/").url == "/advice/"
    admin_client.post(page_of(CARLA), {"unlink": "student"})
    assert student_id(carla) is None
    log = LinkChange.objects.values_list("action", "student", "staff")
    assert list(log) == [("unlinked", "S1002", "admin"), ("linked", "S1002", "admin")]
    assert "S1002" in admin_client.get("/admin/people/linkchange/").text
    Student.objects.filter(pk="S1003").update(moodle_user_id=CARLA.id)
    assert student_id(carla) == "S1003"


def test_undoing_a_link_from_the_files_holds_until_it_is_released(client, moodle, campus, admin_client):
    launch(client, moodle.platform)
    admin_client.post(page_of(ADA), {"unlink": "student"})
    launch(client, moodle.platform)
    assert student_id(client) is None
    admin_client.post(page_of(ADA), {"release": "student"})
    assert student_id(client) == "S1001"


def test_staff_can_link_an_advisor(carla, admin_client):
    admin_client.post(page_of(CARLA), {"advisor": Advisor.objects.get().pk})
    assert viewer(carla).advisor
    admin_client.post(page_of(CARLA), {"unlink": "advisor"})
    assert not viewer(carla).advisor


def test_linking_needs_the_permission_to_change_people(carla):
    user = User.objects.create_user("reader", is_staff=True)
    reader = signed_in(user)
    assert reader.get(page_of(CARLA)).status_code == 403
    user.user_permissions.add(Permission.objects.get(codename="view_person"))
    assert "S1003" not in reader.get(page_of(CARLA), {"search": "S"}).text
    assert reader.post(page_of(CARLA), {"student": "S1003"}).status_code == 403
    assert student_id(carla) is None


def test_a_teacher_can_be_taken_off_the_queue(carla, moodle, admin_client):
    admin_client.post("/admin/people/person/", {"action": "dismiss", "_selected_action": Person.objects.get().pk})
    launch(carla, moodle.platform, CARLA)
    assert not Person.objects.waiting().exists()
    assert "carla" in admin_client.get("/admin/people/person/?show=dismissed").text


def test_ended_sessions_and_long_gone_strangers_are_forgotten(carla, moodle):
    launch(Client(), moodle.platform)
    Visit.objects.filter(person__sub=CARLA.id).update(expires_at=timezone.now() - timedelta(days=8))
    Person.objects.update(launched_at=timezone.now() - timedelta(days=181))
    tidy_launches()
    assert Visit.objects.get().person.sub == ADA.id
    assert dict(Person.objects.values_list("sub", "name")) == {ADA.id: ADA.name, CARLA.id: ""}
    assert not Person.objects.waiting().exists()
    launch(carla, moodle.platform, CARLA)
    assert Person.objects.waiting().get().name == CARLA.name


def test_the_page_for_someone_unmatched_is_accessible(page_as):
    page = page_as()
    page.goto("/")
    assert "could not find your record" in page.locator("h1").inner_text()
    assert_accessible(page, "launch-unmatched")


def test_a_teacher_is_shown_what_the_activity_does_and_is_not_queued(client, moodle, admin_client):
    launch(client, moodle.platform, TINA)
    assert "What this activity does" in client.get("/").text
    assert not Person.objects.waiting().exists()
    assert TINA.name in admin_client.get("/admin/people/person/?show=teachers").text


@pytest.mark.parametrize("corrected", ["by undoing first", "by linking again", "in the files"])
def test_what_someone_wrote_under_a_wrong_link_follows_them(carla, moodle, admin_client, corrected):
    def write(client, text):
        client.post(reverse("guidance:advisor"), {"text": text})

    Appointment.objects.create(advisor=Advisor.objects.get(), student_id="S1002")
    launch(ben := Client(), moodle.platform, BEN)
    if corrected == "in the files":
        Student.objects.filter(pk="S1001").update(moodle_user_id=CARLA.id)
    else:
        admin_client.post(page_of(CARLA), {"student": "S1002"})
    write(carla, "Carla's question")
    write(ben, "Ben's question")
    assert Question.objects.count() == 2
    if corrected == "by undoing first":
        admin_client.post(page_of(CARLA), {"unlink": "student"})
        assert Question.objects.get(student="S1002").text == "Ben's question"
    if corrected == "in the files":
        Student.objects.filter(pk="S1001").update(moodle_user_id=ADA.id)
        Student.objects.filter(pk="S1003").update(moodle_user_id=CARLA.id)
    else:
        admin_client.post(page_of(CARLA), {"student": "S1003"})
    assert student_id(carla) == "S1003"
    assert dict(Question.objects.values_list("text", "student")) == {
        "Carla's question": "S1003",
        "Ben's question": "S1002",
    }
    assert Student.objects.count() == 3


def test_undoing_a_link_gives_back_the_plans_and_notes_that_a_sync_had_merged(carla, admin_client):
    added = Student.objects.create(student_id="moodle-5", moodle_user_id=CARLA.id)
    added.plans.create(name="Carla's plan")
    added.notes.create(text="About Carla")
    Note.objects.create(student_id="S1002", text="About Ben")
    manual_links.link(Person.objects.get(), Student.objects.get(pk="S1002"), "registrar")
    merge_students({"moodle-5": "S1002"})
    admin_client.post(page_of(CARLA), {"unlink": "student"})
    assert dict(Note.objects.values_list("text", "student")) == {"About Carla": "moodle-5", "About Ben": "S1002"}
    assert Plan.objects.get().student_id == student_id(carla) == "moodle-5"


def test_a_plan_that_follows_its_author_keeps_its_place_beside_one_of_the_same_name(carla):
    person, students = Person.objects.get(), Student.objects.in_bulk()
    students["S1003"].plans.create(name="My plan", is_main=True)
    manual_links.link(person, students["S1002"], "registrar")
    with authorship.recording(person):
        students["S1002"].plans.create(name="My plan", is_main=True)
        Steering.objects.create(student_id="S1002", load="lighter")
    manual_links.unlink(person, "student", "registrar")
    manual_links.link(person, students["S1003"], "registrar")
    assert list(Plan.objects.values_list("student", "is_main")) == [("S1003", True), ("S1003", False)]
    assert Steering.objects.get().pk == "S1003"
