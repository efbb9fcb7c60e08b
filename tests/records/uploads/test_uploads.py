import re
from datetime import timedelta

import pytest
from django.contrib.auth.models import Permission, User
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from recommendations.advising.audit import log
from recommendations.jobs import running
from recommendations.records.files import blanks, limits
from recommendations.records.models import Course, Institution, Mapping, Offering, Record
from recommendations.records.uploads import flow, tasks
from recommendations.records.uploads.models import Piece, Upload
from tests.support.browser import assert_accessible
from tests.support.folders import CLEAN, SCALE, as_zip, load, write
from tests.support.staff import signed_in

pytestmark = pytest.mark.django_db
ADD = "/admin/uploads/upload/add/"


def worked():
    """The newest upload, once a worker has done what is queued."""
    running.execute(Upload.objects.latest("pk"))
    return Upload.objects.latest("pk")


def send(client, files):
    content = {name: data.encode() if isinstance(data, str) else data for name, data in files.items()}
    return client.post(ADD, {"files": [SimpleUploadedFile(*item) for item in content.items()]})


def take(client, step, **data):
    client.post(f"/admin/uploads/upload/{Upload.objects.latest('pk').pk}/change/", {"step": step, **data})
    return worked()


def page(client):
    return client.get(f"/admin/uploads/upload/{Upload.objects.latest('pk').pk}/change/")


def test_preview_then_import_and_the_file_is_gone(admin_client):
    send(admin_client, {"all.zip": as_zip(CLEAN)})
    assert page(admin_client)["Refresh"]
    assert worked().is_ready
    assert ("Ada" in page(admin_client).text, Record.objects.count()) == (True, 0)
    upload = take(admin_client, "import")
    assert (upload.is_imported, Record.objects.count(), Piece.objects.count()) == (True, 5, 0)
    assert "Ada" not in str(upload.found)
    assert take(admin_client, "import").finished_at == upload.finished_at


def test_a_large_file_is_kept_in_pieces(admin_client, settings, monkeypatch):
    settings.FILE_UPLOAD_MAX_MEMORY_SIZE = 0
    monkeypatch.setattr(flow, "PIECE_BYTES", 50)
    send(admin_client, CLEAN)
    assert Piece.objects.count() > len(CLEAN)
    assert worked().is_ready


def test_problems_keep_an_upload_from_being_imported(admin_client):
    send(admin_client, CLEAN | {"records.csv": CLEAN["records.csv"].replace("7.5", "<b>")})
    assert worked().problems == 1
    assert "&lt;b&gt;" in page(admin_client).text
    assert not take(admin_client, "import").is_imported
    assert (take(admin_client, "discard").found, Piece.objects.count()) == (None, 0)


def test_a_file_that_cannot_be_opened_fails_with_its_cause(admin_client):
    send(admin_client, {"all.zip": "text"})
    worked()
    assert "all.zip is not a zip file" in page(admin_client).text


def test_what_is_refused_at_once(admin_client, monkeypatch):
    assert "Choose a zip" in send(admin_client, {}).text
    monkeypatch.setattr(limits, "MAX_BYTES", 10)
    assert "over the limit" in send(admin_client, CLEAN).text
    assert not Upload.objects.exists()


def test_removal_is_chosen_and_counted_before_it_happens(admin_client):
    load()
    send(admin_client, {"offerings.csv": "term,course_id\n2024.2,MAT1"})
    worked()
    assert "not in the files (1)" in page(admin_client).text
    take(admin_client, "import", remove_missing="on")
    assert ("Import and remove 1 row" in page(admin_client).text, Offering.objects.count()) == (True, 2)
    take(admin_client, "import", remove_missing="on")
    assert Offering.objects.count() == 1


def test_an_import_is_checked_again_against_what_is_stored_by_then(admin_client):
    load()
    send(admin_client, {"records.csv": "student_id,term,course_id,grade\nS3,2024.1,MAT1,9"})
    worked()
    Institution.objects.update(best=8)
    upload = take(admin_client, "import")
    assert (upload.is_open, upload.problems, Record.objects.count()) == (True, 1, 5)


def test_a_gradebook_export_asks_for_what_it_lacks(admin_client):
    load()
    send(admin_client, {"Grades.csv": '"ID number","Course total (Real)"\nS3,30.00'})
    worked()
    assert "students can edit their own ID number" in page(admin_client).text
    choices = {"course": "MAT1", "term": "2024.1", "maximum": "40", "id_number_locked": "on", "totals": "complete"}
    take(admin_client, "preview", **choices)
    take(admin_client, "import", **choices)
    assert Record.objects.get(source="moodle").grade == "7.5"


def test_discarding_stops_an_import_that_is_under_way(admin_client):
    send(admin_client, CLEAN)
    flow.confirm(worked())
    flow.discard_all()
    assert (worked().is_open, Course.objects.count(), Piece.objects.count()) == (False, 0, 0)


def test_forgotten_uploads_are_discarded(admin_client):
    for age in (8, 6):
        send(admin_client, CLEAN)
        Upload.objects.filter(pk=worked().pk).update(created_at=timezone.now() - timedelta(age))
    tasks.discard_forgotten()
    assert [upload.is_open for upload in Upload.objects.order_by("pk")] == [False, True]


def test_only_those_who_may_upload_can_act(admin_client):
    send(admin_client, CLEAN)
    worked()
    other = signed_in(user := User.objects.create_user("other", is_staff=True))
    assert (page(other).status_code, send(other, CLEAN).status_code) == (403, 403)
    user.user_permissions.add(Permission.objects.get(codename="view_upload"))
    assert page(other).status_code == 200
    assert take(other, "import").is_ready


def test_templates(admin_client):
    assert all(f'/templates/{name}"' in admin_client.get(ADD).text for name in blanks.NAMES)
    download = admin_client.get("/admin/uploads/upload/templates/records.csv")
    assert download.getvalue() == b"student_id,term,course_id,grade,status,attempt,credits,sections\n"
    assert admin_client.get("/admin/uploads/upload/templates/other.csv").status_code == 404


def test_a_registrar_maps_their_own_export_in_the_browser(admin_page, tmp_path):
    load({"institution.toml": SCALE})
    own = "Prüfungsamt, Übersicht\nMatrikel;Halbjahr;Modul;Note\n007;2024.1;MAT1;7,5\n007;2024.1;MAT2;NE\n"
    admin_page.goto(ADD)
    assert_accessible(admin_page, "upload")
    admin_page.get_by_label("Files").set_input_files(write(tmp_path, {"Noten.csv": own.encode("cp1252")}) / "Noten.csv")
    admin_page.get_by_role("button", name="Upload and preview").click()
    for heading, column in {
        "Matrikel": "student_id",
        "Halbjahr": "term",
        "Modul": "course_id",
        "Note": "grade",
    }.items():
        admin_page.get_by_label(f"Column “{heading}”").select_option(column)
    assert_accessible(admin_page, "upload-columns")
    admin_page.get_by_role("button", name="Check again").click()
    admin_page.get_by_label("“NE” in Note means").select_option("absent")
    assert_accessible(admin_page, "upload-marks")
    admin_page.get_by_role("button", name="Check again").click()
    admin_page.get_by_role("button", name="Import").click()
    admin_page.get_by_text("Imported", exact=True).wait_for()
    assert list(Record.objects.order_by("course").values_list("student", "grade", "status")) == [
        ("007", "7.5", "passed"),
        ("007", "NE", "absent"),
    ]
    assert Mapping.objects.count() == 5


def test_a_real_worker_previews_and_imports(installation, tmp_path):
    installation.start("worker")
    code = f"""
from django.core.files import File
from recommendations.jobs.running import wait
from recommendations.records.uploads import flow
upload = flow.start([File(open({str(write(tmp_path, {"all.zip": as_zip(CLEAN)}) / "all.zip")!r}, "rb"))], "registrar")
wait(upload, str)
flow.confirm(upload)
wait(upload, str)
print(upload.is_imported, upload.pieces.count(), Record.objects.count())
"""
    assert installation.shell(code) == "True 0 5"


def test_a_missing_scale_is_asked_for_once(admin_client):
    send(admin_client, {"records.csv": CLEAN["records.csv"]})
    worked()
    assert page(admin_client).text.lower().count("add the institution") == 1


def answers(shown, **meanings):
    """What a browser would send from the page that is `shown`, with a meaning or a value for each of these marks."""
    form = shown.context["form"]
    data = {name: meanings.get(entry.theirs) for name, entry in form.questions.items()}
    data = {name: meaning for name, meaning in data.items() if isinstance(meaning, str)}
    data |= {name: meanings[letter] for name, letter in form.letters.items() if isinstance(meanings.get(letter), float)}
    return data | {"version": re.search(r'name="version" value="(\w+)"', shown.text)[1]}


def send_marks(client, *marks):
    load({"institution.toml": SCALE})
    rows = "".join(f"S1,2024.1,C{number},{mark}\n" for number, mark in enumerate(marks))
    send(client, {"records.csv": f"student_id,term,course_id,grade\n{rows}"})
    worked()


def test_answers_from_a_second_tab_never_reach_another_question(admin_client):
    send_marks(admin_client, "AN", "BE", "NB")
    first, second = page(admin_client), page(admin_client)
    take(admin_client, "preview", **answers(first, AN="transfer"))
    take(admin_client, "preview", **answers(second, BE="passed", NB="failed"))
    assert list(Mapping.objects.values_list("theirs", "ours")) == [("AN", "transfer")]
    take(admin_client, "preview", **answers(page(admin_client), BE="passed", NB="failed"))
    assert dict(Mapping.objects.values_list("theirs", "ours")) == {"AN": "transfer", "BE": "passed", "NB": "failed"}


def test_letter_grades_are_given_values_in_the_preview(admin_client):
    send_marks(admin_client, "A", "B+", "F", "W")
    values = {"A": 10.0, "B+": 8.5, "F": 0.0}
    assert take(admin_client, "preview", **answers(page(admin_client), **values, W="withdrawn")).is_ready
    assert take(admin_client, "import", **answers(page(admin_client), **values)).is_imported
    statuses = {"A": "passed", "B+": "passed", "F": "failed", "W": "withdrawn"}
    assert (Institution.objects.get().letters, dict(Record.objects.values_list("grade", "status"))) == (
        values,
        statuses,
    )


def test_a_preview_is_in_the_audit_log_of_the_students_whom_it_shows(admin_client):
    send(admin_client, CLEAN)
    worked()
    page(admin_client)
    assert {entry for entry in ("007", "S2", "S3", "S4") if log.entries_about(entry).exists()} == {"007", "S2", "S3"}
