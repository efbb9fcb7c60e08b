"""The stored gist of the audit, and the flags that restate its alerts."""

import csv
import io
from pathlib import Path

import pytest
from django.core.management import call_command

from recommendations.advising.casework.flags.actions import change_state
from recommendations.advising.casework.models import Flag, Summary
from recommendations.advising.casework.screening.screen import screen_students
from recommendations.advising.casework.student.deciding import decide
from recommendations.records.models import Course, Institution, Record, Student
from recommendations.runs.models import Settings

EXAMPLES = Path(__file__).parents[3] / "examples"
HEADER = "student_id,term,course_id,grade,status"


@pytest.fixture
def example(db, committed):
    def load(name):
        Settings.objects.create(run_after_changes=False)
        with committed():
            call_command("import_records", str(EXAMPLES / name), verbosity=0, stdout=io.StringIO())

    return load


def gist(student_id):
    summary = Summary.objects.get(student=student_id)
    return summary.completion, [(lack["kind"], lack["course_id"] or lack["amount"]) for lack in summary.lacking]


def live():
    return {(flag.student_id, flag.reason["code"]) for flag in Flag.objects.live()}


@pytest.mark.parametrize("name", ["college", "german", "modular"])
def test_summaries_agree_with_the_audit_command(example, tmp_path, name):
    example(name)
    call_command("audit", str(EXAMPLES / name), out=tmp_path, verbosity=0, stdout=io.StringIO())
    rows = list(csv.DictReader((tmp_path / "audit.csv").open()))
    for summary in Summary.objects.all():
        own = [row for row in rows if row["student_id"] == summary.student_id]
        assert (summary.completion == "complete") == all(row["complete"] == "true" for row in own)
        assert summary.average == pytest.approx(float(own[0]["average"]), abs=0.01)
        assert summary.standing == own[0]["standing"]


def test_a_course_that_two_requirements_share_is_lacking_once(example, import_table):
    example("college")
    passed = ["CS111", "CS112", "CS216", "CS221", "CS301", "CS440", "CS201", "CS322", "CS360", "ART101", "BIO111"]
    passed += [f"FREE{number:02}" for number in range(1, 22)]
    import_table("students", "student_id,programme,start_term", "zoe,CS,Fall 2022")
    import_table("records", HEADER, *(f"zoe,Fall 2022,{course_id},B,passed" for course_id in passed))
    # ENG101 is one course, and BIO251 would be both the third elective and the second science.
    summary = Summary.objects.get(student="zoe")
    assert (summary.completion, summary.credits_missing) == ("short", 8)


def test_deadlines_and_attempts_raise_flags(example):
    example("german")
    assert {one for one in live() if one[0] != "deniz"} == {
        ("carla", "deadline_missed"),
        ("carla", "barring_attempt"),
        ("emil", "barred_by_attempts"),
    }
    sentences = {flag.sentence for flag in Flag.objects.filter(student="deniz", kind="deadline")}
    assert sentences == {"Must pass “Orientation exam” by the end of WS 2025/26."}
    assert gist("bernd") == ("short", [("credits", 6)])
    assert Summary.objects.get(student="carla").expected_graduation == ""


def test_probation_is_flagged_ahead_and_again_when_it_comes(ada, import_table):
    Institution.objects.update(probation_below=6)
    import_table("records", HEADER, "S01,2025.2,C2A,5,passed", "S01,2025.2,C2B,5.5,passed")
    assert live() == {("S01", "near_probation")}
    flag = change_state(ada, Flag.objects.get().pk, "dismissed")
    import_table("records", HEADER, "S01,2025.1,C1A,5,passed")
    flag.refresh_from_db()
    assert (flag.news, flag.sentence) == ("worsened", "Is on probation: the average of 5.62 is worse than 6.")
    assert (flag.student.summary.standing, flag.student.summary.average) == ("probation", 5.62)


def test_completion_follows_imports_and_waivers(ada, import_table, committed):
    summary = Summary.objects.get(student="S01")
    assert (summary.credits_missing, summary.expected_graduation, summary.standing) == (12, "2026.2", "good")
    assert gist("S01") == ("short", [("course", "C4A"), ("course", "C4B")])
    import_table("records", HEADER, "S01,2026.1,C4A,,in_progress", "S01,2026.2,C4B,,registered")
    assert gist("S01") == ("short", [("course", "C4B")]), "A course of a later term is not being taken yet"
    assert Summary.objects.get(student="S01").expected_graduation == "2026.2"
    Record.objects.filter(status="registered").delete()
    with committed():
        decide(ada, "S01", "credited", "C4B", "Taken abroad")
    assert gist("S01") == ("if_passed", [])
    assert Summary.objects.get(student="S01").expected_graduation == "2026.1"
    import_table("records", HEADER, *(f"S01,2026.1,{course},8,passed" for course in ("C3A", "C3B", "C4A")))
    assert gist("S01") == ("complete", [])
    Student.objects.filter(pk="S01").update(outcome="graduated", outcome_term="2026.1")
    import_table("records", HEADER, "S01,2026.1,C3A,2,failed")
    assert gist("S01") == ("short", [("course", "C3A")])
    assert Summary.objects.get(student="S01").graduated


def test_a_slower_student_is_expected_later_and_one_without_rules_not_at_all(university):
    Record.objects.filter(student="S01", course__in=["C1B", "C2B"]).update(status="failed", grade="2")
    screen_students()
    slow, unruled = Summary.objects.get(student="S01"), Summary.objects.get(student="ART1")
    assert (slow.credits_missing, slow.completion) == (24, "")
    assert slow.terms_to_go >= 3
    assert (unruled.credits_missing, unruled.expected_graduation, unruled.completion) == (None, "", "")


def test_a_course_that_runs_into_the_next_term_does_not_complete_this_one(university):
    Course.objects.filter(pk="C4B").update(spans_terms=2)
    for course in ("C4A", "C4B"):
        Record.objects.create(student_id="S01", term_id="2026.1", course_id=course, status="in_progress")
    screen_students()
    assert gist("S01") == ("short", [("course", "C4B")])
    assert Summary.objects.get(student="S01").expected_graduation == "2026.2"


def test_the_caseload_its_export_and_the_api_show_the_summary(client):
    Institution.objects.update(probation_below=6)
    Record.objects.filter(student="S05", status="passed").update(grade="5.5")
    screen_students()
    page = client.get("/advising/students/?status=probation").text
    assert ("Student S05" in page, "Student S01" in page, "5.50" in page, "12 missing" in page) == (1, 0, 1, 1)
    first, second, *_ = csv.DictReader(io.StringIO(client.get("/advising/export/csv/?sort=average").text))
    columns = ("Name", "Average", "Standing", "Credits missing", "Expected graduation")
    assert [first[name] for name in columns] == ["Student S05", "5.5", "On probation", "12", "2026.2"]
    assert second["Standing"] == "Good standing"
    Institution.objects.update(best=0, worst=10)
    row = client.get("/api/v1/caseload/?sort=average").json()["results"][-1]
    assert (row["average"], row["standing"], row["credits_missing"]) == (5.5, "probation", 12)
