"""Each kind of rule, with a student who meets it and one who just does not."""

from unittest.mock import patch

import pytest

from recommendations.engine.degrees.academic import academic_standings
from recommendations.engine.degrees.changes import altered_audits, near_minors, programme_choices, what_if
from recommendations.engine.degrees.checking import impossible_rules, rule_errors
from recommendations.engine.degrees.wording import Wording
from recommendations.engine.errors import InputError
from tests.support.plans import FALL25, rows
from tests.support.rules import degree_with, student_of

COURSES = """
    course_id,credits,tags,repeat_credits,prerequisites
    BIO101,4,lab;writing,,
    BIO202,4,lab,,
    BIO303,2,,,BIO202
    ART101,4,writing,,
    ART202,4,ethics,,
    GYM100,1,sport,4,
    GYM110,1,sport,,
"""
LAB, WRITING = "1 course from tagged lab", "1 course from tagged writing"
# The rule or rules, results that meet them, and results that do not.
KINDS = {
    "nested": ("2 of BIO101, (ART101 and ART202), (1 of GYM100, GYM110)", "BIO101 GYM110", "BIO101 ART101"),
    "department": ("2 courses from department BIO numbered 200 or above", "BIO202 BIO303", "BIO101 BIO202 ART202"),
    "except": ("1 course from level 100 except tagged sport", "ART101", "GYM100 ART202"),
    "size": ("1 course from department BIO worth 3 or more credits", "BIO101", "BIO303"),
    "occurrences": ("2 courses from GYM100", "GYM100 GYM100@Fall_2024", "GYM100"),
    "different": ("2 different courses from tagged sport", "GYM100 GYM110", "GYM100 GYM100@Fall_2024"),
    "departments": ("2 courses from level 100; at least 2 departments", "BIO101 ART101", "GYM100 GYM110"),
    "besides": ("1 course from department BIO; at least 1 course except BIO303", "BIO202", "BIO303"),
    "cap on credits": (
        "6 credits from any course; at most 2 credits from department ART",
        "ART101 BIO101",
        "ART101 ART202 BIO303",
    ),
    "up to": (
        {
            "All": "[Own] and [Other]; at least 3 courses",
            "Own": "1 course from department BIO",
            "Other": "up to 1 course from department ART",
        },
        "BIO101 BIO202 ART101",
        "BIO101 ART101 ART202",
    ),
    "one place each": ({"Lab": LAB, "Writing": WRITING}, "BIO101 BIO202", "BIO101"),
    "sharing": ({"Lab": LAB, "Writing": f"{WRITING}; may share with [Lab]"}, "BIO101", "BIO202"),
    "so many shared": (
        {
            "Lab": "2 courses from tagged lab",
            "Biology": "2 courses from department BIO; may share at most 1 course with [Lab]",
        },
        "BIO101 BIO202 BIO303",
        "BIO101 BIO202",
    ),
    "parts share": (f"({LAB}) and ({WRITING}); parts may share courses; at least 2 courses", "BIO101 ART101", "BIO101"),
    "after": (
        "1 course from tagged ethics taken with or after tagged lab",
        "BIO101@Fall_2024 ART202",
        "BIO101 ART202@Fall_2024",
    ),
    "one term": ("ART202 taken in Fall 2024", "ART202@Fall_2024", "ART202"),
    "residency": (
        "8 credits in all; at least 4 credits not by transfer",
        "ART101 BIO101:transfer",
        "ART101:transfer BIO101:transfer",
    ),
    "with a grade": ("1 course from department ART with a grade", "ART101", "ART101:passed"),
    "average of some": ("average of at least 7 from department BIO", "BIO101:7 ART101:5", "BIO101:6 ART101:10"),
}


@pytest.mark.parametrize(("rules", "enough", "too_little"), KINDS.values(), ids=KINDS)
def test_each_kind_of_rule(rules, enough, too_little):
    rules = rules if isinstance(rules, dict) else {"Rule": rules}
    tables = degree_with(rules, COURSES)
    assert rule_errors(tables) == impossible_rules(tables) == []
    assert student_of(rules, COURSES, enough).audit.complete
    audit = student_of(rules, COURSES, too_little).audit
    assert not audit.complete
    assert "still needs" in Wording(audit.catalogue).missing(audit.lacking_today()["P"][0])


@pytest.mark.parametrize(
    ("rule", "results", "lacks"),
    [
        ("ART101; each graded 7 or better", "ART101:6", "ART101 with a better result"),
        ("ART101 or BIO101; each graded 7 or better", "ART101:6", "ART101 with a better result or BIO101"),
        (
            "ART202; each taken with or after BIO101 graded 7 or better",
            "BIO101 ART202:10@Fall_2024",
            "ART202 (passed, but it does not count here)",
        ),
        (
            "BIO101 and (ART101 or ART202); at most 1 course from level 100",
            "BIO101 ART101",
            "ART101 (passed, but it does not count here) or ART202",
        ),
        ("2 of BIO101, ART101, ART202", "BIO101", "ART101 or ART202"),
        ("2 of BIO101, ART101, ART202", "GYM100", "2 of these: BIO101, ART101, ART202"),
        ("2 courses from level 100; at least 2 departments", "GYM100 GYM110", "1 department besides those so far"),
    ],
)
def test_what_is_missing_is_named_with_its_true_cause(rule, results, lacks):
    audit = student_of({"Rule": rule}, COURSES, results).audit
    (requirement,) = audit.lacking_today()["P"]
    assert Wording(audit.catalogue, ids=True).missing(requirement) == f"“Rule” still needs {lacks}."


def test_staff_tick_a_requirement_and_lift_a_deadline():
    rules = {"Recital": "approval", "Early": "ART101; by semester 1"}
    ticks = rows("student_id,programme,requirement", "s,P,Recital", "s,P,Early")
    assert not student_of(rules, COURSES, "ART101").audit.complete
    assert student_of(rules, COURSES, "ART101", approvals=ticks).audit.complete
    standings = [
        student_of(rules, COURSES, "BIO101", **more).audit.academic.status for more in ({}, {"approvals": ticks})
    ]
    assert standings == ["barred", "good"]


@pytest.mark.parametrize(
    ("rules", "minor", "results", "missing"),
    [
        ({"Lab": LAB, "Writing": WRITING}, None, "", 8),
        ({"Lab": LAB, "Writing": f"{WRITING}; may share with [Lab]"}, None, "", 4),
        ({"Core": "BIO101 and ART202", "Lab": f"{LAB}; may share with [Core]"}, None, "", 8),
        ({"Both": f"({LAB}) and ({WRITING}); parts may share courses"}, None, "", 4),
        # The only course that could count for both is passed with too low a grade for either.
        ({"Both": f"({LAB}) and ({WRITING}); parts may share courses; each graded 7 or better"}, None, "BIO101:5", 8),
        (KINDS["so many shared"][0], None, "", 12),
        ({"Total": "8 credits in all", "Lab": LAB, "Writing": f"{WRITING}; may share with [Lab]"}, None, "", 8),
        ({"Total": "12 credits in all", "Core": "BIO101"}, {"Art": "ART101 and ART202"}, "", 12),
        ({"Core": "BIO101 and BIO202"}, {"Writing": "BIO101 and ART101"}, "", 12),
        ({"Core": "BIO101"}, {"Lab": f"{LAB}; may share no courses with programme P"}, "", 8),
    ],
)
def test_a_course_that_requirements_could_share_is_missing_once(rules, minor, results, missing):
    assert student_of(rules, COURSES, results, minor).audit.missing == missing


def test_a_withdrawal_does_not_end_the_term_of_a_deadline():
    rules = {"Early": "ART101; by semester 1"}
    assert alerts(rules, COURSES, "BIO101:withdrawn") == [("deadline_near", "Spring 2025")]
    assert alerts(rules, COURSES, "BIO101:withdrawn BIO202") == [("deadline_missed", "Spring 2025")]


def alerts(*arguments, **options):
    (standing,) = academic_standings(student_of(*arguments, **options))
    return [(alert.kind, alert.term or alert.course_id) for alert in standing.alerts]


def test_a_deadline_is_announced_in_its_last_term_and_waits_for_a_result():
    assert alerts({"Early": "ART101; by semester 3"}, COURSES, "BIO101") == []
    assert alerts({"Early": "ART101; by semester 3"}, COURSES, "ART101:2") == [("deadline_near", "Spring 2026")]
    assert alerts({"Early": "ART101; by semester 2"}, COURSES, "BIO101") == [("deadline_near", FALL25)]
    assert alerts({"Early": "ART101; by semester 1"}, COURSES, "ART101:in_progress") == [
        ("deadline_near", "Spring 2025")
    ]


def test_a_student_from_before_the_records_is_barred_only_by_what_they_show():
    rules, start = {"Early": "ART101; by semester 2"}, "Fall 2023"
    assert alerts(rules, COURSES, "BIO101", start=start) == []
    assert alerts(rules, COURSES, "ART101:2", start=start) == [("deadline_missed", "Spring 2024")]


def test_a_last_attempt_is_announced_until_a_substitute_is_passed():
    options = {"institution": {"max_attempts": 2}}
    assert alerts({"Core": "ART101"}, COURSES, "ART101:2 ART202", **options) == [("last_attempt", "ART101")]
    waivers = "student_id,course_id,kind,replaces\ns,ART202,substitute,ART101"
    assert alerts({"Core": "ART101"}, COURSES, "ART101:2 ART202", waivers=waivers, **options) == []


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ({"Rule": "3 courses from department ART"}, "too few courses could count"),
        ({"Rule": "8 credits from department ART; at most 4 credits from level 100, level 200"}, "too few courses"),
        ({"Rule": "2 courses from tagged lab", "Other": "2 courses from department BIO"}, "“Rule”, “Other”"),
        ({"Rule": "BIO303; by semester 1"}, "by semester 1"),
    ],
)
def test_rules_that_nobody_could_meet_are_named(rules, message):
    (found,) = impossible_rules(degree_with(rules, COURSES))
    assert found.requirement == "Rule"
    assert message in found.message


def test_rules_are_read_back():
    rules = {"Depth": "2 courses from department BIO numbered 200 or above; each graded 7 or better; by semester 4"}
    audit = student_of(rules, COURSES).audit
    (line,) = Wording(audit.catalogue).read_back(audit.curricula[0])
    assert line.text == (
        "2 courses from courses in the department BIO numbered 200 or above. "
        "Only courses passed with 7 or better count. Due by the end of semester 4."
    )


def test_a_search_that_reaches_its_bound_says_so():
    rules = {"Lab": LAB, "Writing": WRITING}
    with patch("recommendations.engine.degrees.allocation.MAX_SECONDS", 0):
        audit = student_of(rules, COURSES, "BIO101").audit
        assert (audit.exact, audit.complete, audit.missing) == (False, False, 4)


def choosing(results, kind):
    degrees = f"programme,kind\nM,{kind}"
    options = {"minor": {"Art": "2 courses from department ART"}, "programmes": "student_id,programme,from_term"}
    return student_of({"Biology": "2 courses from department BIO"}, COURSES, results, degrees=degrees, **options)


def test_a_change_of_programme_shows_what_counts_and_what_is_lost():
    student = choosing("BIO101 ART101", "degree")
    assert [one.programme for one in programme_choices(student)] == ["M"]
    change = what_if(student, "M", replace=True)
    assert [[item.course_id for item in items] for items in (change.counted, change.lost)] == [["ART101"], ["BIO101"]]
    assert what_if(student, "M", replace=False).lost == ()
    with pytest.raises(InputError):
        what_if(choosing("BIO101", "minor"), "M", replace=True)


def test_minors_within_reach_are_listed():
    assert near_minors(choosing("ART101", "minor")) == [("M", "M", 1, ("ART202",))]
    assert near_minors(choosing("BIO101", "minor")) == []


def test_whose_audit_a_change_alters():
    before, after = (degree_with({"Art": rule}, COURSES, "ART101") for rule in ("ART101", "ART101 and ART202"))
    (changed,) = altered_audits(before, after, "P").changed
    assert changed[:5] == ("s", True, False, 0, 4)
    assert altered_audits(before, before, "P") == (1, 1, [])


def test_rules_that_are_too_hard_are_not_searched_for_every_student():
    student = student_of({"Lab": LAB, "Writing": WRITING}, COURSES, "BIO101")
    (component,) = student.audit.rulebook.components
    with patch("recommendations.engine.degrees.allocation._search", return_value=None) as search:
        for _ in range(50):
            component.solutions.clear()
            assert not student.auditor.audit().today.exact
    assert search.call_count == 10


@pytest.mark.parametrize("course_id", ["BIO400", "BIO 400L", "BIO2-400", "BIO400-01"])
def test_a_course_goes_by_the_longest_number_in_its_id(course_id):
    rules = {"Advanced": "1 course from department BIO numbered 400 level 400"}
    assert student_of(rules, f"course_id,credits\n{course_id},4").audit.wanted == {course_id: "Advanced"}
