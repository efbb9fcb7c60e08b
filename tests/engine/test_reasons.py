import re
from collections import defaultdict
from dataclasses import replace

import pandas as pd
import pytest

from recommendations.demo.synthetic import simulate
from recommendations.engine.options import Options
from recommendations.engine.output import write_advice
from recommendations.engine.pipeline import advise
from recommendations.engine.reasons import Peers, Reason, conditions_of, reasons_of, sentence
from recommendations.records.files import read_tables
from tests.support.college import college_tables
from tests.support.university import make_tables

HELD = ("passed", "transfer", "in_progress")


class Recount:
    """The definitions in `groups.py`, from raw rows, for students who stay in one programme."""

    def __init__(self, tables, term):
        self.calendar = calendar = tables.calendar.including(term)
        self.people = tables.students.set_index("student_id")
        self.department = tables.courses.set_index("course_id").department
        self.rows, self.passed = defaultdict(list), defaultdict(set)
        for row in tables.records.itertuples():
            if calendar.position[row.term] < calendar.position[term] and row.status != "registered":
                self.rows[row.student_id].append((calendar.position[row.term], row.course_id, row.status))
                self.passed[row.student_id] |= {row.course_id} if row.status in HELD[:2] else set()
        begun = sorted({t for own in self.rows.values() for t, _, status in own if status != "transfer"})
        self.first, window = begun[0], [t for t in begun if calendar.regular[t]][-10:]
        self.visits, self.takers, self.retakes = defaultdict(list), defaultdict(list), defaultdict(list)
        for student_id, own in self.rows.items():
            programme = self.people.programme[student_id]
            for t in window:
                then = {c: status for u, c, status in own if u == t and status != "transfer"}
                if then and "in_progress" not in then.values():
                    before = {c for u, c, status in own if u < t and status in HELD[:2]}
                    self.visits[programme, self.semester(student_id, t)].append((before, then))
            for course_id in {c for _, c, _ in own}:
                tries = sorted((t, status) for t, c, status in own if c == course_id)
                attended = [t for t, status in tries if status != "transfer"]
                if attended and attended[0] in window:
                    self.takers[programme, course_id].append(self.semester(student_id, attended[0]))
                failures = [i for i, (_, status) in enumerate(tries) if status in ("failed", "absent")]
                for t, status in tries[failures[0] + 1 :][:1] if failures else ():
                    if t in window and status in ("passed", "failed", "absent", "withdrawn"):
                        self.retakes[course_id].append(status == "passed")

    def semester(self, student_id, term):
        regular, start = self.calendar.regular, self.calendar.position[self.people.start_term[student_id]]
        attended = {
            t for t, _, status in self.rows.get(student_id, ()) if t < term and regular[t] and status != "transfer"
        }
        return sum(regular[start : self.first]) + len(attended) + 1

    def values(self, student_id, course_id, now):
        own, programme = self.rows.get(student_id, ()), self.people.programme[student_id]
        semester, held = self.semester(student_id, now), {c for _, c, status in own if status in HELD}
        cohort, takers = self.visits[programme, semester], self.takers[programme, course_id]
        passed = self.passed[student_id]

        def peers(alike):
            group = [then for before, then in cohort if alike(before)]
            results = [then[course_id] for then in group if course_id in then]
            passed = {"passed": results.count("passed")} if len(results) >= 10 else {}
            return {"count": len(results), "group": len(group)} | passed

        return {
            "similar": lambda: peers(lambda before: before == held),
            "same_pace": lambda: peers(lambda before: len(before) // 3 == len(held) // 3),
            "same_semester": lambda: peers(lambda before: True) | {"semester": semester},
            "retake": lambda: {"count": sum(self.retakes[course_id]), "group": len(self.retakes[course_id])},
            "timing": lambda: {"count": takers.count(semester), "group": len(takers), "semester": semester},
            "taken": lambda: {"group": len(takers)},
            "interest": lambda: {"count": sum(self.department[c] == self.department[course_id] for c in passed)},
        }


@pytest.fixture(params=["ufrn", "synthetic"])
def tables(request):
    if request.param == "ufrn":
        return read_tables(request.getfixturevalue("shared") / "data" / "ufrn")
    university = simulate(700, seed=2, years=6)
    del university.frames["programmes"]
    return university.tables()


def test_every_number_follows_from_the_raw_records(tables, tmp_path):
    advice = advise(tables, options=Options(method="popular", risk=False))
    write_advice(advice, tables, tmp_path)
    written = (
        pd.read_csv(tmp_path / "recommendations.csv", dtype=str).set_index(["student_id", "course_id"]).reason.to_dict()
    )
    recount, seen = Recount(tables, advice.term), set()
    plan = tables.curriculum.groupby(["programme", "course_id"]).semester.agg(set).to_dict()
    rows = advice.courses[advice.courses.student_id.isin(advice.students.student_id.sample(100, random_state=0))]
    for row in rows[rows["rank"] <= 20].to_dict("records"):
        student_id, course_id, reasons = row["student_id"], row["course_id"], reasons_of(row)
        expected = recount.values(student_id, course_id, recount.calendar.position[advice.term])
        for code, values in reasons:
            seen.add(code)
            if code in expected:
                assert values == expected[code]()
            elif code == "study_plan":
                assert values["semester"] in plan[recount.people.programme[student_id], course_id]
            else:
                assert code == "requirement" or not re.search(r"\d", sentence(Reason(code, values)))
            assert values.get("group", 10) >= 10
        assert written[student_id, course_id].startswith(" ".join(map(sentence, reasons[:3])))
        assert all(sentence(condition)[:12] in written[student_id, course_id] for condition in conditions_of(row))
    assert seen >= {"similar", "same_pace", "same_semester", "retake", "timing", "interest", "study_plan", "required"}


def test_sentences_go_through_the_given_translation():
    def ngettext(one, many, count):
        return f"[{one if count == 1 else many}]"

    similar, waiting = Reason("similar", {"count": 14, "group": 20}), Reason("if_passed", {"rule": "m%s"})
    assert sentence(similar, "[{}]".format) == "[14 of 20 students with a record like yours chose this next.]"
    assert sentence(waiting, "[{}]".format, ngettext, str.upper) == "[Only if you pass M%S, which you are taking now.]"


@pytest.mark.parametrize(
    ("took", "passed", "text"),
    [
        (5, 5, "5 of 37 students with a record like yours chose this next."),
        (12, 9, "12 of 37 students with a record like yours chose this next. Of those 12, 9 passed it."),
    ],
)
def test_a_share_who_chose_a_course_does_not_read_as_a_pass_rate(took, passed, text):
    row = defaultdict(int, peers_kind=Peers.SAME_COURSES, peers=37, peers_took=took, peers_passed=passed)
    assert sentence(reasons_of(row)[0]) == text


@pytest.mark.parametrize(
    ("prerequisites", "corequisites", "text"),
    [
        ("A OR B", "", "It depends on courses that you are taking now. You will need A or B."),
        (
            "(A OR B) AND NEW AND DONE",
            "",
            "It depends on courses that you are taking now. You will need (A or B) and OLD.",
        ),
        ("A >= 7 OR X", "", "Only if you pass A with at least 7, which you are taking now."),
        ("10 credits", "", "It depends on courses that you are taking now. You will need 10 credits."),
        ("", "X OR Y", "Take it together with X or Y."),
    ],
)
def test_alternatives_are_not_worded_as_a_list(prerequisites, corequisites, text, tmp_path):
    courses = ["course_id,credits,prerequisites,corequisites,equivalents", f"GOAL,4,{prerequisites},{corequisites},"]
    records = ["student_id,term,course_id,status", "S,2023.1,DONE,passed"]
    tables = make_tables(
        courses="\n".join([*courses, "NEW,4,,,OLD", "X,4,,,", "Y,4,,,"]),
        records="\n".join([*records, *(f"S,2023.2,{name},in_progress" for name in ("A", "B", "OLD"))]),
    )
    write_advice(advise(tables, options=Options(method="popular", risk=False)), tables, tmp_path)
    assert text in pd.read_csv(tmp_path / "recommendations.csv").set_index("course_id").reason["GOAL"]


def test_students_without_a_programme_are_told_of_none(tmp_path):
    tables = college_tables(curriculum=False)
    tables = replace(tables, students=tables.students.assign(programme=""))
    write_advice(advise(tables, "2024.1", Options(method="popular", risk=False)), tables, tmp_path)
    written = (tmp_path / "recommendations.csv").read_text()
    assert "fellow students" in written
    assert "programme" not in written


@pytest.mark.parametrize(("now", "code"), [(3, "taken"), (5, "timing")])
def test_a_semester_in_which_few_took_the_course_is_no_reason(now, code):
    assert [reason.code for reason in reasons_of(defaultdict(int, takers=15, takers_now=now))] == [code]
