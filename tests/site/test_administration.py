import pytest
from django.contrib import admin
from django.contrib.auth.models import Group
from django.utils import timezone

from courserec_site.administration.roles import ROLES, permission_names
from courserec_site.metrics import exposition
from courserec_site.models import Heartbeat
from recommendations.advising.audit.log import entries_about
from recommendations.advising.casework.models import Screening
from recommendations.records.models import Record
from recommendations.records.moodle.models import Site
from recommendations.runs.models import Run
from tests.support.casework import open_university
from tests.support.people import appoint
from tests.support.runs import publish
from tests.support.staff import member_of
from tests.support.university import make_tables, store

pytestmark = pytest.mark.django_db


@pytest.fixture
def records():
    store(make_tables(records="student_id,term,course_id,grade,status\nS1,2024.1,A,7,passed\nS2,2024.1,A,3,failed"))


@pytest.mark.parametrize("role", ROLES)
def test_a_group_has_exactly_its_permissions(role):
    granted = Group.objects.get(name=role).permissions.values_list("content_type__app_label", "codename")
    assert set(granted) == permission_names(role)


@pytest.mark.parametrize(
    ("address", "allowed"),
    [
        ("records/record/", {"registrar"}),
        ("uploads/upload/add/", {"registrar"}),
        ("records/student/S1/change/", {"registrar", "advising lead"}),
        ("records/appointment/add/", {"advising lead"}),
        ("lti/invitation/add/", {"operator"}),
        ("runs/run/add/", {"registrar", "advising lead", "operator"}),
        ("clearance/signoff/", {"registrar"}),
        ("auth/user/", set()),
        ("audit/entry/", set()),
    ],
)
def test_who_may_open_what(records, address, allowed):
    assert {role for role in ROLES if member_of(role).get(f"/admin/{address}").status_code == 200} == allowed


def test_only_the_advising_lead_publishes():
    run = Run.objects.create(state="failed")
    answers = {
        role: member_of(role).post(f"/admin/runs/run/{run.pk}/decide/", {"publish": "1"}).status_code for role in ROLES
    }
    assert answers == {"registrar": 403, "advising lead": 302, "operator": 403, "report reader": 403}


def test_admin_access_to_a_student_is_audited(records, admin_client):
    admin_client.get("/admin/records/student/S1/change/")
    admin_client.get(f"/admin/records/record/{Record.objects.get(student='S1').pk}/change/")
    admin_client.get("/admin/records/record/")
    admin_client.get("/admin/records/course/")
    assert [e.action for e in entries_about("S1")] == [
        "admin: record list",
        "admin: record page",
        "admin: student page",
    ]
    assert [e.action for e in entries_about("S2")] == ["admin: record list"]


def test_every_list_opens_and_can_be_searched(records, admin_client):
    admin.autodiscover()
    for model in admin.site._registry:
        address = f"/admin/{model._meta.app_label}/{model._meta.model_name}/"
        for query in ({}, {"q": "S1 'x"}):
            assert admin_client.get(address, query, follow=True).status_code == 200, address


def test_the_checklist_links_only_what_the_user_may_open(records):
    page = member_of("operator").get("/admin/").text
    assert "Set-up: 2 of 6 done" in page
    assert "Invite a site" in page
    assert "Upload records" not in page


def test_a_queue_without_a_worker_is_reported(admin_client):
    Heartbeat.objects.create(name="short host 1", seen_at=timezone.now())
    page = admin_client.get("/admin/").text
    assert ("--queues short" in page, "--queues long" in page) == (False, True)
    assert b'courserec_workers{queue="long"} 0.0' in exposition()


def test_students_in_a_search_box_or_on_an_advisors_page_are_audited(records, admin_client):
    query = {"app_label": "records", "model_name": "waiver", "field_name": "student", "term": "S1"}
    assert admin_client.get("/admin/autocomplete/", query).json()["results"][0]["id"] == "S1"
    admin_client.get(f"/admin/records/advisor/{appoint(student_id='S2').pk}/change/")
    assert [e.action for e in entries_about("S1")] == ["admin: student search"]
    assert [e.action for e in entries_about("S2")] == ["admin: advisor page"]


def test_the_home_says_when_the_flags_and_lists_could_not_follow_the_records(admin_client):
    Screening.objects.create(state=Screening.State.FAILED, error="The cause.")
    assert "lists are out of date. The cause." in admin_client.get("/admin/").text
    Screening.objects.create(state=Screening.State.DONE)
    assert "out of date" not in admin_client.get("/admin/").text


def test_the_home_names_the_published_run_and_a_refused_token_and_fits_a_small_laptop(admin_page):
    open_university([])
    published = publish(method="popular")
    Run.objects.create(state=Run.State.FAILED)
    Site.objects.update_or_create(pk=1, defaults={"token_refused": True})
    admin_page.set_viewport_size({"width": 1024, "height": 768})
    admin_page.goto("/admin/")
    assert str(published) in admin_page.get_by_role("row", name="Published run").inner_text()
    assert "Moodle refuses the token" in admin_page.locator("#health").inner_text()
    sidebar = admin_page.locator("#content-related").bounding_box()["x"]
    for cell in admin_page.locator(".overview td:last-child").all():
        assert 250 < cell.bounding_box()["width"] <= sidebar - cell.bounding_box()["x"]
