from datetime import timedelta

import pytest
from django.db.models import F
from django.utils import timezone, translation

from recommendations.advising.audit.log import entries_about
from recommendations.advising.casework import tasks
from recommendations.advising.casework.caseload.handing_over import assign
from recommendations.advising.casework.flags.actions import raise_flag
from recommendations.advising.casework.flags.reasons import sentence
from recommendations.advising.casework.models import Flag, Mail, Screening, Summary, Template
from recommendations.advising.casework.notes.actions import add_note
from recommendations.advising.casework.screening import screen
from recommendations.records import changes
from recommendations.records.models import Student
from recommendations.records.moodle.models import Activity
from recommendations.runs import triggers
from tests.support.staff import member_of


def test_a_flag_lapses_when_its_data_turns_stale(university, committed):
    Activity.objects.create(
        student_id="S01", course_id="C3A", term_id="2026.1", running_total=1, synced_at=timezone.now()
    )
    with committed():
        tasks.follow_the_clock()
    assert Flag.objects.live().count() == 1
    Activity.objects.update(synced_at=F("synced_at") - timedelta(5))
    tasks.follow_the_clock()
    assert (Flag.objects.live().count(), Screening.objects.get().state) == (0, "done")


def test_a_screening_that_failed_is_tried_again_within_the_hour(university):
    Screening.objects.create(state="done")
    Screening.objects.create(state="failed")
    tasks.follow_the_clock()
    assert Screening.objects.latest("pk").state == "queued"


@pytest.mark.parametrize(("count", "advised"), [(1, {"S0"}), (changes.MOST_NAMED_STUDENTS + 1, None)])
def test_new_running_totals_lead_to_advice_and_to_no_screening(university, committed, monkeypatch, count, advised):
    screen.screen_students()
    calls = []
    monkeypatch.setattr(triggers, "after_records_changed", lambda *arguments: calls.append(arguments))
    with committed():
        changes.announce("sync", [], catalogue=False, new_totals_of=[f"S{number}" for number in range(count)])
    assert calls == [(advised, "sync")]
    assert not Screening.objects.exists()


def test_a_slow_screening_does_not_overwrite_a_newer_one(university, monkeypatch):
    read = screen._read_everyone

    def overtaken():
        monkeypatch.undo()
        found = read()
        Student.objects.filter(pk="S01").update(outcome="left")
        screen.screen_students(["S01"])
        return found

    monkeypatch.setattr(screen, "_read_everyone", overtaken)
    screen.screen_students()
    assert not Summary.objects.get(pk="S01").current


def test_a_reason_is_worded_for_its_reader():
    with translation.override("de"):
        assert "4,5" in sentence({"code": "low_total", "values": {"course": "100%", "total": 4.5, "passing": 5}})


@pytest.mark.parametrize("model", ["flag", "note", "mail", "assignment"])
def test_the_admin_shows_work_audited_and_changes_none(ada, admin_client, model):
    made = {
        "flag": lambda: raise_flag(ada, "S01", "Call").pk,
        "note": lambda: add_note(ada, "S01", "Ring").pk,
        "mail": lambda: Mail.objects.create(student_id="S01").pk,
        "assignment": lambda: assign(ada, ["S01"], ada.advisor.pk) or "S01",
    }[model]()
    url = f"/admin/casework/{model}/"
    assert admin_client.get(url, {"q": "S01"}).context["cl"].result_count == 1
    assert admin_client.get(f"{url}{made}/change/").status_code == 200
    assert entries_about("S01").filter(role="staff").count() == 2
    assert {admin_client.post(f"{url}{made}/{page}/").status_code for page in ("change", "delete")} == {403}


def test_an_advising_lead_adds_a_template_for_everyone(client):
    lead, values = member_of("advising lead"), {"name": "Welcome", "subject": "Hello", "body": "Dear {nmae}"}
    assert "cannot be filled in" in lead.post("/admin/casework/template/add/", values).text
    lead.post("/admin/casework/template/add/", values | {"body": "Dear {name}, welcome"})
    page = client.get("/advising/students/S01/mail/", {"template": Template.objects.get().pk})
    assert "Dear Student S01, welcome" in page.text
