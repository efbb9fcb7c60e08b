import numpy as np
import pandas as pd
import pytest
from django.core.management import call_command

from recommendations.demo.synthetic import generate, simulate
from recommendations.engine.errors import InputError
from recommendations.engine.expressions import AllOf, AnyOf, Credits, parse
from recommendations.engine.history import History
from recommendations.engine.planner.context import Draft, PlanContext
from recommendations.engine.planner.solver import solve
from recommendations.engine.vocabulary import Status


@pytest.fixture(scope="module")
def tables():
    return generate(800, seed=3)


def holds(rule, passed, credits):
    if isinstance(rule, AllOf | AnyOf):
        return (all if isinstance(rule, AllOf) else any)(holds(part, passed, credits) for part in rule.parts)
    return rule is None or (credits >= rule.amount if isinstance(rule, Credits) else rule.course_id in passed)


def test_a_seed_settles_the_records():
    assert generate(100, seed=1).fingerprint() == generate(100, seed=1).fingerprint() != generate(100, 2).fingerprint()


def test_every_kind_of_student_and_course_occurs(tables):
    students, records = tables.students, tables.records
    assert len(students) == 800
    assert set(records.status) == set(Status) - {Status.UNKNOWN}
    assert set(students.outcome) == {"", "graduated", "left", "on_leave"}
    assert set(students.start_term) - set(records.term), "histories that start before the records"
    assert set(students.student_id) - set(records.student_id), "newcomers"
    assert len(tables.programmes)
    assert records.groupby(["student_id", "course_id"]).size().max() == tables.institution.max_attempts
    offered = tables.offerings[tables.offerings.term == tables.next_term()]
    assert set(offered.course_id) - set(records.course_id[records.status != "registered"]), "a brand-new course"


def test_students_take_what_is_offered_within_the_credit_limit(tables):
    taken = tables.records[tables.records.status != "transfer"]
    assert len(taken.merge(tables.offerings)) == len(taken)
    assert taken.drop(columns="credits").merge(tables.courses).groupby(["student_id", "term"]).credits.sum().max() <= 36


def test_whole_histories_obey_the_prerequisites(tables):
    courses = tables.courses.set_index("course_id")
    whole = tables.students.student_id[tables.students.start_term.isin(tables.records.term)]
    records = tables.records.assign(position=tables.records.term.map(tables.calendar.position))
    for _, own in records[records.student_id.isin(whole[:60])].groupby("student_id"):
        # Those excused from Calculus have no record of it.
        passed, credits = set() if "MATH101" in set(own.course_id) else {"MATH101"}, 0
        for _, term in own.groupby(["position", own.status != "transfer"]):
            assert all(holds(parse(courses.prerequisites[c]), passed, credits) for c in term.course_id)
            done = term.course_id[term.status.isin(["passed", "transfer", "in_progress"])]
            passed |= {*done, *courses.equivalents[done]}
            credits += courses.credits[done].sum()


def test_every_current_student_can_graduate():
    history = History.of(generate(120, seed=4), "Spring 2027")
    outlooks = [PlanContext(history.select(student)) for student in np.argwhere(history.current)]
    assert len(outlooks) > 40
    assert not [
        blocker for outlook in outlooks for blocker in solve(outlook, Draft(36), polish=False, seconds=30).blockers
    ]


def test_leavers_did_worse_than_graduates(tables):
    records = tables.records.merge(tables.students)
    failing = (records.status == "failed").groupby(records.outcome).mean()
    assert failing["left"] > 2 * failing["graduated"]


@pytest.mark.parametrize(
    "shape",
    [{"students": 1, "years": 1}, {"programmes": 1, "courses": 300}, {"programmes": 40, "courses": 100}, {"years": 30}],
)
def test_other_shapes(shape):
    frames = simulate(**{"students": 120} | shape).frames
    assert len(frames["courses"]) == shape.get("courses", 200)
    assert frames["curriculum"].programme.nunique() == shape.get("programmes", 4)
    assert frames["records"].term.nunique() >= 2 * shape.get("years", 6)


def test_a_size_out_of_range_is_named():
    with pytest.raises(InputError, match="--students must be from 1 to"):
        simulate(0)


def test_the_command_replaces_only_its_own_unchanged_records(tmp_path):
    call_command("generate_records", tmp_path, students=20)
    call_command("generate_records", tmp_path, students=30)
    assert len(pd.read_csv(tmp_path / "students.csv")) == 30

    with (tmp_path / "records.csv").open("a") as records:
        records.write("mine,Fall 2026,CS101,80,passed\n")
    with pytest.raises(InputError, match="already holds other records"):
        call_command("generate_records", tmp_path, students=20)
    assert "mine" in (tmp_path / "records.csv").read_text()


@pytest.fixture(scope="module")
def full():
    return simulate(800, seed=3, plain=False).tables()


def test_sections_and_totals_leave_the_results_as_they_are(tables, full):
    pd.testing.assert_frame_equal(full.records.assign(sections=tables.records.sections), tables.records)
    assert tables.sections.empty
    assert tables.running_totals.empty


def test_students_attend_listed_sections_and_some_only_at_night(full):
    attended = (
        full.records.assign(section=full.records.sections.str.split()).explode("section").dropna(subset="section")
    )
    met = attended.astype({"section": "str"}).merge(full.sections)
    assert len(met) == len(attended)
    assert (met.groupby(["term", "course_id", "section"]).seats.agg(lambda seats: seats.min() - len(seats)) >= 0).all()
    assert 0.05 < ((met.starts >= "17:00").groupby(met.student_id).mean() > 0.7).mean() < 0.3
    next_term = [set(rows.course_id[rows.term == "Spring 2027"]) for rows in (full.sections, full.offerings)]
    assert next_term[0] == next_term[1]


def test_totals_foretell_results_and_some_are_hidden(full):
    totals = full.running_totals.merge(full.records, on=["student_id", "term", "course_id"], suffixes=("", "_final"))
    assert 0.5 < totals.grade.astype(float).corr(pd.to_numeric(totals.grade_final)) < 0.9
    missed = totals.groupby("status").missed.mean()
    assert missed["absent"] > 5 * missed["passed"]
    assert set(totals.hidden[totals.status == "in_progress"]) == {True, False}
