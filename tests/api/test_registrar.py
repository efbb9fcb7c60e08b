import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from recommendations.jobs import running
from recommendations.records.files import limits
from recommendations.records.models import Mapping, Record, Student
from recommendations.records.uploads.models import Piece, Upload
from recommendations.runs.models import Run
from tests.support.folders import CLEAN, as_zip
from tests.support.runs import publish


@pytest.fixture
def uploader(script):
    return script(uploads_records=True)


def send(caller, files, status=202, **options):
    content = [
        SimpleUploadedFile(name, data.encode() if isinstance(data, str) else data) for name, data in files.items()
    ]
    response = caller.client.post("/api/v1/uploads/", {"files": content, **options})
    assert response.status_code == status, response.text
    return response.json()


def worked(caller, upload):
    running.execute(Upload.objects.get(pk=upload["id"]))
    return caller.get(f"uploads/{upload['id']}/")


def test_preview_then_import(uploader, script):
    upload = send(uploader, {"all.zip": as_zip(CLEAN)})
    path = f"uploads/{upload['id']}/"
    uploader.post(path + "import/", 400)
    preview = worked(uploader, upload)
    added = {change["table"]: change["added"] for change in preview["report"]["changes"]}
    assert (upload["state"], preview["is_ready"], added["records"], Record.objects.count()) == ("queued", True, 5, 0)
    script(uploads_records=True).get(path, 404)
    assert (worked(uploader, uploader.post(path + "import/", 202))["is_imported"], Record.objects.count()) == (True, 5)
    assert [row["id"] for row in uploader.rows("uploads/?state=done")] == [upload["id"]]


def test_a_problem_is_named_and_a_word_mends_it(uploader):
    files = CLEAN | {"records.csv": "student_id,term,course_id,grade,status\nS1,2024.1,MAT1,,geschafft-ok\n"}
    upload = worked(uploader, send(uploader, files))
    (problem,) = upload["report"]["findings"]["problems"]
    assert (problem["file"], problem["rows"], problem["value"]) == ("records.csv", [2], "geschafft-ok")
    path, word = f"uploads/{upload['id']}/", {"kind": problem["unmapped"], "theirs": problem["value"]}
    uploader.post(path + "preview/", 400, words=[word | {"ours": "nonsense"}])
    assert not Mapping.objects.exists()
    assert worked(uploader, uploader.post(path + "preview/", 202, words=[word | {"ours": "passed"}]))["is_ready"]
    uploader.delete(path)
    assert (uploader.get(path)["step"], Piece.objects.count()) == ("discarded", 0)


def test_a_preview_shows_nothing_of_stored_students(college, uploader):
    Student.objects.filter(pk="steady").update(name="Zebulon")
    upload = send(uploader, {"students.csv": "student_id,name\nsteady,Other\n"}, remove_missing="true")
    report = worked(uploader, upload)["report"]
    assert Upload.objects.get().options.remove_missing
    assert any("without a Moodle link" in remark for remark in report["quality"])
    assert [word for word in ("Zebulon", "past", "finishing") if word in str(report)] == []


def test_bad_uploads_leave_nothing(uploader, monkeypatch):
    assert "files" in send(uploader, {}, 400)["fields"]
    assert "maximum" in send(uploader, CLEAN, 400, maximum="nan")["fields"]
    assert "remove_mising" in send(uploader, CLEAN, 400, remove_mising="true")["fields"]
    send(uploader, {f"{number}.csv": "x" for number in range(101)}, 400)
    uploader.post("uploads/", 415, files=[])
    monkeypatch.setattr(limits, "MAX_BYTES", 100)
    assert "over the limit" in send(uploader, CLEAN, 400)["detail"]
    assert not Upload.objects.exists()


def test_start_cancel_and_roll_back(college, script):
    starter, publisher = script(starts_runs=True), script(publishes_runs=True)
    run = starter.post("runs/", 202, term="2024.1")
    assert (run["progress"]["stage"], run["started_by"]) == ("Waiting for a worker", "API token Script 1")
    assert starter.post("runs/", 202, term="2024.1")["id"] == run["id"]
    assert starter.post(f"runs/{run['id']}/cancel/")["state"] == "cancelled"
    publisher.post(f"runs/{run['id']}/publish/", 400)
    newer = publish("2024.1")
    assert [row["id"] for row in starter.rows("runs/?state=published")] == [newer.pk]
    assert starter.get(f"runs/{newer.pk}/")["comparison"]["before"] == college.pk
    publisher.post("runs/", 403)
    starter.post(f"runs/{college.pk}/publish/", 403)
    assert publisher.post(f"runs/{college.pk}/publish/")["state"] == "published"
    assert Run.objects.get(state="published") == college
