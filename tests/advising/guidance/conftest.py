import pytest

from recommendations.records.models import Student
from tests.support.college import open_college


@pytest.fixture
def college(db):
    return open_college()


@pytest.fixture
def student(college):
    """Has passed the first semester's courses."""
    return Student.objects.get(pk="steady")
