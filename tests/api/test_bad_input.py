import pytest
from django.db import transaction
from django.urls import reverse

from recommendations.advising.casework.models import Note
from recommendations.api.callers import Audience
from recommendations.records.models import Student
from recommendations.records.uploads.models import Upload
from recommendations.runs.models import Run
from tests.support.api import operations
from tests.support.casework import open_university, viewer_for
from tests.support.people import appoint
from tests.test_access_grid import STUDENT, make_case

NOTES = "students/S01/notes/"
GOOD = {"course_id": "C4A", "for_course_id": "FREE", "term": "2026.2", "key": "check-in", "student_ids": [STUDENT]}
PLAIN = {"TextField": "x", "IntegerField": 1, "BooleanField": True, "ListField": [], "DictField": {}}
# By the kind of field: values that its type lets through, or nearly.
AWKWARD = {
    "TextField": ["a\0b", "é" * 3000, " "],
    "IntegerField": [-(2**63), 2**64 - 1],
    "NumberField": ["nan", "inf", -1e308],
    "DateField": ["0001-01-01", "9999-12-31"],
    "ListField": [["a\0b"], ["é" * 3000], [None], [{}]],
    "DictField": [{"a\0b": "2026.2"}, {"a\0b": 1}, {"C4A": "é" * 3000}, {"grade": "nan"}],
}


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ('{"text": "a\\u0000b"}', "text: Null characters"),
        ('{"text": "\\ud800"}', "not JSON"),
        (b'{"text": "\xff"}', "not JSON"),
        ('{"text": ', "not JSON"),
        ('["text"]', "must be a JSON object"),
        ("[" * 100_000, "not JSON"),
        ('{"text": ' + "[" * 900 + "]" * 900 + "}", "nested more than"),
        ('{"text": [' + "1," * 9000 + "1]}", "more than 5,000 values"),
        ('{"text": "' + "x" * 1_000_000 + '"}', "over the limit"),
        (" " * 3_000_000, "over the limit"),
        ('{"text": 5}', "text: Not a valid string"),
        ('{"text": null}', "text: This field may not be null"),
        ('{"text": "x", "shared": []}', "shared: Must be a valid boolean"),
        ('{"text": "x", "follow_up_on": "soon"}', "follow_up_on: Date has wrong format"),
        ('{"text": "x", "sharred": true}', "sharred: There is no such field"),
        ("", "text: This field is required"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_bad_body_is_refused_with_its_cause(person, body, cause):
    Student.objects.create(student_id="S01", programme="CS")
    response = person(advisor=appoint(programme="CS")).send("post", NOTES, body)
    assert (response.status_code, Note.objects.count()) == (400, 0)
    assert cause in response.json()["detail"]


def test_a_body_in_chunks_is_not_taken_for_an_empty_one(script):
    response = script(starts_runs=True).client.generic(
        "POST", "/api/v1/runs/", headers={"Transfer-Encoding": "chunked"}
    )
    assert (response.status_code, Run.objects.count()) == (400, 0)


def test_a_bad_filter_is_refused(ada):
    for path in ("students/?q=%00", "flags/?state=gone", "caseload/?sort=age", "queue/?everyones=perhaps"):
        assert list(ada.get(path, 400)["fields"]) == [path.partition("?")[2].partition("=")[0]]
    for page in ("0", "x", "9" * 30, "%00"):
        ada.get(f"students/?page={page}", 404)


def test_no_field_of_any_operation_breaks_on_an_awkward_value(db, person, script, settings):
    settings.API_RATE_PERSON = settings.API_RATE_TOKEN = 10**6
    settings.EMAIL_HOST = "localhost"
    open_university([STUDENT])
    advisor = appoint(programme="CS")
    keys = make_case(viewer_for(advisor)) | {"course_id": "C4A", "file_format": "csv", "programme": "CS"}
    upload = Upload.objects.create(uploaded_by="API token Script 1", state="done")
    keys |= {"run_id": Run.objects.get().pk, "upload_id": upload.pk}
    token = script(advisor=advisor, acts_as_advisor=True, uploads_records=True, starts_runs=True, reads_students=True)
    student, statuses = person(STUDENT), set()
    for name, parameters, method, operation in operations():
        path = reverse(f"api:{name}", kwargs={key: keys[key] for key in parameters})
        client = (student if operation.audience == Audience.STUDENT else token).client
        fields = operation.fields
        usual = {key: usual_value(key, field) for key, field in fields.items() if field.required}
        for key, field in fields.items():
            for value in AWKWARD.get(type(field).__name__, []):
                given = usual | {key: value}
                options = (
                    {"data": given, "content_type": "application/json"}
                    if operation.has_body
                    else {"query_params": given}
                )
                with transaction.atomic():
                    response = getattr(client, method)(path, **options)
                    transaction.set_rollback(True)
                statuses.add(response.status_code)
                assert response.status_code < 500, (method, path, key)
    assert {200, 201, 400} <= statuses


def usual_value(key, field):
    return GOOD.get(key) or next(iter(getattr(field, "choices", ())), PLAIN.get(type(field).__name__))


def test_a_wrong_choice_is_answered_with_the_right_ones(steady):
    refusal = steady.put("students/steady/steering/", 400, load="{light}")
    assert refusal["detail"] == 'load: "{light}" is not one of: lighter, usual, fuller.'
