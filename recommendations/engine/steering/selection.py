"""The set and the order that a student sees. With no wishes and no new records, they are the run's own."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from recommendations.engine.degrees.overview import Overview
from recommendations.engine.eligibility import Eligibility
from recommendations.engine.expressions import named_courses
from recommendations.engine.sets import LISTED, choose
from recommendations.engine.steering.preferences import Load, Preferences, favouring, pull, reweighted

# A fuller set has this share more courses, and at least one.
FULLER_BY = 0.25
# A lighter set keeps between these shares of the credits, as far as whole courses allow, and never less.
LIGHTEST, LIGHT_ENOUGH = 1 / 2, 5 / 6
_SLACK = 1e-6


@dataclass(frozen=True)
class Wishes:
    preferences: Preferences = field(default_factory=Preferences)
    # To be in the set. Where not all fit, the earlier ones win.
    wanted: Sequence[str] = ()
    # Those of `wanted` that come on top of the set, instead of taking a place in it.
    extra: Collection[str] = ()
    unwanted: Collection[str] = ()
    # For each course that may stand in for a required one, that one.
    substitutes: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Selection:
    """`eligibility` is one student's, today. `rows` are their stored rows of `Advice.courses` by course id, in order.

    `default_weights` are the run's, and `is_mix` says that its ranking is the `hybrid` mix itself. Wanted courses may
    go beyond `limit` only where nobody has stated it.
    """

    eligibility: Eligibility
    requirements: Overview
    rows: Mapping[str, Mapping[str, Any]]
    limit: float
    limit_stated: bool
    default_weights: Sequence[float]
    is_mix: bool = False
    wishes: Wishes = field(default_factory=Wishes)

    @cached_property
    def opened(self) -> list[str]:
        """Eligible courses that the run would have listed, had they been eligible then, or that staff have opened."""
        eligibility = self.eligibility
        listed = eligibility.eligible if len(self.rows) < LISTED else self.requirements.required | eligibility.waived
        found = [*self._replacing, *eligibility.ids(listed & eligibility.eligible)]
        return [course for course in dict.fromkeys(found) if course not in self.rows]

    @cached_property
    def superseded(self) -> dict[str, str]:
        """The courses that are not needed, each with the substitute that the student has or can take."""
        eligibility, index = self.eligibility, self.eligibility.catalogue.index
        held = (eligibility.done | eligibility.taking | eligibility.registered)[0]
        return {old: new for new, old in self.wishes.substitutes.items() if held[index[new]] or new in self._replacing}

    @cached_property
    def worth(self) -> dict[str, float]:
        """Every course that may be shown, the best first."""
        worth = self._candidates
        if self._pull or self._preferred:
            return dict(sorted(favouring(worth, self._preferred).items(), key=lambda pair: -pair[1]))
        return worth

    @cached_property
    def chosen(self) -> list[str]:
        """The set, in the order of `worth`."""
        eligibility, load = self.eligibility, self.wishes.preferences.load
        registered = set(eligibility.ids(eligibility.registered))
        places = [course for course in self._stored_set if course not in registered]
        extra = self._whole([course for course in self._forced if course in self.wishes.extra])
        size = (len(places) if self._stored_set else 1) + len(set(extra) - set(places))
        chosen = self._choose(size, self.limit, self._forced)
        if load == Load.FULLER:
            chosen = self._choose(len(chosen) + max(1, int(FULLER_BY * len(chosen))), self.limit, chosen)
        elif load == Load.LIGHTER:
            chosen = self._lighter(chosen)
        return self.in_order(chosen)

    def in_order(self, courses: Collection[str]) -> list[str]:
        """The best first. Courses that the run did not rank come last."""
        return [*(course for course in self.worth if course in courses), *sorted(set(courses) - self.worth.keys())]

    def edited(self, courses: Sequence[str], joining: Collection[str], leaving: Collection[str]) -> list[str]:
        """A set that the student has put together, changed by these courses and by no more than their rules demand.

        A course that joins brings its corequisites and replaces its equivalents, and one that leaves takes along those
        that need it in the same term. Nothing joins that would pass a stated limit.
        """
        catalogue = self.eligibility.catalogue
        wishing = replace(self, wishes=replace(self.wishes, wanted=[*joining, *courses]))
        joined = wishing._whole(list(joining))
        replaced = {
            catalogue.course_ids[e] for c in joined for e in catalogue.equivalent_to.get(catalogue.index[c], ())
        }
        kept = [course for course in courses if course not in leaving]
        kept = [course for course in kept if not wishing._loses_partner(course, leaving, {*kept, *joined})]
        result = {*kept, *joined} - replaced
        fits = not self.limit_stated or self.load_of(result) <= max(self.limit, self.load_of(courses)) + _SLACK
        return self.in_order(result if fits else kept)

    def _loses_partner(self, course: str, leaving: Collection[str], staying: Collection[str]) -> bool:
        partners = named_courses(self.eligibility.together(self.eligibility.catalogue.index[course]))
        return any(partner in leaving for partner in partners) and not self._choose(0, 0, [course], among=staying)

    def load_of(self, courses: Collection[str]) -> float:
        """The credits of these courses together with those that are already registered."""
        catalogue = self.eligibility.catalogue
        own = sum(catalogue.credits[catalogue.index[course]] for course in courses)
        return float(own + self.eligibility.history.registered_credits[0])

    def _lighter(self, usual: list[str]) -> list[str]:
        """Drops the last-chosen courses first, each with those that need it in the same term."""
        kept, load = usual, self.load_of(usual)
        for course in reversed(usual):
            rest = self._choose(len(kept), load, self._forced, among=set(kept) - {course})
            if rest and set(self._forced) <= set(rest) and self.load_of(rest) >= LIGHTEST * load - _SLACK:
                kept = rest
            if self.load_of(kept) <= LIGHT_ENOUGH * load + _SLACK:
                break
        return kept

    def _choose(
        self, size: int, limit: float, forced: Sequence[str], among: Collection[str] | None = None
    ) -> list[str]:
        """No course outside `worth` can join, not even as a corequisite."""
        catalogue = self.eligibility.catalogue
        worth = {catalogue.index[c]: value for c, value in self._priority.items() if among is None or c in among}
        chosen = choose(
            self.eligibility, 0, worth, limit if size > 0 else -1, size, [catalogue.index[c] for c in forced]
        )
        return [catalogue.course_ids[course] for course in chosen]

    @cached_property
    def _candidates(self) -> dict[str, float]:
        eligibility, rows, wishes = self.eligibility, self.rows, self.wishes
        worth = {course: row["worth"] for course, row in rows.items()}
        if self._pull:
            worth = reweighted(rows, wishes.preferences.weights, 1 if self.is_mix else self._pull)
        # Until a run scores it, an opened course comes right after the set.
        edge = min((worth[course] for course in rows if rows[course]["in_set"]), default=0.0)
        worth = dict.fromkeys(self.opened, edge * (1 - _SLACK)) | worth
        for new, old in self._replacing.items():
            worth[new] = max(worth[new], worth.get(old, 0.0))

        marks = np.zeros(eligibility.eligible.shape, bool)
        marks[0, [eligibility.catalogue.index[c] for c in (*worth, *wishes.wanted) if self._eligible(c)]] = True
        courses = [*worth, *eligibility.ids(eligibility.with_partners(marks))]
        barred = {*wishes.unwanted, *self.superseded.keys() - set(wishes.wanted)}
        return {course: worth.get(course, 0.0) for course in courses if course not in barred and self._eligible(course)}

    @cached_property
    def _pull(self) -> float:
        return pull(self.wishes.preferences.weights, self.default_weights)

    @cached_property
    def _preferred(self) -> set[str]:
        catalogue, liked = self.eligibility.catalogue, self.wishes.preferences.departments
        return {c for c in self._candidates if catalogue.departments[catalogue.department[catalogue.index[c]]] in liked}

    @cached_property
    def _priority(self) -> dict[str, float]:
        """`worth`, in which the run's own set comes first unless the student has steered the order."""
        lead = 0.0 if self._pull or self._preferred else 1 + max(self.worth.values(), default=0)
        return {course: value + lead * (course in self._stored_set) for course, value in self.worth.items()}

    @cached_property
    def _stored_set(self) -> list[str]:
        stand_in = {old: new for new, old in self._replacing.items()}
        return list(dict.fromkeys(stand_in.get(course, course) for course, row in self.rows.items() if row["in_set"]))

    @cached_property
    def _replacing(self) -> dict[str, str]:
        """The substitutes that can be taken now, for courses that are still open."""
        eligibility, index = self.eligibility, self.eligibility.catalogue.index
        return {
            new: old
            for new, old in self.wishes.substitutes.items()
            if self._eligible(new) and new not in self.wishes.unwanted and not eligibility.done[0, index[old]]
        }

    @cached_property
    def _forced(self) -> list[str]:
        """The wanted courses that the rules allow together."""
        kept: list[str] = []
        for course in self.wishes.wanted:
            whole = self._whole([*kept, course]) if course in self.worth else []
            if course in whole and (not self.limit_stated or self.load_of(whole) <= self.limit + _SLACK):
                kept.append(course)
        return kept

    def _whole(self, courses: list[str]) -> list[str]:
        """These with their corequisites."""
        return self._choose(0, 0, courses) if courses else []

    def _eligible(self, course_id: str) -> bool:
        course = self.eligibility.catalogue.index.get(course_id)
        return course is not None and bool(self.eligibility.eligible[0, course])
