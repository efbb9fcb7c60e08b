"""The situations that decide, beside the figure, whether a flag can help. Each is given as a student's first reason."""

import numpy as np

from recommendations.engine.current_courses.model import Prospects
from recommendations.engine.history import History
from recommendations.engine.outcomes.features import greatest
from recommendations.engine.risk import leaving
from recommendations.engine.risk.features import Factor
from recommendations.engine.risk.this_term import has_passing_total
from recommendations.engine.rows import ON_LEAVE

# A collapse is a term of two or more courses that are all lost, after passing this share of three or more attempts.
GOOD_RECORD = 0.8


def situations(history: History, done: leaving.DegreeCredits, running: Prospects) -> list[Factor]:
    """At most one applies to a student. They have no features, and so do not change the figure."""
    records, total = history.records, history.total
    on_leave, silent = history.outcome == ON_LEAVE, leaving.silent(history)
    here = ~on_leave & ~silent

    told = (records.settled | running.informed) & history.regular[records.term]
    term = greatest(history, records.term, told)[records.student]
    lately, earlier = records.attended & (records.term == term), records.settled & (records.term < term)
    behind = running.informed & ~has_passing_total(history, running) & (running.chance < 0.5)
    lost, of = total(lately & (behind | (records.settled & ~records.passed))), total(lately)
    passed, attempts = total(earlier & records.passed), total(earlier)
    collapsed = here & (attempts >= 3) & (passed >= GOOD_RECORD * attempts) & (lost >= 2) & (lost == of)
    values = {"passed": passed, "attempts": attempts, "count": lost, "in_progress": total(behind)}

    # A newcomer who has a total in some course takes part, and their first term can still be saved.
    taking_part = (total(records.settled) == 0) & (total(~np.isnan(running.quality)) > 0)
    no_credit = here & (total(records.passed) == 0) & (lost > 0) & (total(running.informed & ~behind) == 0)
    no_credit &= ~taking_part & ~history.truncated & ((lost == of) | (attempts > 0))
    return [
        Factor("on_leave", on_leave, {}, {}),
        Factor("may_have_finished", silent & done.may_have_finished & ~on_leave, {}, {}),
        Factor("collapse", collapsed, {}, values),
        Factor("no_credit", no_credit, {}, {}),
    ]
