"""What a student does with their advice, plans and data."""

import json
import re
from urllib.parse import quote

from recommendations.advising.guidance.advice import advice_for
from recommendations.advising.privacy import rights
from recommendations.advising.privacy.models import FileRequest
from recommendations.records.models import Student
from recommendations.runs.models import Settings
from tests.support.college import ODD_ID, open_college
from tests.support.people import appoint

OWN = "students/steady/"


def test_the_advice_is_that_of_the_page(steady):
    answer, advice = steady.get(OWN + "advice/"), advice_for(Student.objects.get(pk="steady"))
    assert (answer["state"], answer["term"]) == ("ready", "2024.1")
    assert [card["course_id"] for card in answer["chosen"]] == answer["course_ids"] == advice.course_ids != []
    assert answer["chosen"][0]["reasons"][0]["text"] == advice.chosen[0].reasons[0].text


def test_grades_come_only_when_asked_for_and_allowed(db, person):
    open_college("hybrid")
    student = person("steady")

    def estimates(query):
        cards = student.get(f"{OWN}advice/?{query}")["chosen"] + [student.get(f"{OWN}courses/M2/?{query}")["card"]]
        scenarios = student.rows(f"{OWN}what-if/?{query}")
        return {card["outlook"] is not None for card in cards} | {one["expected"] is not None for one in scenarios}

    assert (estimates(""), estimates("grades=false"), estimates("grades=true")) == ({False}, {False}, {True})
    Settings.objects.update(show_grades=False)
    assert estimates("grades=true") == {False}


def test_choices_and_steering(steady):
    def choose(action, course_id, **more):
        return steady.post(OWN + "choices/", action=action, course_id=course_id, **more)["advice"]

    usual = steady.get(OWN + "advice/")["course_ids"]
    for action, code in (("dismiss", "dismissed"), ("postpone", "postponed")):
        assert [(one["course_id"], one["why"]["code"]) for one in choose(action, "M2")["set_aside"]] == [("M2", code)]
        assert choose("undo", "M2")["course_ids"] == usual
    assert "X9" in choose("swap", "M2", for_course_id="X9")["course_ids"]
    assert [card["pinned"] for card in choose("pin", "P2")["chosen"] if card["course_id"] == "P2"] == [True]
    assert "cannot join your set" in steady.post(OWN + "choices/", 400, action="pin", course_id="T3")["detail"]
    controls = steady.put(OWN + "steering/", departments=["Physics"], load="lighter")["controls"]
    assert (controls["departments"], controls["load"], controls["changed"]) == (["Physics"], "lighter", True)
    assert not steady.put(OWN + "steering/")["controls"]["changed"]
    assert steady.post(OWN + "feedback/", course_id="P2", helpful=False, comment="Too soon")["term"] == "2024.1"


def test_why_not_and_what_if(steady, person):
    thesis = steady.get(OWN + "courses/T3/")
    assert (thesis["place"]["status"], thesis["route"]["steps"][-1]["courses"][0]["course_id"]) == ("blocked", "T3")
    assert steady.get(f"{OWN}courses/{quote(ODD_ID, safe='')}/")["place"]["course_id"] == ODD_ID
    steady.get(OWN + "courses/NONE/", 404)
    assert {row["course_id"] for row in steady.rows(OWN + "courses/?q=calculus")} == {"M1", "M2"}
    steady.get(OWN + "courses/?page=2", 404)
    assert [one["name"] for one in person("failed").rows("students/failed/what-if/?retake=M1")] == ["now", "later"]


def test_a_plan_from_start_to_approval(steady, person):
    advisor = person(advisor=appoint(programme="CS"))
    steady.post(OWN + "accept/", 400, course_ids=["X9"])
    path = f"plans/{steady.post(OWN + 'accept/', course_ids=steady.get(OWN + 'advice/')['course_ids'])['id']}/"
    plan = steady.post(path + "edits/", action="place", course_id="T3", term="2024.1")
    assert (plan["courses"]["T3"], bool(plan["board"]["problems"])) == ("2024.1", True)
    assert "AUT" in [entry["course_id"] for entry in steady.get(path + "candidates/?term=2024.2")["entries"]]
    proposal = steady.get(path + "proposal/?repair=true")
    steady.put(path, 400, courses=proposal["courses"], version=proposal["version"] - 1)
    plan = steady.put(path, courses=proposal["courses"], version=proposal["version"])
    assert (plan["board"]["problems"], plan["board"]["graduates"]) == ([], True)
    assert sum(found["planned"] for found in steady.get(OWN + "progress/")["requirements"])

    assert (advisor.rows(OWN + "plans/"), advisor.get(path, 404)) == ([], {"detail": "Not found."})
    assert steady.post(path + "edits/", action="send")["status"] == advisor.get(path)["status"] == "sent"
    advisor.post(path + "edits/", 404, action="remove", course_id="T3")
    steady.post(path + "reviews/", 404, approved=True, version=plan["version"])
    advisor.post(path + "reviews/", 201, approved=True, version=plan["version"])
    assert [row["status"] for row in steady.rows(OWN + "plans/")] == ["approved"]


def test_new_plans(steady, person):
    fastest = steady.post(OWN + "plans/", 201, fastest=True)
    copy = steady.post(OWN + "plans/", 201, name="Copy", copy_of=fastest["id"])
    assert (fastest["board"]["graduates"], copy["courses"]) == (True, fastest["courses"])
    person("failed").post("students/failed/plans/", 404, copy_of=fastest["id"])
    assert steady.post(f"plans/{copy['id']}/edits/", action="limit", credits=12.5)["max_credits"] == 12.5
    steady.delete(f"plans/{fastest['id']}/", 400)
    steady.delete(f"plans/{fastest['id']}/?version={fastest['version']}")
    assert [(row["name"], row["is_main"]) for row in steady.rows(OWN + "plans/")] == [("Copy", True)]


def test_privacy(steady, admin_user):
    assert steady.put(OWN + "privacy/", no_estimates=True, no_training=False)["no_estimates"]
    assert Student.objects.get(pk="steady").no_risk
    own = steady.get(OWN + "download/")
    assert (len(own["tables"]["records.record"]), re.search("risk", json.dumps(own), re.I)) == (3, None)
    assert steady.post(OWN + "full-file/", 202)["full_file_requested_at"]
    steady.get(OWN + "full-file/", 404)
    rights.release(FileRequest.objects.get(), admin_user)
    assert "audit.entry" in steady.get(OWN + "full-file/")["tables"]
    assert steady.get(OWN + "privacy/")["full_file_available_until"]
