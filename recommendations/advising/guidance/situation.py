"""All that one student's advice is made from, read once with a fixed number of queries."""

from dataclasses import replace
from typing import Any

# Before Python 3.12, the standard one makes all threads take turns.
from django.utils.functional import cached_property

from recommendations.advising.guidance.models import AdvisorChoice, Choice, Steering
from recommendations.advising.guidance.shapes import CourseName, State
from recommendations.advising.plans.progress import Progress
from recommendations.engine.catalogue import Catalogue
from recommendations.engine.eligibility import Eligibility
from recommendations.engine.history import History
from recommendations.engine.options import Options
from recommendations.engine.rows import GRADUATED
from recommendations.engine.steering.preferences import Load, Preferences
from recommendations.engine.steering.selection import Selection, Wishes
from recommendations.engine.vocabulary import WaiverKind
from recommendations.records.models import Student, Waiver
from recommendations.runs import published
from recommendations.runs.models import Settings


class Situation:
    """An `InputError` if nothing has been imported. `rows`, `options` and `selection` need the state `READY`."""

    def __init__(self, student: Student) -> None:
        self.student, self.run = student, published.current_run()
        self.history, today = published.histories_of(student.pk, run=self.run)
        # What the page on degree progress shows, so that the two never disagree.
        self.progress = _progress(today.catalogue, today)
        self.eligibility = self.progress.eligibility
        if not self.run:
            self.history = today
        self.catalogue, self.term = self.history.catalogue, self.history.term
        self.stored = self.run and published.advice_of(student.pk, self.run)

    @property
    def state(self) -> State:
        if not self.run:
            return State.NO_RUN
        if self.history.outcome[0] == GRADUATED:
            return State.GRADUATED
        if not self.history.current[0] and not self.eligibility.history.current[0]:
            return State.NOT_CURRENT
        return State.READY if self.stored else State.NOT_YET

    @property
    def is_ready(self) -> bool:
        return self.state == State.READY

    def name(self, course_id: str) -> CourseName:
        catalogue = self.catalogue
        if (course := catalogue.index.get(course_id)) is None:
            return CourseName(course_id, course_id, None, "")
        credits = float(catalogue.credits[course]) if catalogue.credits_known[course] else None
        department = catalogue.departments[catalogue.department[course]]
        return CourseName(course_id, catalogue.title(course_id), credits, department)

    @property
    def has_requirements(self) -> bool:
        return any(curriculum.groups for curriculum in self.history.curricula())

    @cached_property
    def all_done(self) -> bool:
        """No requirement needs more than what is passed, in progress or registered."""
        return self.has_requirements and not any(
            found.missing or found.unconfirmed for found in self.progress.requirements
        )

    @cached_property
    def settings(self) -> Settings:
        return Settings.get()

    @property
    def grades_allowed(self) -> bool:
        return self.settings.show_grades

    @property
    def rows(self) -> dict[str, dict[str, Any]]:
        return self.stored.rows if self.stored else {}

    @cached_property
    def options(self) -> Options:
        assert self.stored
        return Options.from_json(self.stored.run.options).for_programme(self.stored.student["programme"])

    @cached_property
    def advisor_choices(self) -> dict[str, AdvisorChoice]:
        stored = self.student.advisor_choices.order_by("given_at", "pk")
        return {choice.course_id: choice for choice in stored if choice.holds_in(self.term)}

    @cached_property
    def waivers(self) -> list[Waiver]:
        return list(self.student.waivers.all())

    @cached_property
    def choices(self) -> list[Choice]:
        stored = self.student.course_choices.order_by("made_at", "pk")
        return [choice for choice in stored if choice.kind == Choice.Kind.DISMISSED or choice.term == self.term]

    @cached_property
    def declined(self) -> dict[str, Choice]:
        """What the student dismissed, postponed or swapped out. Of that and an advisor's recommendation, the later one holds."""
        advised = {c: d.given_at for c, d in self.advisor_choices.items() if d.kind == AdvisorChoice.Kind.RECOMMENDED}
        refusals = {c.instead_of_id: c for c in self.choices if c.instead_of_id}
        refusals |= {c.course_id: c for c in self.choices if c.kind in Choice.REFUSALS}
        return {c: choice for c, choice in refusals.items() if advised.get(c, choice.made_at) <= choice.made_at}

    @cached_property
    def pins(self) -> list[str]:
        return [choice.course_id for choice in self.choices if choice.kind not in Choice.REFUSALS]

    @cached_property
    def preferences(self) -> Preferences:
        stored = Steering.objects.filter(student=self.student).first() or Steering()
        weights = tuple(stored.weights)
        if weights and not self.grades_allowed:
            # An order by expected grade would give away what the institution has turned off: the run's share stays.
            share = self.options.weights[2]
            weights = (*weights[:2], sum(weights[:2]) * share / (1 - share)) if share < 1 else ()
        return Preferences(weights, tuple(stored.departments), Load(stored.load))

    @cached_property
    def wishes(self) -> Wishes:
        kinds = {course_id: direction.kind for course_id, direction in self.advisor_choices.items()}
        advised = [course_id for course_id, kind in kinds.items() if kind == AdvisorChoice.Kind.RECOMMENDED]
        unwanted = kinds.keys() - advised | self.declined.keys()
        added = [c.course_id for c in self.choices if c.kind == Choice.Kind.ADDED or c.instead_of_id in advised]
        return Wishes(
            self.preferences,
            [course_id for course_id in dict.fromkeys([*advised, *self.pins]) if course_id not in unwanted],
            {*advised, *added},
            unwanted,
            {w.course_id: w.replaces_id for w in self.waivers if w.kind == WaiverKind.SUBSTITUTE and w.replaces_id},
        )

    @cached_property
    def stated_limit(self) -> float | None:
        """Today's limit, which plans keep to as well."""
        assert self.stored
        rules = self.settings.options().for_programme(self.stored.student["programme"])
        return rules.stated_limit(self.catalogue.institution)

    @cached_property
    def selection(self) -> Selection:
        assert self.stored
        stated = self.stated_limit
        limit = stated or self.stored.student["credit_limit"]
        is_mix = self.options.method == "hybrid"
        return Selection(self.eligibility, self.rows, limit, bool(stated), self.options.weights, is_mix, self.wishes)

    def supposing(self, **wishes: Any) -> Selection:
        """The selection if these fields of `Wishes` were different."""
        return replace(self.selection, wishes=replace(self.wishes, **wishes))

    def read_choices_again(self) -> None:
        for name in ("choices", "declined", "pins", "wishes", "selection"):
            vars(self).pop(name, None)


@published.kept_per_catalogue
def _progress(catalogue: Catalogue, history: History) -> Progress:
    return Progress(Eligibility(history), 0, planned=())
