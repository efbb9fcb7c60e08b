import pytest

from tests.support.degrees import open_college


@pytest.fixture(autouse=True)
def college(db):
    open_college()
