"""What the planner needs to know about one student today. Import it where it is used: it loads pandas."""

from math import isnan

import numpy as np
from django.utils.functional import cached_property

from recommendations.advising.plans.models import Plan
from recommendations.advising.plans.signals import unwanted_courses
from recommendations.engine.history import History
from recommendations.engine.planner.checker import Check, check
from recommendations.engine.planner.context import Draft, PlanContext
from recommendations.engine.planner.costs import PlanPreferences
from recommendations.engine.vocabulary import Status
from recommendations.records.models import Record, Student
from recommendations.runs import published
from recommendations.runs.models import Settings

# The run's share in a course's worth.
RANKED = 0.6
UNWANTED = -3.0
# With no limit, no run and no study plan to go by, a term holds this many ordinary courses.
ORDINARY_LOAD = 5


class Situation:
    """An `InputError` if no records have been imported yet."""

    def __init__(self, student: Student, history: History | None = None) -> None:
        self.student, self.run = student, published.current_run()
        history = history or published.history_of(student.pk, run=self.run)
        results = Record.objects.filter(student=student, term=history.term).exclude(status=Status.REGISTERED)
        self.outlook = PlanContext(history, dict(results.values_list("course", "status")))
        self.catalogue = self.outlook.catalogue
        self.programme = self.catalogue.programmes[self.outlook.history.programme[0]]

    @cached_property
    def advice(self) -> published.StoredAdvice | None:
        return published.advice_of(self.student.pk, self.run) if self.run else None

    @cached_property
    def stated_limit(self) -> float | None:
        """The most credits in a term, where the institution has set that."""
        return Settings.get().options().for_programme(self.programme).stated_limit(self.catalogue.institution)

    @cached_property
    def limit(self) -> float:
        """The stated limit, or else a usual full load, which leaves room for the largest required course."""
        if self.stated_limit:
            return self.stated_limit
        credits, curricula = self.catalogue.credits, self.outlook.history.curricula()
        required = [c for one in curricula for group in one.groups if group.credits is None for c in group.courses]
        usual = self.advice.student["credit_limit"] if self.advice else 0
        if not usual:
            semesters = {c: s for one in curricula[:1] for c, s in one.semesters.items() if not isnan(s)}
            scheduled = [course for course in required if course in semesters]
            loads = np.bincount([int(semesters[course]) for course in scheduled], credits[scheduled]).astype(float)
            usual = loads.max(initial=ORDINARY_LOAD * np.median(credits) if len(credits) else 1)
        return float(credits[required].max(initial=usual))

    @cached_property
    def tastes(self) -> PlanPreferences:
        """The run scores what can be taken next. How common a course is in the programme speaks for later ones too."""
        common, difficulty = published.uptake_in(self.programme, self.run) if self.run else ({}, {})
        worth = {course_id: (1 - RANKED) * share for course_id, share in common.items()}
        advised: set[str] = set()
        if self.advice:
            advised = {course_id for course_id, row in self.advice.rows.items() if row["in_set"]}
            # A missing score is NaN.
            scores = {course_id: row["score"] for course_id, row in self.advice.rows.items() if row["score"] > 0}
            best = max(scores.values(), default=1)
            for course_id, score in scores.items():
                worth[course_id] = worth.get(course_id, 0) + RANKED * (score / best) ** 0.5
        for _, course_ids in unwanted_courses.send(None, student=self.student):
            worth |= dict.fromkeys(course_ids or (), UNWANTED)
        return PlanPreferences(worth, difficulty, advised)

    def draft(self, plan: Plan | None) -> Draft:
        if plan is None:
            return Draft(self.limit)
        entries = list(plan.courses.all())
        return Draft(
            min(plan.max_credits, self.stated_limit or plan.max_credits) if plan.max_credits else self.limit,
            {entry.course_id: entry.term for entry in entries},
            frozenset(entry.course_id for entry in entries if entry.pinned),
            frozenset(plan.terms_off),
        )

    def check(self, plan: Plan | None) -> Check:
        return check(self.outlook, self.draft(plan))


def sizes_of(checked: Check) -> dict[str, float]:
    """Each problem and each gap in the requirements, under a key that lasts, with its size."""
    sizes = {f"{problem.kind}|{problem.course_id}|{problem.term}": problem.amount for problem in checked.problems}
    return sizes | {f"missing|{r.programme}|{r.name}": r.missing for r in checked.audit.requirements if r.missing}


def unforeseen(plan: Plan, checked: Check) -> set[str]:
    """The keys of the problems that have appeared or grown through no edit of the student's."""
    return {key for key, size in sizes_of(checked).items() if size > plan.known_problems.get(key, -1)}
