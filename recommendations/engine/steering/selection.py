"""The set and the order that a student sees. With no wishes and no new records, they are the run's own."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from recommendations.engine.corequisites import with_partners
from recommendations.engine.eligibility import Eligibility
from recommendations.engine.expressions import named_courses
from recommendations.engine.remaining import RemainingWork
from recommendations.engine.sets import LISTED, ChosenSet, choose_set, set_facts
from recommendations.engine.steering.preferences import Load, Preferences, favouring, pull, reweighted
from recommendations.engine.steering.week import fitting
from recommendations.engine.timetable.competing import with_hours_freed
from recommendations.engine.timetable.seating import SEAT_MARKS
from recommendations.engine.timetable.weeks import WeekPlanner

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
class SteeredSet:
    """`work` is one student's, today. `rows` are their stored rows of `Advice.courses` by course id, in order.

    `default_weights` are the run's, and `is_mix` says that its ranking is the `hybrid` mix itself. Wanted courses may
    go beyond `limit` only where nobody has stated it. `run_set` is the set as the run chose it.
    """

    work: RemainingWork
    rows: Mapping[str, Mapping[str, Any]]
    run_set: Collection[str]
    limit: float
    limit_stated: bool
    default_weights: Sequence[float]
    week: WeekPlanner
    is_mix: bool = False
    wishes: Wishes = field(default_factory=Wishes)

    @property
    def eligibility(self) -> Eligibility:
        return self.work.eligibility

    @cached_property
    def opened(self) -> list[str]:
        """Eligible courses that the run would have listed, had they been eligible then, or that staff have opened."""
        eligibility = self.eligibility
        listed = eligibility.eligible if len(self.rows) < LISTED else self.work.needed | eligibility.waived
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
        return self.in_order(self._ids(self._chosen.courses))

    def set_facts(self, course_id: str) -> dict[str, Any]:
        """The cells of the course's row that depend on the set, such as what leaving it for later costs."""
        return set_facts(self.work, self._chosen, self.eligibility.catalogue.index[course_id])

    def counts(self, course_id: str) -> bool:
        """Whether the course may be taken now, and counts towards the degree or leads to one that does."""
        return bool(self.work.useful[0, self.eligibility.catalogue.index[course_id]])

    @property
    def first_choices(self) -> list[str]:
        """The courses that the set would hold if hours and seats were no obstacle."""
        needed = self._ids(self._chosen.clashes)
        marked = [c for c, row in self.rows.items() if row["required"] and any(map(row.get, SEAT_MARKS))]
        needed += [course for course in marked if not self.week.fits([course])]
        return [course for course in dict.fromkeys([*self._stored_set, *needed]) if course in self.worth]

    def in_order(self, courses: Collection[str]) -> list[str]:
        """The best first. Courses that the run did not rank come last."""
        return [*(course for course in self.worth if course in courses), *sorted(set(courses) - self.worth.keys())]

    def edited(self, courses: Sequence[str], joining: Collection[str], leaving: Collection[str]) -> list[str]:
        """A set that the student has put together, changed by these courses and by no more than their rules demand.

        A course that joins brings its corequisites and replaces its equivalents, and one that leaves takes along those
        that need it in the same term. Nothing joins that would pass a stated limit, or bring a clash into the week.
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
        fits = fits and self.week.fits({*fitting(self.week, [c for c in kept if c in result]), *joined})
        return self.in_order(result if fits else kept)

    def _loses_partner(self, course: str, leaving: Collection[str], staying: Collection[str]) -> bool:
        return any(partner in leaving for partner in self._partners(course)) and not self._whole([course], staying)

    def _partners(self, course: str) -> Iterable[str]:
        return named_courses(self.eligibility.together(self.eligibility.catalogue.index[course]))

    def load_of(self, courses: Collection[str]) -> float:
        """The credits of these courses together with those that are already registered or running."""
        catalogue = self.eligibility.catalogue
        own = sum(catalogue.credits[catalogue.index[course]] for course in courses)
        return float(own + self.eligibility.history.committed_credits[0])

    @cached_property
    def _chosen(self) -> ChosenSet:
        """The run's set keeps its size and, unless the student has steered the order, its courses."""
        registered = self.eligibility.ids(self.eligibility.registered)
        extra = self._whole([course for course in self._forced if course in self.wishes.extra])
        stand_ins = {new for new, old in self._replacing.items() if old in self.run_set}
        size = len({*self.run_set, *{*extra} - stand_ins} - {*registered})
        usual = self._choose([] if self._pull or self._preferred else self._stored_set, size if self.run_set else None)
        courses = self._ids(usual.courses)
        if self.wishes.preferences.load == Load.FULLER:
            return self._choose(courses, len(courses) + max(1, int(FULLER_BY * len(courses))))
        if self.wishes.preferences.load == Load.LIGHTER:
            load = self.load_of(courses)
            lighter = (
                one
                for one in self._smaller_sets(courses)
                if one.courses and LIGHTEST * load - _SLACK <= self.load_of(self._ids(one.courses)) < load
            )
            return next(lighter, usual)
        return usual

    def _smaller_sets(self, usual: list[str]) -> Iterator[ChosenSet]:
        """The best one that is light enough and, as whole courses may make that too light, those with one course less."""
        best = self._ids(self._choose(usual, load=LIGHT_ENOUGH * self.load_of(usual), among=usual).courses)
        # A lab is of little use without its lecture.
        orphans = {partner for course in usual if course not in best for partner in self._partners(course)}
        best = [course for course in best if course not in orphans]
        yield self._choose(best, len(best), among=best)
        for course in reversed(self.in_order(usual)):
            if course not in self._forced:
                rest = [other for other in usual if other != course]
                yield self._choose(rest, len(rest), among=rest)

    def _choose(
        self, kept: list[str], size: int | None = None, load: float | None = None, among: Collection[str] | None = None
    ) -> ChosenSet:
        """A course whose free seats the run has advised to others joins only if it is wanted."""
        index, wanted = self.eligibility.catalogue.index, self._whole(self._forced)
        worth = {
            index[course]: value
            for course, value in self.worth.items()
            if course in wanted
            or ((among is None or course in among) and not self.rows.get(course, {}).get("seats_short"))
        }
        rivals = {index[course]: row for course, row in self.rows.items() if row.get("all_claims") and course in index}
        claims = {course: (row["claim"], row["all_claims"]) for course, row in rivals.items()}
        # A course of the plan B may still be taken, so it keeps its claim.
        barred = [course for course, row in rivals.items() if course not in worth and not row["plan_b"]]
        return choose_set(
            self.work,
            0,
            with_hours_freed(worth, claims, barred, self.week, self.eligibility.catalogue.course_ids),
            self.limit,
            wanted=[index[course] for course in self._forced],
            kept=[index[course] for course in kept],
            size=size,
            load=load,
            week=self.week if self.week.timetable else None,
        )

    def _ids(self, courses: Iterable[int]) -> list[str]:
        return [self.eligibility.catalogue.course_ids[course] for course in courses]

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
        """The wanted courses that the rules and the week allow together."""
        kept: list[str] = []
        for course in self.wishes.wanted:
            whole = self._whole([*kept, course]) if course in self.worth else []
            is_within_limit = not self.limit_stated or self.load_of(whole) <= self.limit + _SLACK
            if course in whole and is_within_limit and self.week.fits(whole):
                kept.append(course)
        return kept

    def _whole(self, courses: list[str], among: Collection[str] | None = None) -> list[str]:
        """These with their corequisites. No course outside `worth` can join, not even as one of those."""
        index = self.eligibility.catalogue.index
        worth = {index[course]: value for course, value in self.worth.items() if among is None or course in among}
        return self._ids(with_partners(self.eligibility, 0, worth, [index[course] for course in courses]))

    def _eligible(self, course_id: str) -> bool:
        course = self.eligibility.catalogue.index.get(course_id)
        return course is not None and bool(self.eligibility.eligible[0, course])
