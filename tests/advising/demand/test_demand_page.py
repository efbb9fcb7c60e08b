import csv
import io
import uuid

import pytest
from django.contrib.auth.models import Group
from django.core.management import call_command
from django.urls import reverse
from playwright.sync_api import expect

from recommendations.advising.audit.log import entries_about
from recommendations.advising.demand import accuracy, report
from recommendations.records.models import Course, Institution, Record, Section, Student
from recommendations.runs.models import FirstForecast
from tests.support.browser import PHONE, assert_accessible
from tests.support.casework import CS, open_university
from tests.support.people import appoint, launched
from tests.support.runs import publish

PAGE, ADMIN_PAGE = "/advising/demand/", "/admin/runs/coursedemand/"


@pytest.fixture
def run(db):
    """Twelve students of CS need C4A and C4B to graduate. The two meet at the same hour, and C4A has three seats."""
    open_university()
    for course_id, seats in (("C4A", 3), ("C4B", 40)):
        hours = {"days": "Mon", "starts": "08:00", "ends": "10:00"}
        Section.objects.create(term_id="2026.2", course_id=course_id, section="1", seats=seats, **hours)
    Institution.objects.update(revision=uuid.uuid4())
    return publish(method="popular")


@pytest.fixture
def ada(run):
    return appoint("Ada Advisor", programme="CS")


def test_the_course_that_lacks_seats_comes_first(run):
    Record.objects.create(student_id="S01", term_id="2026.2", course_id="C4A", status="registered")
    first = report.demand_against_seats("CS")[0]
    assert (first.course_id, first.seats, first.registered, first.needed_by) == ("C4A", 3, 1, 12)
    assert first.seats_short == round(first.expected) - 3 > 0


def test_two_needed_courses_at_one_hour_are_named(run):
    Section.objects.update(seats=40)
    pair = report.pairs_of(publish(), "CS")[0]
    assert (pair.first_id, pair.second_id, pair.needed_by, pair.clashes) == ("C4A", "C4B", 12, True)


def test_those_who_need_a_course_are_named_to_their_advisor_and_logged(run, ada):
    Student.objects.filter(pk="S02").update(no_training=True)
    before = entries_about("S01").count()
    text = launched(advisor=ada).get(PAGE, {"show": "students", "course": "C4A"}).text
    assert [name for name in [*CS, "ART1"] if f"Student {name}" not in text] == ["S02", "ART1"]
    assert entries_about("S01").count() == before + 1


def test_only_the_programmes_advisors_get_it(run):
    other, of_one_student = appoint("Cleo", programme="Art"), appoint("Dan", student_id="S01")
    for path in (f"{PAGE}?programme=CS", "/api/v1/programmes/CS/demand/", "/api/v1/programmes/CS/course-pairs/"):
        assert launched(advisor=other).get(path).status_code == 404
        assert launched(advisor=of_one_student).get(path).status_code == 404


def test_page_export_api_and_file_give_one_figure(run, ada, tmp_path):
    Course.objects.filter(pk="C4A").update(title="=1+1")
    client, expected = launched(advisor=ada), run.demand.get(course_id="C4A").expected
    exported = list(csv.DictReader(io.StringIO(client.get(PAGE, {"download": "csv"}).content.decode("utf-8-sig"))))
    assert (exported[0]["Title"], float(exported[0]["Expected"])) == ("'=1+1", expected)
    assert client.get("/api/v1/programmes/CS/demand/").json()["results"][0]["expected"] == expected
    call_command("recommend", "--local", "--out", str(tmp_path), verbosity=0)
    with (tmp_path / "demand.csv").open() as file:
        assert {row["course_id"]: float(row["expected"]) for row in csv.DictReader(file)}["C4A"] == expected


def begin_next_term():
    for student_id in CS:
        Record.objects.create(student_id=student_id, term_id="2026.2", course_id="C4B", status="in_progress")
    return publish()


def test_the_first_forecast_is_judged_once_its_term_has_begun(run):
    first = dict(run.demand.values_list("course_id", "expected"))
    Record.objects.create(student_id="S01", term_id="2026.2", course_id="FREE", status="registered")
    publish()
    assert accuracy.past_forecasts() == []
    begin_next_term()
    (past,) = accuracy.past_forecasts()
    assert dict(FirstForecast.objects.filter(term="2026.2").values_list("course_id", "expected")) == first
    assert (past.term, past.enrolled) == ("2026.2", 12)
    assert past.error == pytest.approx((sum(first.values()) - first["C4B"] + abs(first["C4B"] - 12)) / 12)


@pytest.mark.parametrize(("role", "status"), [("registrar", 200), ("advising lead", 200), ("operator", 403)])
def test_who_reads_it_in_the_admin(run, client, django_user_model, settings, role, status):
    settings.ADMIN_SECOND_FACTOR = False
    user = django_user_model.objects.create(username="staff", is_staff=True)
    user.groups.add(Group.objects.get(name=role))
    client.force_login(user)
    for query in ("", "?show=pairs&programme=CS", "?show=students&course=C4A", "?download=xlsx"):
        assert client.get(ADMIN_PAGE + query).status_code == status


@pytest.mark.parametrize("locale", ["en", "de"])
def test_no_column_is_cut_off_on_a_phone(transactional_db, ada, page_as, locale):
    page = page_as(advisor=ada, locale=locale)
    page.set_viewport_size(PHONE)
    for part in ("seats", "pairs"):
        page.goto(f"{PAGE}?show={part}")
        boxes = page.locator(".scroll, .scroll tr > *")
        assert boxes.count() > 5
        assert boxes.evaluate_all("all => all.filter(b => b.scrollWidth > b.clientWidth).map(b => b.innerText)") == []


def test_from_the_programme_page_to_a_student(transactional_db, ada, page_as):
    page = page_as(advisor=ada)
    page.goto(reverse("casework:programme"))
    page.get_by_role("link", name="Open the forecast").click()
    expect(page.get_by_role("row").nth(1)).to_contain_text("short")
    assert_accessible(page, "demand")
    page.get_by_role("link", name="Keep apart").click()
    expect(page.get_by_text("They clash")).to_be_visible()
    assert_accessible(page, "demand-pairs")
    page.get_by_role("link", name="Needed to graduate").click()
    page.get_by_role("link", name="12 students").first.click()
    page.get_by_role("link", name="Student S03").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("Student S03")
    begin_next_term()
    page.goto(f"{PAGE}?show=past")
    expect(page.get_by_text("and there were 12")).to_be_visible()
    assert_accessible(page, "demand-past")


def test_the_csv_file_of_the_pairs_page_has_the_pairs(run, ada):
    file = launched(advisor=ada).get(PAGE, {"show": "pairs", "download": "csv"}).content.decode("utf-8-sig")
    headings, *rows = csv.reader(io.StringIO(file))
    assert "Need both now" in headings
    assert [(row[0], row[2]) for row in rows] == list(
        run.pairs.filter(programme="CS").order_by("pk").values_list("first", "second")
    )
