"""Decides what a student's record should say about an offering."""

from collections.abc import Sequence
from typing import NamedTuple

from recommendations.engine.vocabulary import Status
from recommendations.records.moodle.doubts import doubts_about, in_words
from recommendations.records.moodle.fetching import Participant
from recommendations.records.moodle.grade_tree import Node, categories_in, mark_of
from recommendations.records.moodle.gradebook_reading import Gradebook
from recommendations.records.moodle.grading import UNKNOWN, Grading, Result
from recommendations.records.moodle.offerings import MoodleOffering

IN_PROGRESS = Result("", Status.IN_PROGRESS)
NEEDS_PASS_PERCENT = "Results are unknown until the “percentage that passes” is set under “Moodle site”"


class Verdict(NamedTuple):
    result: Result
    # Why the registrar has to settle it, if so, and what Moodle's total would give as it stands.
    doubt: str = ""
    as_it_stands: Result = UNKNOWN


class ResultRules:
    """`own_pass_mark` is False where the institution has not said which percentage passes."""

    def __init__(self, grading: Grading, own_pass_mark: bool) -> None:
        self.grading, self.own_pass_mark = grading, own_pass_mark

    def verdict(self, offering: MoodleOffering, enrolments: Sequence[Participant], notes: set[str]) -> Verdict | None:
        """For one student, who may be in several of the offering's courses. None if they are not taking it."""
        active = [each for each in enrolments if each.active]
        if not offering.finished:
            return Verdict(IN_PROGRESS if offering.begun else Result("", Status.REGISTERED)) if active else None
        graded = [(each.gradebook, each) for each in active or enrolments if each.gradebook and each.gradebook.in_use]
        if offering.being_marked and any(_is_unreleased(gradebook, each.user.id) for gradebook, each in graded):
            # A record would tell the student what the teacher has not released.
            return Verdict(IN_PROGRESS)
        verdicts = {self._final(gradebook, each.user.id, notes) for gradebook, each in graded}
        if len(verdicts) > 1:
            notes.add("Students have different totals in these courses: ignore those that do not hold the result")
            return Verdict(UNKNOWN, "Different totals in " + " and ".join(str(each.course) for _, each in graded))
        return verdicts.pop() if verdicts else Verdict(UNKNOWN)

    def _final(self, gradebook: Gradebook, user: int, notes: set[str]) -> Verdict:
        total = gradebook.work.totals[user]
        if gradebook.lacks_items or total.withheld:
            return Verdict(UNKNOWN)
        result = total.final(self.grading, self.own_pass_mark)
        if result is None:
            notes.add(f"The meaning of “{total.word}” is not known: add it to the scale words")
            return Verdict(UNKNOWN)
        if result == UNKNOWN and total.percent is not None and self.grading.needs_pass_percent:
            notes.add(NEEDS_PASS_PERCENT)
            return Verdict(UNKNOWN)
        doubts = doubts_about(gradebook.work, user)
        if doubts := [doubt for doubt in doubts if result.status != Status.PASSED or not doubt.only_if_failed]:
            # A class without any total does not keep its grades in Moodle, and there is nothing to settle.
            return Verdict(UNKNOWN, in_words(doubts) if gradebook.has_totals else "", result)
        share = total.running(self.grading) or UNKNOWN
        if (result.status, share.status) == (Status.FAILED, Status.PASSED) and _has_lower_maximum(gradebook, user):
            return Verdict(UNKNOWN, "Below the grade to pass, but out of fewer points than the class", share)
        return Verdict(result)


def _is_unreleased(gradebook: Gradebook, user: int) -> bool:
    """An old activity that is hidden and was never used holds nothing back."""
    work, total = gradebook.work, gradebook.work.totals[user]
    rows: list[Node] = [*categories_in(work.top), *(item for item in work.coursework if item not in work.unused)]
    return gradebook.lacks_items or total.withheld or any(mark_of(row, total).hidden for row in rows)


def _has_lower_maximum(gradebook: Gradebook, user: int) -> bool:
    """Moodle compares the grade to pass with raw points, so it can fail someone for work that was excused."""
    work = gradebook.work
    maxima = {
        each: mark.maximum or 0 for each, total in work.totals.items() if (mark := mark_of(work.top, total)).given
    }
    return user in maxima and maxima[user] < max(maxima.values())
