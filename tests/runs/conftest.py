import pytest

from recommendations.demo.synthetic import generate
from tests.support.university import store


@pytest.fixture(scope="session")
def tables():
    return generate(300, seed=1)


@pytest.fixture
def university(db, tables):
    store(tables)
    return tables
