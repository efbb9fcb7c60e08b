import pytest

from recommendations.advising.people.access import Viewer, advised_by, students_of, visible_to
from recommendations.advising.people.models import Person
from recommendations.records.models import ProgrammeEnrolment
from tests.support.people import appoint
from tests.support.university import make_tables, store


@pytest.fixture
def advisor(db):
    """Fall 2024 is in progress. By the alphabet, the terms are in another order."""
    records = """
        student_id,term,course_id,grade,status
        A,Spring 2024,C1,7,passed
        A,Fall 2024,C2,,in_progress
        A,Spring 2025,C3,,registered
    """
    store(make_tables(records=records, students="student_id,programme\nA,Maths\nB,Maths\nC,Arts"))
    return appoint(programme="Maths")


@pytest.mark.parametrize(
    ("from_term", "until_term", "counts"),
    [
        ("Spring 2024", "", True),
        ("Fall 2024", "Fall 2024", True),
        ("Spring 2024", "Spring 2025", True),
        ("Fall 2019", "Fall 2030", True),
        ("Spring 2024", "Spring 2024", False),
        ("Fall 2019", "Spring 2020", False),
        ("Spring 2025", "", False),
        ("Fall 2030", "", False),
    ],
)
def test_an_enrolment_counts_while_it_lasts(advisor, from_term, until_term, counts):
    for student in "BC":
        ProgrammeEnrolment.objects.create(
            student_id=student, programme="Maths", from_term=from_term, until_term=until_term
        )
    assert {student.pk for student in students_of(advisor)} == ({"A", "B", "C"} if counts else {"A"})


def test_an_advisor_who_studies_sees_their_own_record_but_is_not_their_own_advisee(advisor):
    viewer = Viewer.of(Person(student_id="A", advisor=advisor))
    assert {student.pk for student in visible_to(viewer)} == {"A", "B"}
    assert {student.pk for student in advised_by(viewer)} == {"B"}


def test_a_student_sees_themself_and_a_stranger_nobody(advisor):
    assert [student.pk for student in visible_to(Viewer.of(Person(student_id="C")))] == ["C"]
    assert not visible_to(Viewer.of(Person()))
