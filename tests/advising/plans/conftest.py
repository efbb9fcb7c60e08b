import pytest

from recommendations.records.models import Student
from tests.support.plans import degree
from tests.support.runs import publish
from tests.support.university import store


@pytest.fixture
def students(db):
    """The small degree, stored, with no run yet."""
    store(degree())
    return Student.objects.in_bulk()


@pytest.fixture
def advised(students):
    publish(method="popular", risk=False)
    return students
