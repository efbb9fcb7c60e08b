import json

from django.template.loader import render_to_string

from recommendations.advising.casework.caseload.handing_over import assign
from recommendations.advising.casework.caseload.listing import Filters, ordered_ids, rows_of
from recommendations.advising.casework.flags.actions import change_state
from recommendations.advising.casework.inputs import days_ahead
from recommendations.advising.casework.models import Flag, Mail
from recommendations.advising.casework.notes.actions import add_note, edit_note, finish_follow_up
from recommendations.advising.casework.queue.items import Queue
from recommendations.advising.casework.student.record import risk_of
from recommendations.advising.casework.student.timeline import timeline_of
from recommendations.advising.guidance.questions import ask
from recommendations.advising.people.models import Person
from recommendations.advising.privacy.files import full_file, own_file
from recommendations.records.models import Student
from tests.support.casework import publish_risks, viewer_for
from tests.support.people import appoint, launched


def test_an_advisor_appointed_without_a_name_signs_with_moodles(university):
    viewer = viewer_for(appoint("", programme="CS"))
    viewer.person.name = "Cem Kaya"
    assert add_note(viewer, "S01", "Hello", shared=True).author_name == "Cem Kaya"
    assign(viewer, ["S01"], viewer.advisor.pk)
    assert [row["advisor"] for row in rows_of(["S01", "S02"])] == [viewer.advisor.moodle_user_id, None]


def test_a_rewritten_note_is_signed_by_its_writer(ada, ben):
    note = add_note(ada, "S01", "Take C4A", shared=True)
    edit_note(ben, note.pk, note.version, "Do not take C4A", True, None)
    shown = render_to_string("casework/_shared_notes.html", {"student": note.student})
    assert "Ben Advisor" in shown
    assert "Ada Advisor" not in shown


def test_a_failed_message_follows_a_hand_over(ada, ben):
    Mail.objects.create(student_id="S01", advisor=ada.advisor, subject="Hello", state=Mail.State.FAILED)
    assert Queue(ben).student_ids() == []
    assign(ada, ["S01"], ben.advisor.pk)
    assert Queue(ben).student_ids() == ["S01"]


def test_someone_who_has_left_has_no_risk_of_leaving(ada, import_table):
    import_table("students", "student_id,outcome,outcome_term", "S01,graduated,2026.1")
    publish_risks({"S01": 0.9, "S02": 0.2})
    assert risk_of(Student.objects.get(pk="S01")) is None
    assert [row["risk"] for row in rows_of(["S01", "S02"])] == [None, 20]
    assert ordered_ids(ada, Filters(status="all", sort="risk"))[0] == "S02"


def test_the_timeline_names_the_course_the_note_and_the_person(ada, ben, import_table):
    import_table("records", "student_id,term,course_id,grade", "S01,2025.1,C4B,2", "S01,2025.2,C4B,2")
    change_state(ada, Flag.objects.get().pk, "snoozed")
    finish_follow_up(ben, add_note(ada, "S01", "Ask about the loan", follow_up_on=days_ahead(0)).pk)
    entries = {entry.title: entry for entry in timeline_of(Student.objects.get(pk="S01"))}
    assert entries["Flag snoozed · Last attempt: Course C4B"].by == "Ada Advisor"
    assert (entries["Follow-up done"].by, entries["Follow-up done"].text) == ("Ben Advisor", "Ask about the loan")


def test_a_withdrawn_note_leaves_nothing_of_its_text(ada, client):
    note = add_note(ada, "S01", "Meant for another", shared=True, follow_up_on=days_ahead(0))
    page = client.post(f"/advising/notes/{note.pk}/withdraw/", follow=True).text
    assert ("Note withdrawn" in page, "Meant for another" in page) == (True, False)
    assert "Meant for another" not in full_file(note.student)
    assert Queue(ada).student_ids() == []


def test_the_api_and_the_download_sign_as_the_page_does(ada):
    unnamed = viewer_for(appoint("", programme="CS"))
    note, student = add_note(ada, "S01", "Take C4A", shared=True), Student.objects.get(pk="S01")
    client = launched(advisor=unnamed.advisor)
    Person.objects.filter(advisor=unnamed.advisor).update(name="Cem Kaya")
    client.post(f"/advising/notes/{note.pk}/", {"text": "Take C4B", "shared": "on", "version": 1})
    assert client.get("/api/v1/students/S01/shared-notes/").json()["results"][0]["author_name"] == "Cem Kaya"
    assert json.loads(own_file(student))["tables"]["casework.note"][0]["author_name"] == "Cem Kaya"
    path = f"/api/v1/questions/{ask(student, 'Why?').pk}/answer/"
    assert client.post(path, {"text": "Because"}, content_type="application/json").json()["answered_by"] == "Cem Kaya"
    assert client.delete(f"/api/v1/notes/{note.pk}/").status_code == 204
    assert not student.notes.exists()
