"""Sections as registrars send them again, and what an import remarks on."""

import pytest

from recommendations.records.models import Section
from tests.support.folders import EVERYTHING, load, problems

pytestmark = pytest.mark.django_db
HEADER = "term,course_id,section,kind,days,starts,ends\n"
NO_KINDS = "term,course_id,section,days,starts,ends\n"


@pytest.mark.parametrize(
    "file",
    [
        HEADER + "2024.2,MAT1,01,Lecture,Fri,8:00,9:00",
        NO_KINDS + "2024.2,MAT1,01,Fri,8:00,9:00",
        HEADER + "2024.2,MAT1,1,lecture.,Fri,8:00,9:00",
    ],
)
def test_a_section_moves_however_its_code_and_kind_are_written(file):
    load(EVERYTHING)
    load({"sections.csv": file})
    assert list(Section.objects.exclude(section="L1").values_list("section", "kind", "days")) == [
        ("01", "lecture", "Fri")
    ]


def test_a_section_is_given_a_kind_only_by_a_row_at_its_own_hours():
    load(EVERYTHING)
    load({"sections.csv": NO_KINDS + "2025.1,MAT1,1,Mon,8:00,9:00\n2025.1,MAT1,2,Tue,8:00,9:00"})
    load({"sections.csv": HEADER + "2025.1,MAT1,1,lecture,Mon,8:00,9:00\n2025.1,MAT1,2,lab,Fri,8:00,9:00"})
    stored = Section.objects.filter(term="2025.1").values_list("section", "kind")
    assert sorted(stored) == [("1", "lecture"), ("2", ""), ("2", "lab")]


def test_a_new_section_without_a_kind_is_refused_where_its_course_has_several():
    load(EVERYTHING)
    (problem,) = load({"sections.csv": NO_KINDS + "2024.2,MAT1,02,Fri,8:00,9:00"}).findings.problems
    assert "“02” of MAT1 in 2024.2 may be “lab” or “lecture”" in str(problem)
    assert not Section.objects.filter(section="02").exists()


@pytest.mark.parametrize(
    ("times", "cause"),
    [("6:00,7:15 PM", "over 12 hours"), ("1:00,2:15 PM", "in the afternoon"), ("02:00:00,14:30", "in the afternoon")],
)
def test_a_time_that_may_lack_its_pm_is_refused(times, cause):
    (problem,) = problems({"sections.csv": f"{HEADER}2024.2,MAT1,01,lecture,Fri,{times}"})
    assert cause in problem


def test_the_import_remarks_on_what_does_not_match_the_coming_timetable():
    load(EVERYTHING)
    files = {
        "sections.csv": HEADER + "2025.1,MAT1,01,lecture,,,\n2025.1,MAT1,01,,,,\n2025.1,NEW,Group A,,,,",
        "offerings.csv": "term,course_id\n2025.1,MAT1",
        "records.csv": "student_id,term,course_id,grade,status,sections\n"
        "S1,2025.1,NEW,,registered,group a\nS2,2025.1,NEW,,registered,Group B",
    }
    remarks = [remark.partition(" (1): ")[2] for remark in load(files).quality if "2025.1 / " in remark]
    assert remarks == ["2025.1 / NEW / “Group B”.", "2025.1 / NEW.", "2025.1 / MAT1 / 01."]
