import pytest
from django.template.loader import render_to_string
from hypothesis import given
from hypothesis import strategies as st

from recommendations.advising.casework.converters import AnyText
from recommendations.advising.casework.flags.actions import raise_flag
from recommendations.advising.casework.inputs import days_ahead
from recommendations.advising.casework.models import Flag, Note
from recommendations.advising.casework.notes.actions import add_note, edit_note
from recommendations.advising.casework.pages import student_url
from recommendations.advising.casework.queue.items import Queue
from recommendations.advising.guidance.advice import advice_for
from recommendations.advising.guidance.questions import ask
from recommendations.advising.plans import editing, services
from recommendations.records.models import Record, RunningTotal, Student
from tests.support.casework import publish_risks
from tests.support.college import plan_with
from tests.support.people import appoint, launched
from tests.support.runs import publish


@pytest.fixture
def student(university):
    return Student.objects.get(pk="S01")


@given(st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"), min_size=1))
def test_any_id_is_one_plain_segment(text):
    segment = AnyText().to_url(text)
    assert AnyText().to_python(segment) == text
    assert not set(segment) & set("/%?# \n")
    assert not segment.startswith(".")


@pytest.mark.parametrize("student_id", ["2024/7", "a b", "..", "x/note", "50%~2F"])
def test_odd_ids_have_pages(client, student_id):
    Student.objects.create(pk=student_id, programme="CS")
    assert client.get(student_url(student_id)).context["student"].pk == student_id


def test_pages_work_before_the_first_import(db):
    Student.objects.create(pk="S1", programme="CS")
    client = launched(advisor=appoint(programme="CS"))
    for path in ("", "students/", "students/S1/", "students/S1/courses/", "students/S1/mail/", "programme/"):
        assert client.get(f"/advising/{path}").status_code == 200


def test_the_page_shows_transcript_cohort_and_risk_as_a_scenario(client):
    publish_risks({"S01": 0.3}, "2026.1")
    publish_risks({"S01": 0.6})
    page = client.get(student_url("S01"))
    assert [term for term, _ in page.context["transcript"]] == ["2025.1", "2025.2", "2026.1"]
    assert [point.percent for point in page.context["risk"].points] == [30, 60]
    for text in ("Of the 12 students who entered", "A scenario, not a promise", "would be 30%", "Too few students"):
        assert text in page.text


def test_the_page_shows_the_latest_running_totals_from_files(client):
    record = Record.objects.filter(student="S01").latest("term")
    Record.objects.filter(pk=record.pk).update(status="in_progress", grade="")
    for day, grade in (("2026-03-01", "7.25"), ("2026-04-01", "3.75")):
        RunningTotal.objects.create(
            student_id="S01", term=record.term, course=record.course, as_of=day, grade=grade, hidden=True
        )
    page = client.get(student_url("S01")).text
    assert ("3.75" in page, "hidden from the student" in page, "7.25" in page) == (True, True, False)


def test_a_small_cohort_is_not_compared_with(university):
    assert "too small" in launched(advisor=appoint(programme="Art")).get(student_url("ART1")).text


def test_students_see_only_shared_notes(ada, student):
    add_note(ada, "S01", "Private")
    note = add_note(ada, "S01", "<b>Shared</b>", shared=True)
    shown = render_to_string("casework/_shared_notes.html", {"student": student})
    assert ("&lt;b&gt;Shared" in shown, "Private" in shown) == (True, False)
    edit_note(ada, note.pk, 1, note.text, False, None)
    assert not render_to_string("casework/_shared_notes.html", {"student": student}).strip()


def test_two_advisors_editing_a_note_lose_nothing(ben, client):
    note = add_note(ben, "S01", "First")
    edit_note(ben, note.pk, 1, "Ben's", False, None)
    refused = client.post(f"/advising/notes/{note.pk}/", {"text": "Mine", "version": 1})
    assert (refused.status_code, "Mine" in refused.text, "Ben&#x27;s" in refused.text) == (409, True, True)
    client.post(f"/advising/notes/{note.pk}/", refused.context["form"].data)
    assert [version.text for version in note.versions.all()] == ["First", "Ben's", "Mine"]


def test_a_refused_flag_form_keeps_its_note(ada, client):
    flag = raise_flag(ada, "S01", "Call")
    refused = client.post(f"/advising/flags/{flag.pk}/", {"state": "contacted", "note": "Long story", "version": 0})
    assert (refused.status_code, "Long story" in refused.text) == (409, True)
    client.post(f"/advising/flags/{flag.pk}/", refused.context["form"].data)
    assert (Flag.objects.get().state, Note.objects.get().text) == ("contacted", "Long story")


def test_a_follow_up_waits_from_its_day_until_it_is_done(ada, client):
    add_note(ada, "S02", "Later", follow_up_on=days_ahead(1))
    note = add_note(ada, "S01", "Now", follow_up_on=days_ahead(0))
    assert Queue(ada).student_ids() == ["S01"]
    client.post(f"/advising/notes/{note.pk}/followed-up/")
    assert Queue(ada).student_ids() == []


def test_decisions_take_effect_at_once_and_stay_in_the_timeline(client, student):
    publish(method="popular", risk=False)
    url = "/advising/students/S01/courses/"
    assert "C4B" in advice_for(student).course_ids
    client.post(url, {"action": "excluded", "course": "c4b", "reason": "Too much at once"})
    client.post(url, {"action": "recommended", "course": "FREE", "reason": "You will like it"})
    assert {"C4B", "FREE"} & set(advice_for(student).course_ids) == {"FREE"}
    assert "no course with the code" in client.post(url, {"action": "met", "course": "X", "reason": "r"}).text
    client.post(url, {"action": "prerequisites", "course": "C4A", "reason": "Knows it"})
    client.post(f"{url}withdraw/", {"course": "C4B"})
    client.post(f"{url}withdraw/", {"waiver_id": student.waivers.get().pk})
    assert ("C4B" in advice_for(student).course_ids, student.waivers.count()) == (True, 0)
    assert "Too much at once" in client.get(student_url("S01")).text


def test_a_question_is_answered_once_and_a_second_answer_is_kept(ada, client, student):
    url = f"/advising/questions/{ask(student, 'Why?').pk}/"
    assert Queue(ada).counts["questions"] == 1
    client.post(url, {"text": "Because"})
    assert Queue(ada).counts["questions"] == 0
    assert "Another view" in client.post(url, {"text": "Another view"}).text


def test_a_plan_is_reviewed_as_it_was_seen(ada, client, student):
    plan = plan_with(student, "2026.2", ["C4A"])
    url = f"/advising/plans/{plan.pk}/"
    assert client.get(url).status_code == 404
    services.send(plan)
    assert url in client.get("/advising/").text
    seen = client.get(url).context["form"]["version"].value()
    editing.place(plan, "C4B", "2026.2")
    refused = client.post(url, {"approved": "yes", "version": seen})
    assert not plan.reviews.exists()
    client.post(url, refused.context["form"].data)
    assert plan.reviews.get().approved
    editing.remove(plan, "C4B")
    assert "Edited since approval" in client.get(student_url("S01")).text


def test_the_advisor_is_told_when_a_recommendation_cannot_take_effect(client, student):
    publish(method="popular", risk=False)
    for course, message in [("c1a", "cannot join the student"), ("free", "advice is updated")]:
        values = {"action": "recommended", "course": course, "reason": "Good for you"}
        assert message in client.post("/advising/students/S01/courses/", values, follow=True).text


def test_no_message_is_invited_for_a_student_without_an_address(client, student):
    assert "<textarea" in client.get("/advising/students/S01/mail/").text
    Student.objects.update(email="")
    assert "<textarea" not in client.get("/advising/students/S01/mail/").text
