import pytest
from django.test import Client

from recommendations.api.models import Token
from recommendations.runs.models import Settings
from tests.support.casework import open_university, viewer_for
from tests.support.college import open_college
from tests.support.people import appoint, launched


class Api:
    """A client that speaks JSON, and checks the status of each answer."""

    def __init__(self, client):
        self.client = client

    def send(self, method, path, body=None):
        options = {} if body is None else {"data": body, "content_type": "application/json"}
        return getattr(self.client, method)(f"/api/v1/{path}", **options)

    def call(self, method, path, body, status):
        response = self.send(method, path, body)
        assert response.status_code == status, response.text
        return response.json() if response.content else None

    def get(self, path, status=200):
        return self.call("get", path, None, status)

    def rows(self, path):
        return self.get(path)["results"]

    def post(self, path, status=200, /, **body):
        return self.call("post", path, body, status)

    def put(self, path, status=200, /, **body):
        return self.call("put", path, body, status)

    def delete(self, path, status=204):
        return self.call("delete", path, None, status)


@pytest.fixture
def person(db):
    return lambda *args, **options: Api(launched(*args, **options))


@pytest.fixture
def script(db):
    def with_token(**rights):
        token = Token(name=f"Script {Token.objects.count() + 1}", **rights)
        return Api(Client(headers={"Authorization": f"Bearer {token.issue()}"}, enforce_csrf_checks=True))

    return with_token


@pytest.fixture
def college(db):
    return open_college()


@pytest.fixture
def steady(college, person):
    """A student who has passed the first semester's courses."""
    return person("steady")


@pytest.fixture
def viewer(db):
    """An advisor of CS, in a university with no run yet."""
    open_university()
    Settings.objects.create(run_after_changes=False)
    return viewer_for(appoint("Ada Advisor", programme="CS"))


@pytest.fixture
def ada(viewer, person):
    return person(advisor=viewer.advisor)
