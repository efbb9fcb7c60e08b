from django.template.loader import render_to_string

from recommendations.advising.casework.caseload.handing_over import assign
from recommendations.advising.casework.caseload.listing import Filters, ordered_ids, rows_of
from recommendations.advising.casework.models import Mail
from recommendations.advising.casework.notes.actions import add_note, edit_note
from recommendations.advising.casework.queue.items import Queue
from recommendations.advising.casework.student.record import risk_of
from recommendations.records.models import Student
from tests.support.casework import publish_risks, viewer_for
from tests.support.people import appoint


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
    publish_risks({"S01": 0.9, "S02": 0.2})
    import_table("students", "student_id,outcome,outcome_term", "S01,graduated,2026.1")
    assert risk_of(Student.objects.get(pk="S01")) is None
    assert [row["risk"] for row in rows_of(["S01", "S02"])] == [None, 20]
    assert ordered_ids(ada, Filters(status="all", sort="risk"))[0] == "S02"
