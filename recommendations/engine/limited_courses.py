"""Courses of which each would count for a degree, but maybe not all together, as under "at most 2 of these"."""

from collections.abc import Sequence
from functools import cached_property

from recommendations.engine.degrees.audit import Auditor
from recommendations.engine.degrees.gathering import PassSource
from recommendations.engine.degrees.rulebook import Match
from recommendations.engine.degrees.wanted import course_matches
from recommendations.engine.eligibility import Eligibility


class LimitedCourses:
    """Asks the audit, which is too slow to ask about every course, only where a cap or a minimum could matter."""

    def __init__(self, eligibility: Eligibility) -> None:
        self._eligibility = eligibility
        self._limited: dict[tuple[int, ...], frozenset[int]] = {}
        self._wanted: dict[tuple[int, frozenset[int]], frozenset[str]] = {}

    def of(self, student: int) -> frozenset[int]:
        """The courses that fall under a cap of the student's rules, or do not help with a minimum that is over them."""
        if (versions := tuple(self._eligibility.history.versions[student].tolist())) not in self._limited:
            self._limited[versions] = self._limited_under(versions)
        return self._limited[versions]

    def counts(self, student: int, chosen: Sequence[int], course: int) -> bool:
        """Whether no cap or minimum keeps the course from counting beside those that are chosen."""
        limited = self.of(student)
        if course not in limited or limited.isdisjoint(chosen):
            return True
        if (case := (student, frozenset(chosen))) not in self._wanted:
            self._wanted[case] = self._wanted_beside(*case)
        return self._eligibility.catalogue.course_ids[course] in self._wanted[case]

    @cached_property
    def _auditor(self) -> Auditor:
        return Auditor(self._eligibility)

    def _wanted_beside(self, student: int, chosen: frozenset[int]) -> frozenset[str]:
        planned = [self._eligibility.catalogue.course_ids[course] for course in sorted(chosen)]
        return frozenset(self._auditor.audit(student, planned).wanted)

    def _limited_under(self, versions: tuple[int, ...]) -> frozenset[int]:
        curricula = self._eligibility.catalogue.curricula
        rulebook = curricula.rulebook([curricula.versions[version] for version in versions])
        if not rulebook.limits:
            return frozenset()
        caps = {cap for node in rulebook.nodes for cap in node.caps}

        def is_limited(match: Match) -> bool:
            missed = (limit for limit in rulebook.limits if limit not in caps and limit not in match.limits)
            return bool(caps & match.limits) or any(leaf in limit.leaves for limit in missed for leaf in match.free)

        matched = course_matches(PassSource(self._eligibility), rulebook)
        limited = list(map(is_limited, matched.matches))
        return frozenset(course for course, group in enumerate(matched.group_of_course.tolist()) if limited[group])
