"""The choice of sections, against trying every combination."""

from datetime import date, timedelta
from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recommendations.engine.history import History
from recommendations.engine.timetable import search
from recommendations.engine.timetable.competing import liking_of_hours
from recommendations.engine.timetable.seats import Registrations
from recommendations.engine.timetable.sections import DayPart, Meeting
from recommendations.engine.timetable.weeks import DAY_COST, SLIGHT_DAY_COST, WeekPlanner, WeekWishes
from tests.support.timetables import timetable_of
from tests.support.university import make_tables

HALVES = [(None, None), (None, None), (None, date(2027, 3, 15)), (date(2027, 3, 16), None), (date(2027, 3, 1), None)]
HALVES += [(None, date(2027, 3, 3)), (date(2027, 3, 3), None)]
TERM_DAYS = [date(2027, 2, 15) + timedelta(days) for days in range(50)]


@st.composite
def meetings(draw):
    starts = draw(st.sampled_from([8, 9, 10, 14, 18]))
    return (
        draw(st.sampled_from("ABCD")),
        draw(st.sampled_from(["", "", "lab"])),
        draw(st.sampled_from("123")),
        draw(st.sampled_from(["Mon", "Tue", "Mon Wed", ""])),
        f"{starts:02}:00",
        f"{starts + draw(st.integers(1, 2)):02}:00",
        draw(st.sampled_from([None, 30, 1])),
        *draw(st.sampled_from(HALVES)),
    )


def overlap(one, other):
    in_hours = one.weekday == other.weekday and one.starts < other.ends and other.starts < one.ends
    days = (day for day in TERM_DAYS if day.weekday() == one.weekday)
    return in_hours and any(
        all((m.first_day or day) <= day <= (m.last_day or day) for m in (one, other)) for day in days
    )


def every_week(planner, course_ids):
    def is_open(section):
        is_blocked = any(overlap(m, hours) for m in section.meetings for hours in planner.wishes.blocked)
        return not is_blocked and section.seats > planner.registrations.by_section[section.key]

    kinds = [filter(is_open, sections) for c in course_ids for sections in planner.timetable.kinds(c).values()]
    return [
        week
        for week in product(*kinds)
        if not any(overlap(a, b) for one, other in combinations(week, 2) for a in one.meetings for b in other.meetings)
    ]


def cost(planner, week):
    days = len({meeting.weekday for section in week for meeting in section.meetings})
    return round(
        sum(map(planner.dislike, week)) + days * (DAY_COST if planner.wishes.fewer_days else SLIGHT_DAY_COST), 6
    )


@given(
    st.lists(meetings(), min_size=1, max_size=16),
    st.lists(st.sampled_from([Meeting(day, 0, ends) for day in range(3) for ends in (540, 900)]), max_size=1),
    st.sampled_from([None, *DayPart]),
    st.booleans(),
)
def test_the_search_agrees_with_brute_force(rows, blocked, day_part, fewer_days):
    timetable, wishes = timetable_of(rows), WeekWishes(blocked, day_part, fewer_days)
    taken = Registrations.of(timetable, [("A", "1", 1)] * any(row[0] == "A" and row[2] == "1" for row in rows))
    planner, courses = WeekPlanner(timetable, taken, wishes, attended=(1, 0, 3)), list("ABCD")
    expected = [] if planner.is_full("A") else every_week(planner, courses)
    weeks = planner.weeks(courses, count=3)
    assert planner.fits(courses) == bool(weeks) == bool(expected)
    assert all(set(week) in map(set, expected) for week in weeks)
    if weeks:
        assert cost(planner, weeks[0]) == min(cost(planner, week) for week in expected)
        assert [cost(planner, week) for week in weeks] == sorted(cost(planner, week) for week in weeks)
    else:
        blamed = planner.conflict(courses).course_ids
        assert not planner.fits(blamed)
        assert all(planner.fits(set(blamed) - {course}) for course in blamed)


TABLES = make_tables(
    records="""
        student_id,term,course_id,grade,status,sections
        night,2026.2,OLD,7,passed,N
        night,2027.1,R,,registered,1
        day,2026.2,OLD,7,passed,M
        day,2027.1,R,,registered,
    """,
    sections="""
        term,course_id,section,days,starts,ends,seats
        2026.2,OLD,M,Mon,08:00,10:00,
        2026.2,OLD,N,Mon,19:00,21:00,
        2027.1,A,M,Mon,08:00,10:00,
        2027.1,A,N,Mon,19:00,21:00,2
        2027.1,B,1,Tue,19:00,21:00,
        2027.1,R,1,Tue,20:00,22:00,1
        2027.1,R,2,Wed,20:00,22:00,1
    """,
)
HISTORY = History.of(TABLES, "2027.1")
TIMETABLE = HISTORY.catalogue.timetable(HISTORY.term)
DAY, NIGHT = 0, 1


def names(week):
    return [f"{section.course_id}{section.name}" for section in week]


def test_the_first_choice_follows_the_hours_attended_unless_the_student_says_otherwise():
    assert names(WeekPlanner.of(HISTORY, NIGHT).weeks(["A"])[0]) == ["AN", "R1"]
    assert names(WeekPlanner.of(HISTORY, DAY).weeks(["A"])[0])[0] == "AM"
    assert names(WeekPlanner.of(HISTORY, NIGHT, WeekWishes(day_part=DayPart.MORNING)).weeks(["A"])[0])[0] == "AM"
    assert list(map(names, WeekPlanner.of(HISTORY, NIGHT, WeekWishes(pinned={("A", "", "M")})).weeks(["A"]))) == [
        ["AM", "R1"]
    ]


def test_a_registered_section_stays_and_a_registration_without_one_gives_way():
    assert WeekPlanner.of(HISTORY, NIGHT).conflict(["A", "B"]) == (["B"], True, False, False, False)
    full = Registrations.of(TIMETABLE, [("R", "", 2)])
    assert list(map(names, WeekPlanner.of(HISTORY, DAY, registrations=full).weeks(["B"]))) == [["B1", "R2"]]


def test_blocked_hours_and_full_sections_are_named():
    at_work = WeekWishes(blocked=[Meeting(0, 7 * 60, 17 * 60)])
    planner = WeekPlanner.of(HISTORY, NIGHT, at_work, Registrations.of(TIMETABLE, [("A", "N", 2)]))
    assert planner.conflict(["A"]) == (["A"], False, True, False, True)


def test_a_registration_without_a_section_avoids_blocked_hours_and_full_sections_while_it_can():
    def weeks(blocked_days, full=()):
        wishes = WeekWishes([Meeting(day, 0, 24 * 60) for day in blocked_days])
        taken = Registrations.of(TIMETABLE, [("R", name, 1) for name in full])
        return sorted(map(names, WeekPlanner.of(HISTORY, DAY, wishes, taken).weeks([])))

    assert weeks([1]) == weeks([], full="1") == weeks([2], full="1") == [["R2"]]
    assert weeks([1, 2]) == weeks([], full="12") == [["R1"], ["R2"]]


def test_half_terms_that_share_a_day_clash_only_if_both_meet_on_it():
    wednesday = date(2027, 3, 10)
    for day, fits in (("Tue", True), ("Wed", False)):
        hours = ("", "1", day, "09:00", "10:00", None)
        timetable = timetable_of([("A", *hours, None, wednesday), ("B", *hours, wednesday, None)])
        assert WeekPlanner(timetable).fits("AB") == fits


def test_a_kind_is_the_same_in_any_letter_case():
    timetable = timetable_of([("A", "lecture", "1", "Mon", "09:00", "10:00"), ("A", "Lecture", "2", "", "", "")])
    assert sorted(map(names, WeekPlanner(timetable).weeks("A"))) == [["A1"], ["A2"]]


def test_a_course_that_runs_on_into_the_term_keeps_its_hours_and_its_section():
    tables = make_tables(
        courses="course_id,spans_terms\nYEAR,2\nA,\nB,",
        records="student_id,term,course_id,grade,status,sections\nS,2026.2,YEAR,,in_progress,Y",
        sections="""
            term,course_id,section,days,starts,ends
            2027.1,YEAR,X,Mon,08:00,10:00
            2027.1,YEAR,Y,Tue,08:00,10:00
            2027.1,A,1,Mon,08:00,10:00
            2027.1,B,1,Tue,08:00,10:00
        """,
    )
    planner = WeekPlanner.of(History.of(tables, "2027.1"))
    assert (list(map(names, planner.weeks("A"))), planner.fits("B")) == ([["A1", "YEARY"]], False)


def test_without_offerings_a_course_with_sections_is_on_offer():
    tables = make_tables(
        courses="course_id,spans_terms\nSPRING,\nMOVED,\nAUTUMN,\nYEAR,2",
        records="""
            student_id,term,course_id,grade,status
            S,2026.1,SPRING,7,passed
            S,2026.2,MOVED,7,passed
            S,2026.2,AUTUMN,7,passed
            S,2026.2,YEAR,,in_progress
        """,
        sections="term,course_id,section\n2027.1,MOVED,1\n2027.1,YEAR,1",
    )
    catalogue = History.of(tables, "2027.1").catalogue
    assert [c for c in catalogue.course_ids if catalogue.offered("2027.1")[catalogue.index[c]]] == ["MOVED", "SPRING"]


def test_a_course_is_less_likely_for_a_student_who_avoids_its_hours():
    courses = np.array([HISTORY.catalogue.index[course] for course in ("A", "B", "OLD")])
    night, day = (liking_of_hours(HISTORY, np.full(3, student), courses).tolist() for student in (NIGHT, DAY))
    assert (night, day) == ([1, 1, 1], [1, pytest.approx(3**-0.25), 1])


def test_a_course_without_sections_fits_any_week():
    assert WeekPlanner.of(HISTORY, NIGHT).fits(["OLD", "UNLISTED"])


def test_a_hopeless_search_ends(monkeypatch):
    hours = [(day, f"{hour}:00", f"{hour}:50") for day in ("Mon", "Tue", "Wed") for hour in range(10, 18)]
    rows = [(f"C{course}", "", str(number), *slot) for course in range(25) for number, slot in enumerate(hours)]
    monkeypatch.setattr(search, "MAX_STEPS", 200)
    planner = WeekPlanner(timetable_of(rows))
    assert planner.fits(f"C{course}" for course in range(24))
    assert not planner.fits(f"C{course}" for course in range(25))


def test_a_newcomer_gets_day_classes_where_there_are_any():
    timetable = timetable_of([("A", "", "N", "Mon", "19:00", "21:00"), ("A", "", "M", "Mon", "09:00", "11:00")])
    planner = WeekPlanner(timetable, Registrations())
    assert names(planner.weeks(["A"])[0]) == ["AM"]
    assert sorted(map(planner.dislike, timetable.kinds("A")[""])) == [0, 0.5]
