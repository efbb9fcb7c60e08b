from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from recommendations.advising.audit.log import actor_names, entries_about
from recommendations.advising.casework.inputs import days_ahead
from recommendations.advising.casework.models import Mail
from recommendations.records.moodle.models import Activity
from tests.support.casework import CS, publish_risks
from tests.support.people import appoint


def test_a_flag_from_the_queue_to_its_end(ada):
    publish_risks({"S02": 0.87})
    manual = ada.post("students/S01/flags/", 201, reason="Missed two meetings")
    assert {row["student_id"]: row["items"][0]["id"] for row in ada.rows("queue/")}["S01"] == manual["id"]
    assert [row["student_id"] for row in ada.rows("flags/?kind=risk") + ada.rows("flags/?student_id=S01")] == [
        "S02",
        "S01",
    ]
    path = f"flags/{manual['id']}/state/"
    ada.post(path, 400, state="resolved", version=1)
    closed = ada.post(path, state="resolved", outcome="supported", note="We talked", version=1)
    assert [event["action"] for event in closed["events"]] == ["raised", "resolved"]
    ada.post(path, 409, state="dismissed", version=1)
    assert [len(ada.rows(path)) for path in ("queue/", "flags/", "flags/?past=1", "flags/?state=resolved")] == [
        1,
        1,
        2,
        1,
    ]


def test_the_case(ada):
    publish_risks({"S01": 0.87})
    Activity.objects.create(student_id="S01", course_id="C3A", term_id="2026.1", synced_at=timezone.now())
    case = ada.get("students/S01/case/")
    assert (case["risk"]["percent"], case["standing"]["cohort"], case["cohort_credits"]["students"]) == (
        87,
        "2025.1",
        12,
    )
    assert [(row["course_id"], row["term"]) for row in case["activity"]] == [("C3A", "2026.1")]
    assert [row["programme"] for row in ada.rows("programmes/")] == ["CS"]
    assert ada.get("programmes/CS/")["retention"][0]["students"] == 12
    ada.get("programmes/Art/", 404)


def test_notes_and_questions(ada, person):
    student = person("S01")
    note = ada.post("students/S01/notes/", 201, text="Private", follow_up_on=days_ahead(0))
    assert student.rows("students/S01/shared-notes/") == []
    path, edit = f"notes/{note['id']}/", {"shared": True, "follow_up_on": note["follow_up_on"], "version": 1}
    assert [version["text"] for version in ada.put(path, text="Well done", **edit)["versions"]] == [
        "Private",
        "Well done",
    ]
    ada.put(path, 409, text="Too late", **edit)
    assert ada.post(path + "followed-up/")["followed_up_at"]
    assert [set(row) for row in student.rows("students/S01/shared-notes/")] == [{"text", "author_name", "created_at"}]

    assert [row["name"] for row in student.rows("students/S01/advisors/")] == ["Ada Advisor"]
    question = student.post("students/S01/questions/", 201, text="Is it hard?", course_id="C4A")
    ada.post(f"questions/{question['id']}/answer/", text="No")
    assert student.rows("students/S01/questions/")[0]["answer"] == "No"
    assert ada.rows("students/S01/timeline/")[0]["title"] == "Question answered"


def test_decisions_reach_the_student(ada, person):
    student, path = person("S01"), "students/S01/decisions/"
    publish_risks({})
    ada.post(path, 201, action="excluded", course_id="FREE", reason="Not now")
    ada.post(path, 201, action="substitute", course_id="FREE", replaces="C4B", reason="Agreed")
    waiver, exclusion = student.get("students/S01/advice/")["staff"]
    assert (exclusion["reason"], waiver["by"]) == ("Not now", "Ada Advisor")
    for query, status in (
        ("", 400),
        (f"waiver_id={waiver['waiver_id']}", 204),
        ("course_id=FREE", 204),
        ("course_id=FREE", 404),
    ):
        ada.delete(f"{path}?{query}", status)
    assert (student.get("students/S01/advice/")["staff"], len(ada.rows(path))) == ([], 4)


def test_caseload_views_and_export(ada):
    publish_risks({"S05": 0.87, "S06": 0.2})
    rows = ada.rows("caseload/?sort=risk")
    assert [(row["student_id"], row["risk_percent"], len(row["flags"])) for row in rows[:2]] == [
        ("S05", 87, 1),
        ("S06", 20, 0),
    ]
    assert rows[0]["credits_earned"] == ada.get("students/S05/")["credits_earned"] == 24
    groups = ada.get("caseload/groups/")
    assert (groups["programmes"], "2025.1" in groups["cohorts"]) == (["CS"], True)
    export = ada.client.get("/api/v1/caseload/export/csv/?flag=any", headers={"Accept": "text/csv"})
    assert export.text == ada.client.get("/advising/export/csv/?flag=any").text
    assert [line[:3] for line in export.text.splitlines()[1:]] == ["S05"]
    view = ada.post("saved-views/", 201, name="Flagged", flag="any")
    assert ada.rows("saved-views/") == [{"id": view["id"], "name": "Flagged", "filters": {"flag": "any"}}]
    ada.delete(f"saved-views/{view['id']}/")
    assert ada.rows("saved-views/") == []


def test_a_token_hands_over_and_exports_under_its_own_name(viewer, script, person):
    cleo, token = appoint("Cleo", programme="Art"), script(advisor=viewer.advisor, acts_as_advisor=True)
    assert {"id": cleo.pk, "name": "Cleo"} in token.rows("colleagues/")
    token.post("hand-overs/", 404, student_ids=["S01", "ART1"], advisor_id=cleo.pk)
    assert token.post("hand-overs/", student_ids=["S01"], advisor_id=cleo.pk) == {"students": 1, "lent": 1}
    assert token.send("get", "caseload/export/xlsx/").status_code == 200
    assert list(actor_names(entries_about("S01")).values()) == ["Script 1"] * 2
    assert person(advisor=cleo).get("students/S01/case/")["assigned_to"]["name"] == "Cleo"


def test_mail(ada, settings):
    ada.post("students/S01/mail/", 400, subject="Hello", body="There")
    settings.EMAIL_HOST = "localhost"
    assert ada.put("mail-settings/", address="ada@example.edu", digest=True) == ada.get("mail-settings/")
    assert "{nme}" in ada.post("mail-templates/", 400, name="Mine", subject="Hi", body="{nme}")["detail"]
    key = ada.post("mail-templates/", 201, name="Mine", subject="Hi", body="Hi")["key"]
    ada.put(f"mail-templates/{key}/", name="Mine", subject="Hi", body="Dear {name}")
    draft = ada.get(f"students/S01/mail-draft/?key={key}")
    assert (draft.pop("obstacle"), draft["body"]) == ("", "Dear Student S01")
    ada.delete(f"mail-templates/{key}/")
    assert {row["own"] for row in ada.rows("mail-templates/")} == {False}
    message = ada.post("students/S01/mail/", 202, **draft)
    assert (message["to"], ada.rows("students/S01/mail/")) == ("s01@example.edu", [message])
    for step, state in (("again", "queued"), ("give-up", "cancelled")):
        Mail.objects.update(state="failed")
        assert ada.post(f"mail/{message['id']}/{step}/")["state"] == ada.get(f"mail/{message['id']}/")["state"] == state


def test_more_rows_take_no_more_queries(ada, person):
    publish_risks(dict.fromkeys(CS, 0.9))
    student = person("S01")
    for number in range(3):
        ada.post("students/S01/notes/", 201, text=f"Note {number}")
        ada.post(f"flags/{ada.rows('flags/')[number]['id']}/state/", state="open", version=1)
        student.post("students/S01/plans/", 201)
        student.post("students/S01/questions/", 201, text=f"Question {number}", course_id="C4A")

    def queries(caller, path, size):
        with CaptureQueriesContext(connection) as captured:
            assert len(caller.rows(f"{path}?page_size={size}&section=flags")) == size
        return len(captured)

    lists = [(ada, path) for path in ("students/", "flags/", "queue/", "caseload/", "students/S01/notes/")]
    for caller, path in [*lists, (student, "students/S01/plans/"), (student, "students/S01/questions/")]:
        queries(caller, path, 1)
        assert queries(caller, path, 1) == queries(caller, path, 3), path
