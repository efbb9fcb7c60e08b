"""What a backtest knows of the time before a term."""

from recommendations.engine.evaluation.past import Hindsight, PastTerm, View
from recommendations.engine.history import History
from tests.support.university import make_tables


def test_an_approval_for_a_later_entrant_is_not_known():
    tables = make_tables(
        records="student_id,term,course_id,grade,status\nearly,Fall 2024,A,8,passed\n"
        "early,Spring 2025,B,8,passed\nlate,Fall 2025,A,8,passed",
        students="student_id,programme,start_term\nearly,P,Fall 2024\nlate,P,Fall 2025",
        approvals="student_id,programme,requirement\nlate,P,Recital",
    )
    known = PastTerm(Hindsight(tables), "Spring 2025").known(View.GRADES_KNOWN)
    assert known.approvals.empty
    assert History.of(known, "Spring 2025").students.ids.tolist() == ["early"]
