"""What the institution and the published run say about one student, read with a fixed number of queries."""

from collections.abc import Callable, Collection, Mapping
from math import isnan
from typing import Any, TypeVar

import numpy as np

# Before Python 3.12, the standard one makes all threads take turns.
from django.utils.functional import cached_property

from recommendations.advising.guidance.shapes import CourseName, State
from recommendations.advising.intentions.prospects import prospects_of
from recommendations.advising.intentions.seats import recent_registrations
from recommendations.engine.current_courses.expectations import Expectations
from recommendations.engine.degrees.audit import Audit
from recommendations.engine.degrees.overview import Overview
from recommendations.engine.facts import own_facts
from recommendations.engine.options import Options
from recommendations.engine.planner.context import PlanContext
from recommendations.engine.remaining import RemainingWork
from recommendations.engine.rows import GRADUATED
from recommendations.engine.sets import choose_set
from recommendations.engine.timetable.seats import Registrations
from recommendations.engine.timetable.sections import Timetable
from recommendations.engine.vocabulary import Status
from recommendations.records.models import Record, Student, Waiver
from recommendations.runs import histories, published, stored_advice
from recommendations.runs.models import Settings

# With no limit, no run and no study plan to go by, a term holds this many ordinary courses.
ORDINARY_LOAD = 5

Answer = TypeVar("Answer")


class StudentRecords:
    """An `InputError` if nothing has been imported.

    `history` is as of the advised term. `eligibility` also knows what has arrived for that term since, and
    takes every course in progress as passed.
    """

    def __init__(self, student: Student) -> None:
        self.student, self.run = student, published.current_run()
        before_term, today = histories.histories_of(student.pk, run=self.run)
        self.history = before_term if self.run else today
        self.catalogue, self.term = self.history.catalogue, self.history.term
        self.advice = stored_advice.advice_of(student.pk, self.run) if self.run else None
        results = Record.objects.filter(student=student, term=self.term).exclude(status=Status.REGISTERED)
        self._prospects = prospects_of(today, dict(results.values_list("course", "status")))
        self.eligibility = self._prospects.eligibility()
        self.programme = self.catalogue.programmes[today.programme[0]]
        self._answers: list[tuple[tuple, Any]] = []

    def worked_out(self, make: Callable[..., Answer], *arguments: object) -> Answer:
        """`make(*arguments)`, once for equal arguments. One request asks the same of the records in many places."""
        question = (make, *arguments)
        for asked, answer in self._answers:
            if asked == question:
                return answer
        self._answers.append((question, answer := make(*arguments)))
        return answer

    @property
    def state(self) -> State:
        if not self.run:
            return State.NO_RUN
        if self.graduated:
            return State.GRADUATED
        if not self.history.current[0] and not self.eligibility.history.current[0]:
            return State.NOT_CURRENT
        return State.READY if self.advice else State.NOT_YET

    @property
    def has_advice(self) -> bool:
        return self.state == State.READY

    @property
    def graduated(self) -> bool:
        return bool(self.history.outcome[0] == GRADUATED)

    @property
    def truncated(self) -> bool:
        """Whether the student began before the records do."""
        return bool(self.history.truncated[0])

    @property
    def in_credits(self) -> bool:
        """False where the catalogue states none, so that each course counts as one."""
        return bool(self.catalogue.credits_known.any())

    @cached_property
    def expectations(self) -> Expectations:
        """Which courses in progress are supposed to be passed: by the student's word, or else by the run's estimate."""
        history, stated = self.eligibility.history, {}
        if history.record_awaits_result.any():
            stated = dict(self.student.expectations.filter(term=self.term).values_list("course", "expects_to_pass"))
        return Expectations(history, self.advice.student if self.advice else {}, stated)

    @cached_property
    def retakes(self) -> list[str]:
        """The courses in progress for which the set keeps a place."""
        return self.expectations.retakes

    @property
    def expected(self) -> PlanContext:
        """The eligibility that the set goes by, in which the `retakes` are open again."""
        return self.supposing_retakes(self.retakes)

    def supposing_retakes(self, course_ids: Collection[str]) -> PlanContext:
        """The eligibility if these courses in progress were not passed, and all the others were."""
        return self._prospects.eligibility(course_ids)

    @property
    def work(self) -> RemainingWork:
        """What is left of the degree under the `expected` results."""
        return self._prospects.work(self.retakes)

    @cached_property
    def rows(self) -> dict[str, Mapping[str, Any]]:
        """The run's rows of `Advice.courses` by course id, the best first, under the student's expectations."""
        return self.expectations.rows(self.advice.rows) if self.advice else {}

    @property
    def run_set(self) -> list[str]:
        """The set as the run chose it."""
        return [course_id for course_id, row in self.advice.rows.items() if row["in_set"]] if self.advice else []

    @cached_property
    def run_options(self) -> Options:
        assert self.advice
        return Options.from_json(self.advice.run.options).for_programme(self.advice.student["programme"])

    @cached_property
    def settings(self) -> Settings:
        return Settings.get()

    @property
    def grades_allowed(self) -> bool:
        return self.settings.show_grades

    @cached_property
    def waivers(self) -> list[Waiver]:
        return list(self.student.waivers.all())

    @property
    def audit(self) -> Audit:
        """With no plan supposed."""
        return self.eligibility.audit

    @property
    def has_requirements(self) -> bool:
        return any(curriculum.has_rules for curriculum in self.history.curricula())

    @property
    def all_done(self) -> bool:
        """No requirement needs more than what is passed, in progress or registered."""
        return self.has_requirements and not (self.audit.lacks_courses or self.audit.unconfirmed or self.retakes)

    @property
    def is_complete(self) -> bool:
        """Every requirement is met by what is passed."""
        return self.has_requirements and self.audit.complete

    @cached_property
    def stated_limit(self) -> float | None:
        """The most credits in a term, where the institution has set that."""
        return self.settings.options().for_programme(self.programme).stated_limit(self.catalogue.institution)

    @cached_property
    def limit(self) -> float:
        """The stated limit, or else a usual full load, which leaves room for the largest required course."""
        if self.stated_limit:
            return self.stated_limit
        credits, curricula = self.catalogue.credits, self.history.curricula()
        required = [course for curriculum in curricula for course in curriculum.required_courses]
        usual = self.advice.student["credit_limit"] if self.advice else 0
        if not usual:
            semesters = {c: s for one in curricula[:1] for c, s in one.semesters.items() if not isnan(s)}
            scheduled = [course for course in required if course in semesters]
            loads = np.bincount([int(semesters[course]) for course in scheduled], credits[scheduled]).astype(float)
            usual = loads.max(initial=ORDINARY_LOAD * np.median(credits) if len(credits) else 1)
        return float(credits[required].max(initial=usual))

    @cached_property
    def pace(self) -> float:
        """The credits in a term that the student has shown they can manage."""
        pace = self.advice.student.get("pace") if self.advice else None
        if pace is None:
            pace = choose_set(self.work, 0, {}, self.limit).pace if self.work.pace.managed[0] > 0 else 0
        return min(pace or self.limit, self.limit)

    @property
    def overview(self) -> Overview:
        return self._prospects.overview()

    @property
    def listed(self) -> set[str]:
        """The courses of the student's curricula."""
        return {self.catalogue.course_ids[c] for curriculum in self.history.curricula() for c in curriculum.semesters}

    @property
    def registered(self) -> list[str]:
        """The courses that the student is registered for in the advised term."""
        history = self.eligibility.history
        courses = history.registered.course[history.registered.term == history.now]
        return [self.catalogue.course_ids[course] for course in courses.tolist()]

    @property
    def timetable(self) -> Timetable:
        """The sections of the advised term. It is false if there are none."""
        return self.catalogue.timetable(self.term)

    @cached_property
    def registrations(self) -> Registrations:
        """Everyone's registrations for the advised term."""
        return recent_registrations(self.term, self.timetable) if self.timetable else Registrations()

    @property
    def expected_enrolment(self) -> dict[str, float]:
        """By course id, the published forecast."""
        return stored_advice.expected_enrolment(self.run) if self.run else {}

    def is_ahead(self, course_id: str) -> bool:
        """Whether the course is in the catalogue, and is not done, in progress or registered."""
        course, eligibility = self.catalogue.index.get(course_id), self.expected
        return course is not None and not (eligibility.done | eligibility.taking | eligibility.registered)[0, course]

    def facts_about(self, course_ids: list[str]) -> dict[str, dict[str, Any]]:
        """Today's values of the columns of `rows` that concern the student's own record."""
        courses = np.array([self.catalogue.index[course_id] for course_id in course_ids], int)
        facts = own_facts(self.eligibility, self.work.overview, np.zeros_like(courses), courses)
        facts["opens_the_way"] = self.work.opens_the_way(np.zeros_like(courses), courses)
        # The run's counts of other students are about the semester that it had in mind, so that one stays.
        columns = {name: column.tolist() for name, column in facts.items() if name != "semester"}
        return {c: {name: column[row] for name, column in columns.items()} for row, c in enumerate(course_ids)}

    def name(self, course_id: str) -> CourseName:
        catalogue = self.catalogue
        if (course := catalogue.index.get(course_id)) is None:
            return CourseName(course_id, course_id, None, "")
        credits = float(catalogue.credits[course]) if catalogue.credits_known[course] else None
        department = catalogue.departments[catalogue.department[course]]
        return CourseName(course_id, catalogue.title(course_id), credits, department)
