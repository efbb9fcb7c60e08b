import pytest

from recommendations.demo import cast
from recommendations.demo.synthetic import generate
from recommendations.records.models import Record
from tests.support.runs import publish
from tests.support.university import store


def without_a_fail():
    return next(user.note.split(" · ")[1] for user in cast.users() if user.note.startswith("No failed course"))


@pytest.mark.django_db
def test_a_student_with_no_failed_course_has_missed_none_either():
    store(generate(150, seed=1, programmes=1, years=3))
    publish(method="popular")
    for status in ("failed", "absent", "withdrawn"):
        student = without_a_fail()
        Record.objects.filter(pk=Record.objects.filter(student=student).earliest("pk").pk).update(status=status)
        assert without_a_fail() != student
