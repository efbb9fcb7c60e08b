"""Sign-in, tokens and throttles, and every operation against those for whom it is not meant."""

import re
from datetime import timedelta

import pytest
from django.contrib.auth.models import Permission, User
from django.db.models import F
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from recommendations.advising.people.models import Person
from recommendations.advising.throttling.models import Usage
from recommendations.api.callers import Audience
from recommendations.api.models import Token
from recommendations.records.models import Student
from recommendations.records.uploads.models import Upload
from recommendations.runs.models import Run
from tests.support.api import operations
from tests.support.casework import open_university, viewer_for
from tests.support.people import appoint
from tests.support.staff import signed_in
from tests.test_access_grid import STUDENT, make_case, text_of

ADD = "/admin/api/token/add/"


def test_each_operation_is_open_to_its_audience_alone(db, person, script, settings):
    settings.API_RATE_PERSON = settings.API_RATE_TOKEN = 100_000
    open_university([STUDENT])
    advisor = appoint(programme="CS")
    keys = make_case(viewer_for(advisor)) | {"course_id": "C4A", "file_format": "csv", "programme": "CS"}
    keys |= {"run_id": Run.objects.get().pk, "upload_id": Upload.objects.create(uploaded_by="API token Script 1").pk}
    reading = {Audience.READER, Audience.SHARED, Audience.ADVISOR}
    callers = [
        (script(uploads_records=True), {Audience.UPLOADER}),
        (script(starts_runs=True), {Audience.RUN_STARTER, Audience.RUN_WATCHER}),
        (script(publishes_runs=True), {Audience.PUBLISHER, Audience.RUN_WATCHER}),
        (script(reads_students=True), {Audience.READER}),
        (script(reads_report=True), {Audience.REPORT_READER}),
        (script(advisor=advisor), reading),
        (script(advisor=advisor, acts_as_advisor=True), {*reading, Audience.ACTING_ADVISOR}),
        (person(STUDENT), {Audience.READER, Audience.SHARED, Audience.STUDENT}),
        (person("S01"), set()),
    ]
    for name, parameters, method, operation in operations():
        path = reverse(f"api:{name}", kwargs={key: keys[key] for key in parameters}).removeprefix("/api/v1/")
        assert Client().generic(method, f"/api/v1/{path}").status_code == 401
        for caller, audiences in callers:
            if operation.audience in audiences or name in ("me", "about", "students"):
                if method == "delete" or name == "full-file":
                    continue
                # A field that no operation has is refused after the caller was let in, and changes nothing.
                response = caller.send(method, path, {"unheard_of": 1} if operation.has_body else None)
                assert response.status_code in (200, 400, 415), (method, path)
                assert (
                    Audience.ADVISOR in audiences or "runs" in path or not re.search("risk", text_of(response), re.I)
                ), path
            else:
                response = caller.send(method, path)
                assert response.status_code in (403, 404), (method, path)
            assert "no-store" in response["Cache-Control"]


def test_an_admin_login_opens_nothing(admin_client):
    response = admin_client.get("/api/v1/students/")
    assert (response.status_code, response["WWW-Authenticate"]) == (401, "Bearer")


def test_a_change_by_session_needs_the_csrf_token(viewer, person):
    ada = person(advisor=viewer.advisor, enforce_csrf_checks=True)
    ada.get("me/")
    assert "CSRF" in ada.post("students/S01/notes/", 403, text="Hello")["detail"]
    ada.client.defaults["HTTP_X_CSRFTOKEN"] = ada.client.cookies["csrftoken"].value
    ada.post("students/S01/notes/", 201, text="Hello")


def test_a_token_follows_its_advisor(viewer, script):
    token = script(advisor=viewer.advisor)
    token.get("students/S01/case/")
    Person.objects.filter(advisor=viewer.advisor).update(student="S01")
    Student.objects.filter(pk="S02").update(moodle_user_id=viewer.advisor.moodle_user_id)
    for path in ("students/S01/case/", "students/S01/privacy/", "students/ART1/"):
        token.get(path, 404)
    Person.objects.all().delete()
    token.get("students/S02/case/", 404)
    viewer.advisor.appointments.all().delete()
    assert (token.rows("students/"), token.get("me/")["is_advisor"]) == ([], False)


def issue(client, days=30, **rights):
    day = timezone.localdate() + timedelta(days)
    return client.post(ADD, {"name": "Nightly", "expires_at_0": day, "expires_at_1": "12:00", **rights})


def test_a_token_is_shown_once_and_ends(admin_client, caplog):
    response = issue(admin_client, starts_runs="on")
    (secret,) = re.findall(r"courserec_[\w-]{43}", response.text)
    token, client = Token.objects.get(), Client(headers={"Authorization": f"Bearer {secret}"})
    assert client.get("/api/v1/runs/").status_code == 200
    assert Client().get("/api/v1/runs/", {"token": secret, "access_token": secret}).status_code == 401
    assert Client(headers={"Authorization": f"Bearer {token.digest}"}).get("/api/v1/runs/").status_code == 401
    pages = [admin_client.get(f"/admin/api/token/{rest}") for rest in ("", f"{token.pk}/change/")]
    assert all("start, watch and cancel runs" in page.text for page in pages)
    assert secret not in str([Token.objects.values().get(), response.cookies, caplog.text, *(p.text for p in pages)])
    assert Token.objects.get().used_at

    Token.objects.update(expires_at=timezone.now())
    assert client.get("/api/v1/runs/").json() == {"detail": "This token has expired."}
    Token.objects.update(expires_at=token.expires_at)
    admin_client.post("/admin/api/token/", {"action": "revoke", "_selected_action": token.pk})
    assert client.get("/api/v1/runs/").json() == {"detail": "This token was revoked."}


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({}, "at least one"),
        ({"days": 400, "starts_runs": "on"}, "within the coming year"),
        ({"days": -1, "starts_runs": "on"}, "within the coming year"),
        ({"acts_as_advisor": "on"}, "Name the advisor"),
    ],
)
def test_a_token_that_makes_no_sense_is_refused(admin_client, choices, message):
    assert (message in issue(admin_client, **choices).text, Token.objects.count()) == (True, 0)


def test_staff_give_a_token_only_what_they_have(viewer):
    user = User.objects.create_user("operator", is_staff=True)
    user.user_permissions.set(Permission.objects.filter(codename__in=["add_token", "add_run"]))
    issue(signed_in(user), starts_runs="on", reads_students="on", advisor=viewer.advisor.pk)
    assert Token.objects.values_list("starts_runs", "reads_students", "advisor").get() == (True, False, None)


def test_the_throttle_is_per_caller_and_ends(person, script, settings):
    settings.API_RATE_PERSON, settings.API_RATE_TOKEN = 3, 5
    first, neighbour, token = person(), person(), script(starts_runs=True)
    assert [first.send("get", "me/").status_code for _ in range(4)] == [200, 200, 200, 429]
    assert 0 < int(first.send("get", "me/")["Retry-After"]) <= 60
    neighbour.get("me/")
    token.post("runs/", 202)
    token.get("me/", 429)
    Usage.objects.update(since=F("since") - 60)
    first.get("me/")
