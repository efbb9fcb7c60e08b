from datetime import UTC, date, datetime

import pytest
from django.urls import reverse
from hypothesis import given
from hypothesis import strategies as st

from recommendations.engine.terms import Term
from recommendations.records import models
from recommendations.records.moodle import course_mapping
from recommendations.records.moodle.course_codes import CourseFinder, lasting_title
from recommendations.records.moodle.course_pages import course_pages
from recommendations.records.moodle.models import MoodleCourse, Site
from recommendations.records.moodle.term_finder import HalfYears, TermFinder
from recommendations.records.moodle.values import plain
from tests.support.moodle_sites import ADA, BEN, finished, results, running, sync

DATED = [
    Term("Fall 2024", date(2024, 9, 1)),
    Term("Spring 2025", date(2025, 2, 1)),
    Term("Fall 2025", date(2025, 9, 1)),
]


def listed(name="X", start="2025-09-01", end="2025-12-20", **fields):
    starts_at, ends_at = (day and datetime.fromisoformat(day).replace(tzinfo=UTC) for day in (start, end))
    return MoodleCourse(short_name=name, starts_at=starts_at, ends_at=ends_at, **fields)


@pytest.mark.parametrize(
    ("course", "expected"),
    [
        (listed("cs101"), "CS101"),
        (listed("CS101", id_number="MATH 2010"), "MATH 2010"),
        (listed("Programming", id_number="CS101-2025F"), "CS101"),
        (listed("MATH 2010 (Fall 2025)"), "MATH 2010"),
        (listed("WS25/26_CS101"), "CS101"),
        (listed("CS101-F25-B"), "CS101"),
        (listed("FB4_CS101_old"), "CS101"),
        (listed("CS101 sandbox"), ""),
        (listed("CS1010-2025F"), ""),
    ],
)
def test_courses_in_a_catalogue(course, expected):
    catalogue = CourseFinder(["CS101", "MATH 2010"], r"^FB\d_(?P<course>[^_]+)", grows=False)
    assert catalogue.find(course, "Fall 2025")[0] == expected


@pytest.mark.parametrize(
    ("name", "expected"),
    [("CS101-2025F", "CS101"), ("ART-2025F", "ART"), ("HIST 2025", "HIST 2025"), ("HIST 2010 2025-2", "HIST 2010")],
)
def test_courses_without_a_catalogue(name, expected):
    assert CourseFinder([], "", grows=True).find(listed(name, id_number="88213"), "")[0] == expected


@pytest.mark.parametrize(
    ("terms", "course", "expected"),
    [
        (DATED, listed(), "Fall 2025"),
        (DATED, listed(start="2025-08-20", end=None), "Fall 2025"),
        (DATED, listed(start="2025-07-01"), "Fall 2025"),
        (DATED, listed(start="2025-03-01", end="2026-03-01"), "Spring 2025"),
        (DATED, listed("X-fall_2024"), "Fall 2024"),
        (DATED, listed(start=None, categories=["Maths", "Spring 2025"]), "Spring 2025"),
        (DATED, listed(start="2026-02-10", end="2026-06-01"), "Spring 2026"),
        (DATED, listed(start="2019-09-01", end="2019-12-20"), ""),
        (DATED, listed(start="2035-09-01", end="2035-12-20"), ""),
        (DATED, listed(start=None), ""),
        ([Term("Spring 2025"), Term("Fall 2024")], listed(), "Fall 2025"),
        ([Term("SS 2025"), Term("WS 2025/26")], listed(start="2025-10-13", end="2026-02-07"), "WS 2025/26"),
        ([Term("2025.1"), Term("2025.2")], listed(), ""),
        ([Term("2025.1"), Term("2025.2")], listed("X-2025-2"), "2025.2"),
        ([], listed(), ""),
    ],
)
def test_terms(terms, course, expected):
    assert TermFinder(terms, "", category_first=False).find(course)[0] == expected


def test_a_category_can_be_trusted_over_dates():
    course = listed(categories=["Fall 2024"])
    assert [TermFinder(DATED, "", first).find(course)[0] for first in (False, True)] == ["Fall 2025", "Fall 2024"]


def test_half_years():
    finder = HalfYears([], "", False, [])
    starts = ["2025-02-01", "2025-10-13", "2025-12-29"]
    assert [finder.find(listed(start=start))[0] for start in starts] == ["2025-1", "2025-2", "2026-1"]


def test_the_id_number_is_read_from_the_grade_report_and_the_rest_is_listed(moodle, registrar):
    moodle.site.courses = [finished(2, "Programming", (ADA, 30, 30), id_number="CS2"), running(3, "Sandbox", (ADA, 1))]
    assert "Unmapped: Sandbox. No catalogue course has this ID number or short name." in sync().notes
    assert (results(source="moodle"), models.Course.objects.count()) == ({("S1", "CS2"): ("60", "passed")}, 3)
    moodle.site.courses[1].id_number = "CS1"
    sync()
    assert results(course="CS1", term="This term") == {("S1", "CS1"): ("", "in_progress")}


def test_a_course_with_one_visible_moodle_course_has_its_page(moodle, registrar):
    sections = [running(3, "CS2-F25-A", (ADA,)), running(4, "CS2-F25-B", (ADA,))]
    moodle.site.courses = [running(2, "CS1", (ADA,)), *sections, running(5, "CS3", (ADA,), visible=False)]
    sync()
    assert course_pages("This term", ["CS1", "CS2", "CS3"]) == {"CS1": f"{moodle.url}/course/view.php?id=2"}
    assert course_pages("Fall 2020", ["CS1"]) == {}


@pytest.mark.parametrize(("name", "proposed"), [("CS2", "CS2"), ("Anything", "")])
def test_a_renamed_course_keeps_its_mapping_until_the_change_is_confirmed(
    moodle, registrar, admin_client, name, proposed
):
    moodle.site.courses = [course := finished(2, "CS1", (ADA, 30, 30))]
    sync()
    course.short_name, course.enrolments[0].grades = name, [40, 30]
    assert ("mappings to confirm: 1" in sync("full").summary) == bool(proposed)
    assert results(source="moodle") == {("S1", "CS1"): ("70", "passed")}
    admin_client.post(reverse("admin:moodle_moodlecourse_changelist"), {"action": "confirm", "_selected_action": 2})
    sync()
    assert results(source="moodle") == {("S1", proposed or "CS1"): ("70", "passed")}


def test_a_confirmation_does_not_cover_a_later_rename(moodle, registrar):
    moodle.site.courses = [course := finished(2, "CS1", (ADA, 30, 30))]
    sync()
    course.short_name = "CS2"
    sync()
    course_mapping.confirm(MoodleCourse.objects.all())
    course.short_name = "CS3"
    sync()
    assert results(source="moodle") == {("S1", "CS1"): ("60", "passed")}


def test_a_course_that_is_reused_under_another_name_waits(moodle, registrar):
    moodle.site.courses = [finished(2, "CS1", (ADA, 30, 30))]
    sync()
    moodle.site.courses = [running(2, "CS2", (BEN, 30))]
    sync()
    assert results(source="moodle") == {("S1", "CS1"): ("60", "passed")}
    course_mapping.confirm(MoodleCourse.objects.all())
    sync()
    assert results(source="moodle") == {("S1", "CS1"): ("60", "passed"), ("S2", "CS2"): ("", "in_progress")}


def test_a_hidden_category_names_its_term(moodle, registrar):
    Site.objects.create(pk=1, category_first=True)
    moodle.site.courses = [running(2, "CS1", (ADA, 30), categories=("Fall 2020", "Science"))]
    moodle.site.hidden_categories = {"Fall 2020"}
    sync("preview")
    assert MoodleCourse.objects.get().term_name == "Fall 2020"


def test_a_preview_changes_no_records(moodle):
    moodle.site.courses = [finished(2, "CS1-2020F", (ADA, 30, 30))]
    sync("preview")
    assert MoodleCourse.objects.values_list("course_code", "term_name").get() == ("CS1", "2020-2")
    assert not any(m.objects.exists() for m in (models.Institution, models.Course, models.Term, models.Student))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("{mlang en}R&amp;D{mlang}{mlang fr}Recherche{mlang}", "R&D"),
        ("I {mlang de}Mathe{mlang}{mlang other}Maths{mlang}", "I Maths"),
        ("{mlang fr}Droit{mlang}{mlang de}Recht{mlang}", "Droit"),
        ('<span lang="de" class="multilang">Recht</span><span class="multilang" lang="en">Law</span>', "Law"),
        ("a &lt;b&gt; < c", "a <b> < c"),
    ],
)
def test_names(name, expected):
    assert plain(name) == expected


@given(st.text(st.characters() | st.sampled_from("-_ 0125F")))
def test_any_name_can_be_mapped_and_stored(name):
    course = listed(plain(name))
    assert "\0" not in course.short_name
    assert CourseFinder([], "", grows=True).find(course, "")[0] in course.short_name


@pytest.mark.parametrize(
    ("title", "lasting"),
    [
        ("Algebra (Fall 2020)", "Algebra"),
        ("WS20/21: Analysis (Part 1)", "Analysis (Part 1)"),
        ("Logic (for CS) - 2020F", "Logic (for CS)"),
        ("Europe since 2020", "Europe since 2020"),
        ("The Prague Spring 1968", "The Prague Spring 1968"),
        ("Fall 2020", "Fall 2020"),
    ],
)
def test_a_made_catalogue_has_titles_without_the_term(title, lasting):
    assert lasting_title(MoodleCourse(title=title, starts_at=datetime(2020, 9, 1, tzinfo=UTC))) == lasting
