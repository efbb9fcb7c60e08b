"""Keeps the set that each student was advised, and later notes whether they followed it and how they fared."""

import numpy as np
from django.db.models import Exists, OuterRef, Q, Subquery

from recommendations.advising.casework.models import AdvisedSet
from recommendations.advising.casework.screening.returns import Returns
from recommendations.engine.history import History
from recommendations.records.bulk import store_rows
from recommendations.records.models import Record
from recommendations.runs.published import current_run, risks

# A student has followed a set if they took at least this share of its courses.
FOLLOWED_SHARE = 2 / 3


def keep_sets() -> None:
    """Copy the published sets that have changed.

    A student's set is final once they have a record in its term, as later sets merely repeat their registrations.
    """
    if (run := current_run()) is None:
        return
    own = {"student": OuterRef("student"), "term": run.term}
    changed = run.advice.filter(
        ~Exists(Record.objects.filter(**own)),
        ~Exists(AdvisedSet.objects.filter(**own, course_ids=OuterRef("course_set"))),
        student__no_training=False,
    ).exclude(course_set=[])
    risk = Subquery(risks().filter(student=OuterRef("student")).values("risk")[:1])
    store_rows(
        [
            AdvisedSet(student_id=student_id, term=run.term, course_ids=course_ids, risk=figure)
            for student_id, course_ids, figure in changed.values_list("student", "course_set", risk)
        ],
        key=["student", "term"],
        updated=["course_ids", "risk", "advised_at"],
    )


def note_results(history: History, returns: Returns) -> None:
    """Fill in the sets of terms that are over. One is looked at again while its student may still come back."""
    over = history.calendar.names[: history.latest]
    undecided = AdvisedSet.objects.filter(
        ~Q(came_back=True) | Q(followed__isnull=False, share_passed=None), term__in=over
    )
    starts = np.searchsorted(history.records.student, np.arange(len(history) + 1))
    changed = []
    for advised in undecided:
        if (row := returns.row_of.get(advised.student_id)) is not None:
            before = (advised.followed, advised.share_passed, advised.came_back)
            _fill(advised, history, slice(starts[row], starts[row + 1]))
            advised.came_back = returns.came_back(advised.student_id, advised.term)
            if (advised.followed, advised.share_passed, advised.came_back) != before:
                changed.append(advised)
    store_rows(changed, ["id"], ["followed", "share_passed", "came_back"])


def _fill(advised: AdvisedSet, history: History, own_records: slice) -> None:
    records = history.records
    in_term = records.term[own_records] == history.calendar.position[advised.term]
    taken = {history.catalogue.course_ids[course] for course in records.course[own_records][in_term]}
    results = records.passed[own_records][in_term & records.settled[own_records]]
    share_taken = len(taken.intersection(advised.course_ids)) / len(advised.course_ids)
    advised.followed = share_taken >= FOLLOWED_SHARE if taken else None
    advised.share_passed = float(results.mean()) if len(results) else None
