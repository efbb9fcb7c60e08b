import csv
import io
import json

import pytest
from django.contrib.auth.models import User
from playwright.sync_api import expect

from recommendations.advising.audit.log import entries_about
from recommendations.advising.casework.inputs import Conflict
from recommendations.advising.casework.models import ProgrammeFigures
from recommendations.advising.casework.screening.screen import screen_students
from recommendations.advising.clearance import lists, signing
from recommendations.advising.clearance.models import SignOff
from recommendations.advising.clearance.tasks import report_broken_sign_offs
from recommendations.advising.degrees import rule_editing
from recommendations.advising.degrees.rule_editing import RuleRow
from recommendations.advising.privacy import erasure, files
from recommendations.engine.errors import InputError
from recommendations.records.models import Student
from tests.support.browser import assert_accessible
from tests.support.degrees import committed, set_result
from tests.support.staff import member_of

LISTS = "/admin/clearance/signoff/"


def listed(which):
    return {row.student_id: row.lacking for row in lists.rows_of(lists.summaries_in(which))}


def clearance(student_id):
    return signing.clearance_of(Student.objects.get(pk=student_id))


def sign(student_id, signer=None, comment=""):
    student = Student.objects.get(pk=student_id)
    return signing.sign_off(student, clearance(student_id).audit.version, comment, "registrar", signer)


def record_graduation(student_id):
    Student.objects.filter(pk=student_id).update(outcome="graduated", outcome_term="Fall 2025")
    screen_students()


def test_the_lists_say_who_will_complete_who_is_short_of_what_and_who_is_unrecorded():
    assert (listed("if_passed"), listed("unrecorded")) == ({"finishing": []}, {"done": []})
    assert listed("short") == {
        "midway": ["Intelligence: AI2", "Placement: the approval"],
        "short": ["Intelligence: AI2"],
        "unplaced": ["Placement: the approval"],
    }
    record_graduation("done")
    assert not listed("unrecorded")


def test_only_a_student_who_will_complete_is_signed_off_and_only_once():
    with pytest.raises(InputError, match="would not complete"):
        sign("short")
    sign("finishing")
    with pytest.raises(Conflict, match="already"):
        sign("finishing")
    assert SignOff.objects.get().student_id == "finishing"


def test_an_audit_that_changed_after_it_was_read_is_not_signed():
    seen = clearance("done").audit.version
    set_result("done", "CS1", 6)
    with pytest.raises(Conflict, match="changed since you read it"):
        signing.sign_off(Student.objects.get(pk="done"), seen, "", "registrar")


def test_a_sign_off_holds_through_a_pass_and_can_then_be_made_final():
    first = sign("finishing")
    set_result("finishing", "AI2", 7)
    assert (clearance("finishing").holds, listed("broken")) == (True, {})
    assert sign("finishing").completion == "complete"
    first.refresh_from_db()
    assert first.withdrawn_at
    assert first.audit["completion"] == "if_passed"
    assert first.audit["results"][-1] == {"term": "Spring 2026", "course": "AI2", "grade": "", "status": "in_progress"}


def test_the_signer_is_told_once_each_time_that_a_sign_off_stops_holding(settings, mailoutbox):
    def report():
        with committed():
            report_broken_sign_offs()
        return len(mailoutbox)

    settings.EMAIL_HOST = "localhost"
    client = member_of("registrar")
    User.objects.update(email="registrar@example.edu")
    sign("finishing", User.objects.get())
    copy = SignOff.objects.get().audit
    assert (report(), "No longer holding" in client.get("/admin/").text) == (0, False)
    set_result("finishing", "AI2", 2)
    assert (listed("broken"), clearance("finishing").holds) == ({"finishing": ["Intelligence: AI2"]}, False)
    assert f"{LISTS}?list=broken" in client.get("/admin/").text
    assert (report(), report(), mailoutbox[0].to) == (1, 1, ["registrar@example.edu"])
    assert "finishing" not in mailoutbox[0].body.lower()
    set_result("finishing", "AI2", 6)
    assert (report(), listed("broken")) == (1, {})
    set_result("finishing", "AI2", 3)
    assert (report(), SignOff.objects.get().audit) == (2, copy)


def test_a_grade_corrected_after_graduation_breaks_a_sign_off():
    sign("done")
    record_graduation("done")
    assert not listed("broken")
    set_result("done", "AI2", 1)
    assert list(listed("broken")) == ["done"]


def test_a_new_rule_breaks_a_sign_off_until_it_is_withdrawn():
    sign("done")
    stored = rule_editing.stored_rule_set("CS", "")
    with committed():
        rule_editing.save(stored._replace(rows=(*stored.rows, RuleRow("Algebra", "MAT2"))), stored.version)
    assert listed("broken") == {"done": ["Algebra: MAT2"]}
    member_of("registrar").post(f"{LISTS}student/?student=done", {"withdraw": "yes"})
    assert (listed("broken"), listed("signed"), SignOff.objects.get().withdrawn_by) == ({}, {}, "registrar")


def test_clearance_is_the_registrar_s_and_each_look_is_logged():
    pages = [LISTS, f"{LISTS}?export=csv", f"{LISTS}student/?student=finishing"]
    for role in ("advising lead", "operator"):
        client = member_of(role)
        assert {send(page).status_code for page in pages for send in (client.get, client.post)} == {403}
    client = member_of("registrar")
    assert [client.get(page).status_code for page in pages] == [200] * 3
    assert [entry.action.removeprefix("admin: clearance ") for entry in entries_about("finishing")] == [
        "page",
        "export (csv)",
        "list",
    ]
    assert not entries_about("short").exists()


def test_the_export_follows_the_filters_and_keeps_text_as_text():
    Student.objects.filter(pk="short").update(name="=SUM(1)")
    response = member_of("registrar").get(LISTS, {"list": "short", "q": "sum", "programme": "CS", "export": "csv"})
    _head, row = csv.reader(io.StringIO(response.content.decode("utf-8-sig")))
    assert (row[:2], row[5]) == (["short", "'=SUM(1)"], "Intelligence: AI2")


def test_a_list_is_narrowed_only_to_programmes_that_have_students():
    ProgrammeFigures.objects.create(programme="A minor")
    assert member_of("registrar").get(LISTS).context["programmes"] == ["CS"]


def test_the_registrars_searches_ignore_accents():
    Student.objects.filter(pk="finishing").update(name="Inés Álvarez")
    client, query = member_of("registrar"), {"q": "alvarez ines"}
    assert [row.student_id for row in client.get(LISTS, query).context["rows"]] == ["finishing"]
    students = client.get("/admin/records/student/", query).context["cl"].result_list
    assert [student.pk for student in students] == ["finishing"]


def test_awkward_queries_break_nothing():
    client = member_of("registrar")
    for query in ({"list": "x"}, {"q": "\0"}, {"page": "-1"}, {"export": "pdf"}):
        assert [row.student_id for row in client.get(LISTS, query).context["rows"]] == ["finishing"]
    for query in ({}, {"student": "\0"}, {"student": "nobody"}):
        assert client.get(f"{LISTS}student/", query).status_code == 404


def test_a_sign_off_is_in_the_full_file_and_goes_with_an_erasure():
    sign("done", comment="Seen by the board")
    sign("finishing", comment="Same thesis as Synthetic Done")
    tables = json.loads(files.full_file(Student.objects.get(pk="done")))["tables"]
    assert tables["clearance.signoff"][0]["comment"] == "Seen by the board"
    erasure.erase(["done"], by="test")
    assert "Synthetic Done" not in SignOff.objects.get().comment
    assert clearance("finishing").is_signed_as_it_is


def test_from_the_list_to_a_sign_off_in_a_browser(admin_page):
    page = admin_page
    page.goto("/admin/")
    page.get_by_role("link", name="Graduation clearance").click()
    page.get_by_role("link", name="One or two items short").click()
    expect(page.get_by_role("row", name="unplaced")).to_contain_text("Placement: the approval")
    assert_accessible(page, "clearance-short")
    page.get_by_role("link", name="Will complete this term").click()
    page.get_by_role("link", name="finishing").click()
    expect(page.get_by_text("Complete if the courses in progress are passed.")).to_be_visible()
    assert_accessible(page, "clearance-student")
    page.get_by_label("Comment").fill("Board of 4 May")
    page.get_by_role("button", name="Sign off").click()
    expect(page.get_by_role("row", name="finishing")).to_contain_text("Signed 20")

    set_result("finishing", "AI2", 2)
    page.goto("/admin/")
    page.get_by_role("link", name="Clearance", exact=True).click()
    page.get_by_role("link", name="finishing").click()
    expect(page.get_by_text("no longer holds")).to_be_visible()
    page.get_by_text("The audit as it was signed").click()
    expect(page.locator("details", has_text="The audit as it was signed")).to_contain_text("AI2 (in progress)")
    assert_accessible(page, "clearance-broken")
