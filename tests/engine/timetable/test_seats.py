"""Advice under a timetable and seats, on a synthetic university."""

import math
from dataclasses import replace

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recommendations.demo.synthetic import simulate
from recommendations.engine import pipeline
from recommendations.engine.options import METHODS, Options
from recommendations.engine.reasons import conditions_of, sentence
from recommendations.engine.timetable import filling
from recommendations.engine.timetable.seats import Registrations
from recommendations.engine.timetable.spreading import CLAIM_COLUMNS, Seats, one_round, seat_priority, spread
from recommendations.engine.timetable.weeks import WeekPlanner
from tests.support.timetables import TERM, overfilled, timetable_of, with_few_seats, with_rival_courses


@pytest.fixture(scope="module")
def tables():
    return with_few_seats(simulate(250, seed=2, programmes=2, years=4, plain=False).tables())


@pytest.mark.parametrize("method", METHODS)
def test_no_set_clashes_or_overfills_a_course(tables, method):
    courses = pipeline.advise(tables, TERM, Options(method=method, risk=False)).courses
    history, seats = pipeline.prepare(tables, TERM), Seats.of(tables, TERM)
    sets = courses[courses.in_set].groupby("student_id").course_id.agg(list)
    assert len(sets) > 50
    for student, student_id in enumerate(history.students.ids):
        assert WeekPlanner.of(history, student, registrations=seats.registrations).fits(sets.get(student_id, []))
    assert not overfilled(tables, sets)
    assert courses.seats_short.any()
    assert not courses.in_set[courses.seats_short | courses.full | courses.clashes_with_registered].any()


@pytest.mark.parametrize("seats", [0, 10])
def test_those_without_a_seat_get_the_course_that_gave_way_to_it(seats):
    courses = pipeline.advise(with_rival_courses(seats), "2026.1", Options(risk=False)).courses
    advised = courses[courses.in_set].course_id.value_counts()
    assert (advised.get("A", 0), advised["B"], advised.get("E", 0)) == (seats, 80 - seats, 0)


def test_a_student_is_told_why_a_course_is_left_out(tables):
    hours = {"days": "Mon", "starts": "08:00", "ends": "09:00"}
    sections = tables.sections.assign(**hours, kind="")
    sections.loc[sections.course_id == "MATH101", "seats"] = 0
    courses = pipeline.advise(replace(tables, sections=sections), TERM, Options(method="popular", risk=False)).courses
    assert courses.groupby("student_id").in_set.sum().max() == 1
    told = {
        sentence(reason, title=lambda _: "X") for row in courses.to_dict("records") for reason in conditions_of(row)
    }
    assert told >= {
        "It is full.",
        "It has too few seats for everyone who could take it, so it is not in your set.",
        "It meets at the same time as a course that you are registered for.",
        "It meets at the same time as X, which you should take first.",
    }


def test_need_comes_before_liking():
    ranked = [(True, True, 0.0), (False, True, 1.0), (False, True, 0.0), (False, False, 1.0), (False, False, 0.5)]
    priorities = [seat_priority(f"S{number}", "A", *claim) for number, claim in enumerate(ranked)]
    assert priorities == sorted(priorities, reverse=True)


@given(
    st.lists(st.permutations("ABC"), min_size=1, max_size=8),
    st.lists(st.integers(0, 3), min_size=3, max_size=3),
    st.sets(st.integers(0, 7), max_size=2),
)
def test_nobody_loses_a_seat_that_stays_free_or_goes_to_a_lower_priority(wishes, sizes, needy):
    free = dict(zip("ABC", sizes, strict=True))
    timetable = timetable_of([(course, "", "1", "", "", "", size) for course, size in free.items()])

    def priority(student, course):
        return seat_priority(student, course, int(student) in needy, is_needed=False, worth=0.5)

    def claims(students, seats):
        allowed = {s: [c for c in wishes[int(s)] if priority(s, c) >= seats.cutoffs.get(c, 0)] for s in students}
        rows = [(s, own[0], priority(s, own[0]), False) for s, own in allowed.items() if own]
        return pd.DataFrame(rows, columns=CLAIM_COLUMNS).astype({"seat_priority": float, "seats_short": bool})

    everyone = [str(number) for number in range(len(wishes))]
    seats = spread(Seats(), timetable, claims(everyone, Seats()), claims)
    given_to = claims(everyone, seats).set_index("student_id").course_id
    assert Seats.unpacked(seats.packed()) == seats
    assert all(count <= free[course] for course, count in given_to.value_counts().items())
    for student, own in zip(everyone, wishes, strict=True):
        for course in own[: own.index(given_to[student])] if student in given_to else own:
            holders = given_to.index[given_to == course]
            assert len(holders) == free[course]
            assert all(priority(holder, course) > priority(student, course) for holder in holders)


def test_a_free_seat_goes_to_the_first_who_waits_for_it():
    rows = [("S1", "A", 9.0, False), ("S2", "A", 3.0, True), ("S3", "A", 4.0, True), ("S4", "A", 2.0, True)]
    timetable, claims = timetable_of([("A", "", "1", "", "", "", 3)]), pd.DataFrame(rows, columns=CLAIM_COLUMNS)
    assert one_round(0, Seats(cutoffs={"A": 5}), timetable, claims) == (Seats(cutoffs={"A": 3}), ["S2", "S3"])


def test_a_seat_that_is_held_is_kept_beyond_the_limit():
    claims = pd.DataFrame([("S1", "A", math.inf, False), ("S2", "A", math.inf, False)], columns=CLAIM_COLUMNS)
    assert spread(Seats(), timetable_of([("A", "", "1", "", "", "", 1)]), claims, None) == Seats()


def test_a_course_that_is_likely_to_fill_has_a_fallback_in_the_same_week():
    hours = {"A": "Mon", "B": "Tue", "CLASHES": "Tue", "FILLS": "Wed", "SAME_HOURS": "Mon"}
    timetable = timetable_of([(course, "", "1", day, "08:00", "10:00", 20) for course, day in hours.items()])
    planner = WeekPlanner(timetable, Registrations.of(timetable, [("A", "1", 18), ("B", "", 17)]))
    assert [filling.is_likely_to_fill(planner, course) for course in ("A", "B", "UNLISTED")] == [True, False, False]
    assert not filling.is_likely_to_fill(replace(planner, registered=["A"]), "A")
    assert filling.fallback(planner, ["A", "B"], "A", hours, {"FILLS": 25}) == "SAME_HOURS"
    assert filling.fallback(planner, ["A", "B"], "A", ["CLASHES"], {}) is None
