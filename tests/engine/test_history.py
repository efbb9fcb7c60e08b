import numpy as np

from recommendations.engine.history import History
from recommendations.engine.rows import GRADUATED, IN_PROGRESS, NO_OUTCOME, PASSED
from tests.support.university import make_tables

TABLES = make_tables(
    records="""
        student_id,term,course_id,grade,status
        steady,Fall 2022,A,8,passed
        steady,Spring 2023,B,8,passed
        steady,Summer 2023,C,8,passed
        steady,Fall 2023,D,4,failed
        steady,Spring 2024,D,9,passed
        back,Fall 2022,A,8,passed
        back,Fall 2023,B,8,passed
        early,Fall 2023,A,8,passed
        silent,Fall 2022,A,2,failed
        away,Fall 2022,A,8,passed
        done,Fall 2023,A,8,passed
        undone,Fall 2022,A,8,passed
        undone,Spring 2023,B,8,passed
        later,Spring 2024,A,8,passed
    """,
    students="""
        student_id,programme,start_term,outcome,outcome_term
        steady,CS,Fall 2022,graduated,Spring 2024
        back,CS,Fall 2022,,
        early,CS,Fall 2021,,
        away,CS,Fall 2022,on_leave,Spring 2023
        done,CS,Fall 2023,graduated,Fall 2023
        undone,CS,Fall 2022,left,Fall 2022
        new,CS,Spring 2024,,
        future,CS,Fall 2024,,
    """,
    terms="term\nSpring 2022",
    programmes="""
        student_id,programme,from_term,until_term
        back,CS,Fall 2022,Spring 2023
        back,ART,Fall 2023,
        steady,CS,Fall 2022,
        steady,ART,Spring 2023,
    """,
    curriculum="""
        programme,from_term,group,course_id
        CS,,core,A
        ART,,core,B
        ART,Fall 2023,core,C
    """,
)
HISTORY = History.of(TABLES, "Spring 2024")


def by_id(values, history=HISTORY):
    return dict(zip(history.students.ids, np.asarray(values).tolist(), strict=True))


def test_who_is_current():
    assert set(HISTORY.students.ids[HISTORY.current]) == {"steady", "back", "early", "away", "undone", "new"}


def test_summers_and_leave_are_no_semesters_but_terms_before_the_records_are():
    semesters = by_id(HISTORY.semester)
    assert [semesters[name] for name in ("steady", "back", "early", "new")] == [4, 3, 4, 1]
    assert HISTORY.students.ids[HISTORY.truncated].tolist() == ["early"]


def test_changers_and_double_majors_follow_the_version_of_their_entry():
    def followed(student_id, history=HISTORY):
        return [(c.programme, c.from_term) for c in history.curricula(history.students.ids.tolist().index(student_id))]

    assert followed("back") == [("ART", "Fall 2023")]
    assert followed("steady") == [("ART", ""), ("CS", "")]
    assert followed("back", HISTORY.at(HISTORY.calendar.position["Spring 2023"])) == [("CS", "")]


def test_an_earlier_view_equals_the_history_of_that_term():
    view, direct = HISTORY.at(HISTORY.calendar.position["Fall 2023"]), History.of(TABLES, "Fall 2023")
    np.testing.assert_equal(view.records, direct.records)
    for name in ("semester", "current", "programme", "outcome", "begun"):
        np.testing.assert_equal(getattr(view, name), getattr(direct, name))


def test_a_pending_view_hides_results_outcomes_and_the_summer():
    pending = HISTORY.at(HISTORY.now, pending=True)
    assert (by_id(HISTORY.outcome)["done"], by_id(pending.outcome)["done"]) == (GRADUATED, NO_OUTCOME)
    assert (HISTORY.pending_share, pending.pending_share) == (0, 1)
    assert pending.finished_terms.tolist() == HISTORY.finished_terms.tolist()[:-1]
    records = HISTORY.at(HISTORY.calendar.position["Fall 2023"], pending=True).records
    assert records.term.max() == HISTORY.calendar.position["Spring 2023"]
    latest = records.term == records.term.max()
    assert (records.status[latest] == IN_PROGRESS).all()
    assert np.isnan(records.quality[latest]).all()


def test_a_selection_keeps_each_students_own_figures():
    some = HISTORY.select(np.array([7, 1, 3]))
    assert by_id(some.semester, some).items() <= by_id(HISTORY.semester).items()
    assert by_id(some.last_term, some).items() <= by_id(HISTORY.last_term).items()


def test_a_scenario_moves_on_a_term():
    after = HISTORY.after_passing(np.array([0]), np.array([1]))
    assert (after.term, after.semester[0]) == ("Fall 2024", HISTORY.semester[0] + 1)
    assert after.records.status[after.records.term == HISTORY.now].tolist() == [PASSED]


def test_transfers_and_registrations_begin_no_term():
    records = "student_id,term,course_id,status\nS,2023.1,A,passed\nS,2023.2,B,registered\nN,2023.2,A,transfer"
    assert make_tables(records=records).next_term() == "2023.2"
