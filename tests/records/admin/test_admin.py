import pytest
from django.apps import apps
from django.contrib import admin
from django.db import connection
from django.test.utils import CaptureQueriesContext

from recommendations.records import changes, models
from recommendations.records.admin.base import register_default_admin
from recommendations.records.admin.results import FirstPages
from recommendations.records.models import Appointment, Course, Institution, Record, Student, Term
from recommendations.records.pseudonyms import pseudonym
from tests.support.folders import CLEAN, EVERYTHING, load

pytestmark = pytest.mark.django_db
SCALE = {"name": "U", "best": 10, "worst": 0, "passing": 5, "letters": "{}"}


@pytest.fixture(autouse=True)
def announced(monkeypatch):
    settings = CLEAN["institution.toml"] + '[marks]\nW = "withdrawn"'
    load(CLEAN | {"institution.toml": settings, "waivers.csv": "student_id,course_id,kind\nS3,MAT2,met"})
    models.Erased.objects.create(pseudonym=pseudonym("GONE"))
    calls = []
    monkeypatch.setattr(
        changes, "announce", lambda source, students, catalogue, *totals: calls.append((students, catalogue))
    )
    return calls


def errors(response):
    return "" if response.status_code == 302 else str(response.context["adminform"].form.errors)


def test_sections_and_courses_are_typed_as_files_write_them(admin_client):
    meeting = {"term": "2024.2", "course": "MAT1", "section": "A", "days": "TTh", "starts": "1 pm"}
    assert "does not end after" in errors(admin_client.post("/admin/records/section/add/", meeting | {"ends": "6:15"}))
    assert not errors(admin_client.post("/admin/records/section/add/", meeting | {"ends": "2:15 pm"}))
    assert models.Section.objects.values_list("days", "starts", "ends").get() == ("Tue Thu", "13:00", "14:15")
    assert "Tue Thu 13:00–14:15<" in admin_client.get("/admin/records/section/", {"q": "MAT1"}).text
    assert not errors(admin_client.post("/admin/records/course/NA/change/", {"repeat_credits": "Unlimited"}))
    assert 'value="unlimited"' in admin_client.get("/admin/records/course/NA/change/").text


def test_a_table_without_an_admin_of_its_own_gets_pages_from_its_declaration(monkeypatch, rf, admin_user):
    monkeypatch.setattr(admin, "site", admin.AdminSite())
    register_default_admin(models.Section)
    pages = admin.site.get_model_admin(models.Section)
    for name in ("MAT1", "NA"):
        models.Section.objects.create(term_id="2024.2", course_id=name, section="A")
    request = rf.get("/", {"q": "MAT1"})
    request.user = admin_user
    found = pages.get_changelist_instance(request)
    assert [meeting.course_id for meeting in found.result_list] == ["MAT1"]
    assert {"course_id", "days", "seats"} <= set(found.list_display)
    assert found.list_filter == ["term"]


def test_only_a_transfer_is_added_without_a_term(admin_client):
    record = {"student": "S2", "course": "NA", "grade": "7"}
    assert "Only a transfer" in errors(admin_client.post("/admin/records/record/add/", record))
    assert not errors(admin_client.post("/admin/records/record/add/", record | {"status": "transfer"}))
    assert errors(admin_client.post("/admin/records/record/add/", record | {"status": "transfer"}))


def test_every_model_has_its_pages(admin_client):
    load(EVERYTHING)
    for model in apps.get_app_config("records").get_models():
        url = f"/admin/records/{model._meta.model_name}/"
        for page in ("", "?q=007 x", f"{model.objects.first().pk}/change/"):
            assert admin_client.get(url + page).status_code == 200, url + page
        assert admin_client.get(f"{url}add/").status_code == (403 if model in (Institution, models.Erased) else 200)


@pytest.mark.parametrize(
    ("grade", "status", "expected"),
    [("3,5", "passed", ("3.5", "failed")), ("w", "", ("W", "withdrawn")), ("8", "transfer", ("8", "transfer"))],
)
def test_correcting_a_grade(admin_client, announced, grade, status, expected):
    records = Record.objects.filter(student="007", course="MAT1")
    records.update(source="moodle")
    admin_client.post(
        f"/admin/records/record/{records.get().pk}/change/", {"grade": grade, "status": status, "student": "S3"}
    )
    assert records.values_list("grade", "status", "source").get() == (*expected, "registrar")
    assert announced == [({"007"}, False)]


RECORD = {"student": "S3", "term": "2024.1", "course": "MAT1"}


@pytest.mark.parametrize(
    ("page", "data", "expected"),
    [
        ("record/add", RECORD | {"grade": "11"}, "off the grade scale"),
        ("record/add", RECORD | {"grade": "X"}, "no number, letter grade or known mark"),
        ("record/add", RECORD | {"course": "NA"}, "already exists"),
        ("course/NA/change", {"prerequisites": "(MAT1"}, "does not close"),
        ("course/NA/change", {"prerequisites": "MAT1, MAT2"}, "AND or OR"),
        ("course/NA/change", {"credits": "-1"}, "not a number from 0"),
        ("course/add", {"course_id": "mat1"}, "There is “MAT1” already"),
        ("term/add", {"name": "Lent"}, "start date"),
        ("student/add", {"student_id": "GONE"}, "erased"),
        ("student/S3/change", {"username": "ADA"}, "Another student has this"),
        ("student/S3/change", {"start_term": "1999.1"}, "valid choice"),
        ("waiver/add", {"student": "S2", "course": "NA", "kind": "substitute"}, "names the course"),
        ("mapping/add", {"kind": "marks", "theirs": "w", "ours": "absent"}, "mapped already"),
        ("mapping/add", {"kind": "marks", "theirs": "P", "ours": "good"}, "not one of passed"),
        ("institution/1/change", SCALE | {"passing": 11}, "off the grade scale"),
        ("institution/1/change", SCALE | {"letters": '{"A": "top"}'}, "not a number"),
        ("institution/1/change", SCALE | {"best": 100}, "meaning of 2 stored grades"),
        ("institution/1/change", SCALE | {"best": 6, "keep_grades": "on"}, "off the new scale"),
    ],
)
def test_edits_pass_the_same_checks_as_files(admin_client, announced, page, data, expected):
    assert expected in errors(admin_client.post(f"/admin/records/{page}/", data))
    assert not announced


def test_a_confirmed_scale_keeps_the_registrars_grades_and_converts_moodles(admin_client, announced):
    Record.objects.filter(student="007").update(source="moodle")
    admin_client.post("/admin/records/institution/1/change/", SCALE | {"best": 20, "passing": 10, "keep_grades": "on"})
    assert set(Record.objects.values_list("grade", flat=True)) == {"15", "2.0", ""}
    assert announced == [(set(), True)]


def test_a_rule_is_spelled_as_the_catalogue_and_its_loop_is_named(admin_client, announced):
    data = {"course_id": "OTHER", "prerequisites": "mat2"}
    assert (
        "MAT1 needs MAT2 needs MAT1" in admin_client.post("/admin/records/course/MAT1/change/", data, follow=True).text
    )
    assert (Course.objects.get(pk="MAT1").prerequisites, Course.objects.count()) == ("MAT2", 3)
    assert announced == [(set(), True)]


def test_a_students_audit_columns_and_opt_outs_are_not_the_admins(admin_client):
    Student.objects.update(no_risk=True)
    assert "audit_gender" not in admin_client.get("/admin/records/student/007/change/").text
    assert not errors(admin_client.post("/admin/records/student/007/change/", {"programme": "cs"}))
    assert Student.objects.values_list("programme", "no_risk", "audit").get(pk="007") == (
        "CS",
        True,
        {"audit_gender": "f"},
    )


def test_what_is_in_use_cannot_be_deleted(admin_client):
    for page in ("term/2023.2", "term/2024.1", "course/MAT1"):
        assert "that name it" in admin_client.post(f"/admin/records/{page}/delete/", {"post": "yes"}).text
    assert (Term.objects.count(), Course.objects.count()) == (3, 3)


def test_appointments_are_made_and_ended(admin_client, announced):
    dana, imported = models.Advisor.objects.get(name="Dana"), list(Appointment.objects.values_list("pk", flat=True))
    assert "either a programme or a student" in errors(
        admin_client.post("/admin/records/appointment/add/", {"advisor": dana.pk})
    )
    admin_client.post("/admin/records/appointment/add/", {"advisor": dana.pk, "student": "S3"})
    admin_client.post(
        "/admin/records/appointment/", {"action": "delete_selected", "_selected_action": imported, "post": "yes"}
    )
    assert (Appointment.objects.values_list("student", "imported").get(), len(announced)) == (("S3", False), 2)


@pytest.mark.parametrize(
    ("query", "count"),
    [
        ("q=s2", 2),
        ("q=mat1", 3),
        ("q=S2 MAT1&status__exact=failed", 1),
        ("q=S", 0),
        ("term__name__exact=2024.2", 2),
        ("", 4),
    ],
)
def test_the_list_of_records_counts_no_further_than_its_limit(admin_client, monkeypatch, query, count):
    monkeypatch.setattr(FirstPages, "limit", 4)
    with CaptureQueriesContext(connection) as queries:
        assert admin_client.get(f"/admin/records/record/?{query}").context["cl"].result_count == count
    assert all("LIMIT" in query["sql"] for query in queries if "COUNT" in query["sql"])


def test_a_record_is_added_in_the_browser(admin_page):
    admin_page.goto("/admin/records/record/add/")
    for field, text in (("student", "S3"), ("course", "MAT2")):
        admin_page.locator(f".field-{field} .select2-selection").click()
        admin_page.get_by_role("searchbox").last.fill(text)
        admin_page.locator(".select2-results__option", has_text=text).click()
    admin_page.get_by_label("Term:").select_option("2024.2")
    admin_page.get_by_label("Grade:").fill("6,5")
    admin_page.get_by_role("button", name="Save", exact=True).click()
    admin_page.get_by_text("6 records").wait_for()
    assert Record.objects.values_list("grade", "status").get(student="S3", course="MAT2") == ("6.5", "passed")


def test_the_one_institution_needs_only_its_scale(admin_client):
    Institution.objects.all().delete()
    assert "_addanother" not in admin_client.get("/admin/records/institution/add/").text
    assert not errors(admin_client.post("/admin/records/institution/add/", SCALE | {"name": ""}))
    assert Institution.objects.get().passing == 5
