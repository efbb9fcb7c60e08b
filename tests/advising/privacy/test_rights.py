import json
from datetime import date, timedelta

from django.utils import timezone
from playwright.sync_api import expect

from recommendations.advising.casework.models import Note
from recommendations.advising.privacy import files, retention, rights
from recommendations.advising.privacy.models import FileRequest
from recommendations.records.models import RunningTotal, Student
from recommendations.runs import published, stored_advice
from tests.support.browser import assert_accessible
from tests.support.people import launched
from tests.support.runs import publish


def test_the_download_has_the_students_own_data_and_no_risk(student):
    response = launched(student.pk).get("/my-data/download/")
    file = response.json()
    assert len(file["tables"]["records.record"]) == student.records.count() > 0
    assert [note["text"] for note in file["tables"]["casework.note"]] == ["See you on Monday"]
    planned = {row["course_id"] for row in file["tables"]["plans.plannedcourse"]}
    assert {card["course"]["course_id"] for card in file["advice"]["chosen"]} <= planned != set()
    for hidden in ("Trouble at home", "Seems tired", '"risk"', "flag", "pass_probability"):
        assert hidden not in response.text


def test_the_full_file_needs_a_release_and_is_frozen_then(student, admin_client):
    client = launched(student.pk)
    for _ in range(2):
        client.post("/my-data/request/")
    assert client.get("/my-data/full/").status_code == 404

    action = {"action": "release", "_selected_action": [FileRequest.objects.get().pk]}
    admin_client.post("/admin/privacy/filerequest/", action)
    Note.objects.create(student=student, text="Written later")
    response = client.get("/my-data/full/")
    tables = response.json()["tables"]
    assert tables["runs.studentrisk"][0]["risk"] == student.risks.get().risk
    assert {note["text"] for note in tables["casework.note"]} == {"See you on Monday", "Trouble at home"}
    assert "Seems tired" in response.text
    assert "form_secret" not in response.text
    assert launched(Student.objects.exclude(pk=student.pk).first().pk).get("/my-data/full/").status_code == 404

    FileRequest.objects.update(released_at=timezone.now() - timedelta(days=31))
    assert client.get("/my-data/full/").status_code == 404
    retention.enforce()
    assert FileRequest.objects.get().content == ""


def test_opting_out_removes_the_risk_and_leaves_training_but_keeps_the_advice(student):
    trained_on = published.card_of(published.current_run())["data"]["students"]
    launched(student.pk).post("/my-data/choices/", {"no_estimates": "on", "no_training": "on"})
    assert (student.risks.count(), student.risk_points.count()) == (0, 0)
    run = publish()
    assert not student.risks.exists()
    assert stored_advice.advice_of(student.pk).rows
    assert run.card["data"]["students"] == trained_on - 1


def test_the_page_in_a_browser(transactional_db, student, page_as):
    page = page_as(student.pk)
    page.goto("/my-data/")
    page.get_by_label("Do not use my records").check()
    page.get_by_role("button", name="Save my choices").click()
    page.get_by_role("button", name="Ask for my full file").click()
    expect(page.get_by_text("Staff have not released it yet")).to_be_visible()
    expect(page.get_by_label("Do not use my records")).to_be_checked()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download my data").click()
    assert student.pk in download.value.path().read_text()
    assert_accessible(page, "your-data")


def test_opting_out_deletes_the_flag_that_quotes_the_risk_and_keeps_its_notes(student):
    reason = {"code": "risk", "values": {"percent": 61, "reasons": []}}
    flag = student.flags.update_or_create(kind="risk", defaults={"reason": reason})[0]
    student.notes.update(flag=flag)
    rights.set_opt_outs(student, no_risk=True, no_training=False)
    assert (student.flags.filter(kind="risk").count(), student.flags.filter(kind="manual").count()) == (0, 1)
    assert student.notes.count() == 2


def test_the_full_file_has_all_that_the_own_file_has(student):
    student.plans.get().reviews.create(student=student, approved=True, content={"format": 1})
    own, full = (json.loads(make(student))["tables"] for make in (files.own_file, files.full_file))
    assert full["plans.review"] == own["plans.review"] != []


def test_hidden_totals_leave_no_trace_in_the_students_own_download(student):
    def download():
        content = launched(student.pk).get("/my-data/download/").json()
        return content["advice"], content["tables"]

    def store_totals(hidden_grades):
        RunningTotal.objects.all().delete()
        for day, grade in enumerate([*hidden_grades, "6.5"], 1):
            values = {"as_of": date(2020, 1, 31 if grade == "6.5" else day), "grade": grade, "hidden": grade != "6.5"}
            RunningTotal.objects.create(student=student, term=record.term, course=record.course, **values)

    record = student.records.filter(status="in_progress").first() or student.records.exclude(term=None).first()
    store_totals([])
    before = download()
    store_totals(["1.5", "9"])
    assert download() == before
    assert [row["grade"] for row in before[1]["records.runningtotal"]] == ["6.5"]
