"""Every URL and method against every role. The URLs come from the configuration, so a new one cannot be forgotten.

A URL's parameters are filled with things that belong to one student. A parameter of an unknown kind fails the test:
add it to `NEUTRAL`, or to what `make_case` returns.
"""

import io
import re
import zipfile
from itertools import product

import pytest
from django.apps import apps
from django.db import connection, transaction
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.urls import URLResolver, get_resolver, reverse

from recommendations.advising.audit.log import entries_about
from recommendations.advising.casework.caseload.listing import Filters, save_view
from recommendations.advising.casework.flags.actions import raise_flag
from recommendations.advising.casework.inputs import days_ahead
from recommendations.advising.casework.mail.wording import save_template
from recommendations.advising.casework.models import Flag, Mail
from recommendations.advising.casework.notes.actions import add_note
from recommendations.advising.casework.student.deciding import decide
from recommendations.advising.guidance.questions import ask
from recommendations.advising.plans import editing, services
from recommendations.records.models import Student
from recommendations.runs.models import StudentRisk
from recommendations.runs.published import advice_published
from tests.support.casework import open_university, viewer_for
from tests.support.college import plan_with
from tests.support.people import appoint, launched
from tests.support.runs import publish
from tests.support.staff import member_of
from tests.support.teachers import launched_teacher

METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS")
OUTSIDERS = (
    "anonymous",
    "student",
    "teacher",
    "teacher of this student",
    "advisor of another programme",
    "former advisor",
    "report reader",
)
REFUSED = (401, 403, 404, 405)
STUDENT = "T-7731"
# All that is written about the student holds the first word. What is for advisors alone holds one of the others.
SECRET, ADVISORS_ONLY = "Zebulon", ("Zebulon-private", "87%", "0.873", "Estimated risk", "not_passed_lately")
# Parameters that name nobody's record, with the values to try.
NEUTRAL = {
    "file_format": ["csv", "xlsx"],
    "format": ["json"],
    "course_id": ["C4A"],
    "term": ["2026.2"],
    "programme": ["CS"],
    "run_id": [1],
    "upload_id": [1],
    "sync_id": [1],
    "backtest_id": [1],
}


def routes(patterns=None, namespace="", route="", parameters=()):
    """For each URL its name (None if it has none), its route and the names of its parameters."""
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        own_route, own_parameters = route + str(pattern.pattern), (*parameters, *pattern.pattern.regex.groupindex)
        if isinstance(pattern, URLResolver):
            inner = namespace + (f"{pattern.namespace}:" if pattern.namespace else "")
            yield from routes(pattern.url_patterns, inner, own_route, own_parameters)
        else:
            yield pattern.name and namespace + pattern.name, own_route, own_parameters


def admin_paths():
    for name, route, parameters in routes():
        if route.startswith("admin/") and name != "admin:login":
            values = {parameter: "records" if parameter == "app_label" else 1 for parameter in parameters}
            yield reverse(name, kwargs=values) if name else "/" + re.sub(r"\(\?P<.*|<[^>]*>", "1", route)


def addresses(name, route, parameters, case):
    """Each address of a route, and whether it names something of the student's or of their advisor's."""
    kinds = []
    for parameter in parameters:
        # A bare `pk` is of the kind that the path names before it, as in `flags/<pk>/`.
        before = re.search(rf"([a-z]+?)s?/(?:<(?:\w+:)?|\(\?P<){parameter}>", route)
        kinds.append(f"{before[1]}_id" if parameter in ("pk", "id") and before else parameter)
    unknown = [kind for kind in kinds if kind not in case and kind not in NEUTRAL]
    assert not unknown, f"{route} has a parameter of an unknown kind: {unknown}"
    assert name or not parameters, f"{route} needs a name"
    for values in product(*([case[kind]] if kind in case else NEUTRAL[kind] for kind in kinds)):
        path = reverse(name, kwargs=dict(zip(parameters, values, strict=True))) if name else f"/{route}"
        yield path, any(kind in case for kind in kinds)


def make_case(viewer):
    """One of each thing that there is about a student, by the name of the parameter that stands for it."""
    Student.objects.filter(pk=STUDENT).update(name=f"{SECRET} Findme", email=f"{SECRET}@example.edu")
    student, private = Student.objects.get(pk=STUDENT), ADVISORS_ONLY[0]
    run = publish(method="popular")
    StudentRisk.objects.filter(student=student).delete()
    reasons = [{"code": "not_passed_lately", "values": {"count": 1, "of": 2}}]
    run.risks.create(student=student, programme="CS", risk=0.873, flagged=True, reasons=reasons)
    advice_published.send(None, run=run, students=[STUDENT])
    raise_flag(viewer, STUDENT, private)
    add_note(viewer, STUDENT, f"{SECRET} shared", shared=True)
    decide(viewer, STUDENT, "prerequisites", "C4A", SECRET)
    decide(viewer, STUDENT, "recommended", "FREE", SECRET)
    editing.rename(plan := plan_with(student, "2026.2", ["C4A"]), SECRET)
    services.send(plan)
    return {
        "student_id": STUDENT,
        "flag_id": Flag.objects.get(student=student, kind="risk").pk,
        "note_id": add_note(viewer, STUDENT, private, follow_up_on=days_ahead(0)).pk,
        "plan_id": plan.pk,
        "question_id": ask(student, SECRET).pk,
        "waiver_id": student.waivers.get().pk,
        "mail_id": Mail.objects.create(student=student, state="failed", subject=SECRET, body=SECRET).pk,
        "view_id": save_view(viewer, SECRET, Filters(flag="any")).pk,
        "template_id": save_template(viewer, SECRET, SECRET, SECRET).pk,
    }


@pytest.fixture
def advisor(db):
    open_university([STUDENT])
    return viewer_for(appoint("Ada Advisor", programme="CS"))


def client_of(role, advisor):
    if role == "former advisor":
        client = launched(advisor=(former := appoint("Former", programme="CS")))
        assert client.get(reverse("casework:student", args=[STUDENT])).status_code == 200
        Flag.objects.update(owner=former)
        former.appointments.all().delete()
        return client
    if role == "teacher of this student":
        client = launched_teacher(STUDENT, "C3A", "2026.1")
        assert "Name in Moodle" in client.get(reverse("referrals:index")).text
        return client
    return {
        "anonymous": Client,
        "student": lambda: launched("S01"),
        "teacher": launched,
        "report reader": lambda: member_of("report reader"),
        "advisor of another programme": lambda: launched(advisor=appoint("Cleo", programme="Art")),
        "advisor of this student": lambda: launched(advisor=advisor.advisor),
        "this student": lambda: launched(STUDENT),
    }[role]()


def text_of(response):
    data = response.getvalue()
    if zipfile.is_zipfile(io.BytesIO(data)):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            data = b"".join(map(archive.read, archive.namelist()))
    return data.decode(errors="replace")


def rows_about_the_student():
    return [
        list(model._base_manager.filter(**{field.name: STUDENT}).order_by("pk").values())
        for model in apps.get_models()
        for field in model._meta.concrete_fields
        if field.related_model is Student or (model is Student and field.primary_key)
    ]


def grid(client, case):
    """Each request with its answer. What it changed can be looked at until the next one, and is then undone."""
    # Ids also travel in queries and forms.
    ids = case | {kind.removesuffix("_id"): value for kind, value in case.items()}
    form = ids | {"text": "x", "reason": "x", "state": "dismissed", "version": 1, "advisor": "", "course": "FREE"}
    for name, route, parameters in routes():
        if route.startswith("admin/"):
            continue
        for path, is_private in addresses(name, route, parameters, case):
            requests = [*((method, {}) for method in METHODS), ("GET", ids), ("GET", {"q": "Findme"}), ("POST", form)]
            for method, data in requests:
                with transaction.atomic():
                    with CaptureQueriesContext(connection) as queries:
                        response = getattr(client, method.lower())(path, data)
                    wrote = any(re.match(r'(INSERT|UPDATE|DELETE)(?! INTO "audit)', query["sql"]) for query in queries)
                    assert response.status_code != 500
                    yield f"{method} {path} {list(data)[:1]}", response, is_private, wrote
                    transaction.set_rollback(True)


@pytest.mark.parametrize("role", OUTSIDERS)
def test_outsiders_learn_and_change_nothing(advisor, role):
    case = make_case(advisor)
    client, before = client_of(role, advisor), rows_about_the_student()
    for request, response, is_private, wrote in grid(client, case):
        assert SECRET not in text_of(response), request
        assert not wrote or rows_about_the_student() == before, request
        # OPTIONS describes a URL, and not the thing that it names.
        assert not is_private or response.status_code in REFUSED or request.startswith("OPTIONS"), request
        if "/advising/" in request and role != "advisor of another programme":
            assert response.status_code in REFUSED, request


def test_the_student_sees_nothing_that_is_for_advisors(advisor):
    case, own_pages = make_case(advisor), 0
    for request, response, _is_private, _wrote in grid(client_of("this student", advisor), case):
        text = text_of(response)
        own_pages += SECRET in text
        assert not [word for word in ADVISORS_ONLY if word in text], request
        assert "/advising/" not in request or response.status_code in REFUSED, request
    assert own_pages


def test_their_advisor_is_let_in_and_each_view_is_audited(advisor):
    case, shown = make_case(advisor), set()
    before = entries_about(STUDENT).count()
    for request, response, _is_private, _wrote in grid(client_of("advisor of this student", advisor), case):
        if f"{SECRET} Findme" in (text := text_of(response)) or ADVISORS_ONLY[0] in text:
            shown.add(request.split()[1])
            assert entries_about(STUDENT).count() > before, request
        if request.startswith("GET /advising/") and request.endswith("[]"):
            assert response.status_code in (200, 405), request
    assert {"/advising/", "/advising/export/csv/", "/advising/export/xlsx/", f"/advising/students/{STUDENT}/"} <= shown


def test_counts_and_searches_are_the_same_whatever_is_outside_the_scope(advisor):
    def answers():
        paths = ["/advising/", "/advising/?whose=all", "/advising/programme/", "/advising/export/csv/?status=all"]
        paths += [f"/advising/students/?{query}" for query in ("q=Findme", "q=T-77", "flag=any", "programme=CS")]
        paths += [f"/api/v1/{path}" for path in ("students/", "students/?q=Findme", "flags/")]
        return [re.sub(r"\b\w{64}\b", "token", client.get(path).text) for path in paths]

    client = client_of("advisor of another programme", advisor)
    publish(method="popular")
    before = answers()
    make_case(advisor)
    assert answers() == before


@pytest.mark.parametrize("role", sorted({*OUTSIDERS, "advisor of this student"} - {"report reader"}))
def test_no_role_opens_the_admin(advisor, role):
    client, login = client_of(role, advisor), reverse("admin:login")
    for path in admin_paths():
        for method in (client.get, client.post):
            response = method(path)
            assert response.status_code in REFUSED or response.url.startswith((login, "/admin/")), path


def test_the_report_reader_opens_the_report_and_no_student(advisor):
    make_case(advisor)
    client, opened = client_of("report reader", advisor), set()
    for path in [*admin_paths(), "/admin/casework/deansreport/?workbook", "/admin/casework/deansreport/?programme=CS"]:
        response = client.get(path)
        assert not [word for word in (SECRET, STUDENT, *ADVISORS_ONLY) if word in text_of(response)], path
        if response.status_code == 200:
            opened.add(path.partition("?")[0])
    own_account = {"/admin/password_change/", "/admin/password_change/done/", "/admin/second-factor/", "/admin/jsi18n/"}
    assert opened - own_account == {"/admin/", "/admin/casework/deansreport/"}


def test_a_parameter_of_an_unknown_kind_fails_the_grid():
    with pytest.raises(AssertionError, match="unknown kind"):
        list(addresses("api:diary", "api/v1/diaries/<int:pk>/", ["pk"], {"student_id": STUDENT}))
