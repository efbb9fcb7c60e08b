import pytest

from recommendations.advising.audit.log import entries_about
from tests.support.degrees import committed, open_college, set_result
from tests.support.people import appoint


@pytest.fixture(autouse=True)
def rules(db):
    open_college()


@pytest.fixture
def registrar(script):
    return script(uploads_records=True, reads_students=True)


def test_progress_has_the_tree_the_average_and_the_standing(person):
    found = person("weak").get("students/weak/progress/")
    assert (found["average"], found["standing"], found["complete"]) == (4, "probation", False)
    assert [alert["kind"] for alert in found["alerts"]] == ["probation", "deadline_near"]
    assert [part["name"] for part in found["requirements"][2]["parts"]] == ["Intelligence", "Systems"]


def test_a_change_of_programme(person):
    own, student = "students/finishing/", person("finishing")
    choices = student.get(own + "programme-choices/")
    assert [one["programme"] for one in choices["programmes"]] == ["BIO", "MATH"]
    assert [(one["programme"], one["courses"]) for one in choices["near_minors"]] == [("MATH", 1)]
    change = student.get(own + "programme-change/?programme=MATH")
    assert (change["after"]["last_term"], change["extra_terms"], change["lost"]) == ("Fall 2026", 1, [])
    assert "cannot replace" in student.get(own + "programme-change/?programme=MATH&replace=true", 400)["detail"]


def test_an_advisor_approves_and_a_student_cannot(person):
    path, typed = "students/unplaced/approvals/", {"programme": "CS", "requirement": "Placement", "reason": "Done"}
    advisor, student = person(advisor=appoint(programme="CS")), person("unplaced")
    student.post(path, 404, **typed)
    assert advisor.post(path, 201, **typed)["granted_by"] == "Ada Advisor"
    assert [bool(row["approval"]) for row in student.rows(path)] == [False, True]
    advisor.delete(path + "?programme=CS&requirement=Placement")
    assert not any(row["approval"] for row in student.rows(path))


def test_rules_are_read_checked_and_replaced(registrar):
    stored = next(row for row in registrar.rows("degree-rules/") if row["programme"] == "CS")
    assert stored["plain_words"][0] == {"depth": 0, "name": "Total", "text": "30 credits in all."}
    typed = {"programme": "CS", "rows": [*stored["rows"], {"requirement": "Algebra", "rule": "MAT2"}]}
    review = registrar.post("degree-rules/check/", **typed)
    assert {one["student_id"] for one in review["altered"] if one["was_complete"]} == {"done"}
    assert entries_about("done").exists()
    registrar.put("degree-rules/", 409, **typed)
    wrong = {"programme": "CS", "rows": [{"requirement": "Core", "rule": "CS9"}], "version": stored["version"]}
    assert "CS9" in registrar.put("degree-rules/", 400, **wrong)["detail"]
    with committed():
        registrar.put("degree-rules/", 204, **typed, version=stored["version"])
    assert not registrar.get("students/done/progress/")["complete"]


def test_a_sign_off_from_the_list_until_it_is_withdrawn(registrar):
    (row,) = registrar.rows("clearance/")
    path = f"students/{row['student_id']}/sign-off/"
    registrar.post(path, 409, version="older")
    signed = registrar.post(path, 201, version=registrar.get(path)["version"], comment="Board")
    assert (signed["completion"], signed["audit"]["credits"]) == ("if_passed", 24)
    set_result("finishing", "AI2", 1)
    assert [(one["student_id"], one["holds"]) for one in registrar.rows("clearance/?list=broken")] == [
        ("finishing", False)
    ]
    registrar.delete(path)
    assert (registrar.get(path)["holds"], registrar.rows("clearance/?list=signed")) == (None, [])
    assert "API: GET clearance" in {entry.action for entry in entries_about("finishing")}
