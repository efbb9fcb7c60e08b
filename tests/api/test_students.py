import re
from urllib.parse import quote

import pytest

from recommendations.advising.audit.log import entries_about
from recommendations.advising.casework.converters import AnyText
from recommendations.advising.degrees.progress import progress_of
from recommendations.records.models import Student
from tests.support.casework import CS, publish_risks
from tests.support.college import record


def test_me(ada, person):
    assert person("S01").get("me/").items() >= {"student_id": "S01", "is_advisor": False}.items()
    assert ada.get("me/").items() >= {"student_id": None, "is_advisor": True}.items()
    assert person().get("me/").items() >= {"student_id": None, "is_advisor": False}.items()


def test_each_caller_lists_their_own_scope(ada, person, script):
    def ids(caller, query=""):
        return [row["student_id"] for row in caller.rows(f"students/?{query}")]

    assert (ids(person("S01")), ids(ada), ids(person()), ids(script(starts_runs=True))) == (["S01"], CS, [], [])
    assert ids(everyone := script(reads_students=True)) == ["ART1", *CS]
    assert (ids(everyone, "programme=Art"), ids(ada, "programme=Art")) == (["ART1"], [])
    assert ids(ada, "q=student+s1") == CS[9:]
    page = ada.get("students/?page_size=5&page=2")
    assert (page["count"], page["results"][0]["student_id"], "page=3" in page["next"]) == (12, "S06", True)


def test_outside_the_scope_is_the_same_as_not_there(ada, person):
    for caller, other in ((ada, "ART1"), (person("S01"), "S02")):
        for rest in ("", "advice/", "progress/", "no/such/"):
            answers = [caller.send("get", f"students/{pk}/{rest}") for pk in (other, "nobody", "%00", "~FF")]
            assert {(answer.status_code, answer.text) for answer in answers} == {(404, '{"detail":"Not found."}')}


def test_ids_with_dots_spaces_and_slashes(ada):
    for pk in ("2024/7", "a.b.json", "van der 1", "ü/ ?#%41", "a~41", "/lead", "trail/", "..", "x/advice"):
        Student.objects.create(student_id=pk, programme="CS")
        spellings = [AnyText().to_url(pk)] + [quote(pk, safe=""), quote(pk)] * (pk not in ("..", "x/advice"))
        for spelling in spellings:
            assert ada.get(f"students/{spelling}/")["student_id"] == pk
            assert ada.get(f"students/{spelling}/advice/")["state"] == "no_run"


def test_a_course_that_was_passed_twice_counts_once(steady):
    record("steady", "2023.1", "M1", "passed")
    student, credits = steady.get("students/steady/"), progress_of(Student.objects.get(pk="steady")).credits
    assert [(row["term"], row["course_id"]) for row in student["transcript"]][:2] == [
        ("2023.1", "M1"),
        ("2023.2", "M1"),
    ]
    for answer in (student, steady.rows("students/")[0], steady.get("students/steady/progress/")):
        assert answer["credits_earned"] == credits == 15


def test_risk_is_for_the_students_advisors(ada, person, script):
    publish_risks({"S01": 0.87, "S02": 0.1})
    (flag,) = ada.rows("flags/")
    assert (flag["student_id"], flag["kind"], "87%" in flag["reason"]) == ("S01", "risk", True)
    for caller in (person("S01"), person(), script(reads_students=True)):
        for path in ("flags/", f"flags/{flag['id']}/", "queue/"):
            caller.get(path, 404)
        for path in ("me/", "about/", "students/", "students/S01/", "students/S01/advice/", "students/S01/progress/"):
            assert not re.search(r"risk|flag|87%|0\.87", caller.send("get", path).text, re.I)


@pytest.mark.parametrize("path", ["students/", "students/S01/", "students/S01/advice/"])
def test_a_look_by_someone_else_is_logged(path, ada, person, script, viewer):
    for caller in (person("S01"), ada, script(reads_students=True), script(advisor=viewer.advisor)):
        caller.get(path)
    entries = entries_about("S01").order_by("pk")
    assert [entry.role for entry in entries] == ["advisor", "token", "token"]
    assert [entry.actor for entry in entries][1:] == ["Script 1", "Script 2"]
    assert not any("S01" in entry.action for entry in entries)


def test_an_empty_installation_answers(person, script):
    Student.objects.create(student_id="S1")
    assert script(reads_students=True).rows("students/")[0]["credits_earned"] is None
    student = person("S1")
    assert (student.get("about/")["term"], student.get("students/S1/")["transcript"]) == (None, [])
    assert student.get("students/S1/advice/")["state"] == "no_run"
