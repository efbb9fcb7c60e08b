"""What a student and their advisors have chosen for the term that is being advised."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

from django.utils.functional import cached_property

from recommendations.advising.guidance.models import AdvisorChoice, Choice, Steering, WeekPreferences
from recommendations.advising.plans.models import Plan
from recommendations.engine.timetable.sections import DayPart, Meeting, Section
from recommendations.engine.timetable.weeks import WeekWishes
from recommendations.records.models import Student


@dataclass(frozen=True, eq=False)
class Intentions:
    """The `with_…` and `without_…` methods return changed copies, so that a choice can be tried before it is saved."""

    student: Student
    term: str
    # The oldest first.
    choices: list[Choice]
    advisor_choices: dict[str, AdvisorChoice]
    steering: Steering
    main_plan: Plan | None
    # The courses that are pinned to `term` in the main plan.
    plan_pins: list[str]
    week: WeekWishes

    @classmethod
    def read(cls, student: Student, term: str, has_sections: bool) -> "Intentions":
        choices = student.course_choices.order_by("made_at", "pk")
        advisor_choices = student.advisor_choices.order_by("given_at", "pk")
        plan = Plan.objects.filter(student=student, is_main=True).prefetch_related("courses").first()
        entries = plan.courses.all() if plan else []
        return cls(
            student,
            term,
            [choice for choice in choices if choice.kind == Choice.Kind.DISMISSED or choice.term == term],
            {choice.course_id: choice for choice in advisor_choices if choice.holds_in(term)},
            Steering.objects.filter(student=student).first() or Steering(student=student),
            plan,
            sorted(entry.course_id for entry in entries if entry.pinned and entry.term == term),
            _read_week(student, term) if has_sections else WeekWishes(),
        )

    @cached_property
    def recommended(self) -> list[str]:
        return [c for c, choice in self.advisor_choices.items() if choice.kind == AdvisorChoice.Kind.RECOMMENDED]

    @cached_property
    def excluded(self) -> set[str]:
        return self.advisor_choices.keys() - self.recommended

    @cached_property
    def declined(self) -> dict[str, Choice]:
        """What the student dismissed, postponed or swapped out, unless an advisor has recommended it since."""
        refusals = {choice.refused_id: choice for choice in self.choices if choice.refused_id}
        return {
            course_id: choice
            for course_id, choice in refusals.items()
            if course_id not in self.recommended or self.advisor_choices[course_id].given_at <= choice.made_at
        }

    @cached_property
    def kept_out(self) -> set[str]:
        """The courses that must not be in `term`."""
        return self.excluded | self.declined.keys()

    @cached_property
    def avoided(self) -> set[str]:
        """The courses that a plan takes in later terms only where the degree needs them."""
        return self.excluded | {c for c, choice in self.declined.items() if choice.kind != Choice.Kind.POSTPONED}

    @cached_property
    def pins(self) -> list[str]:
        """The courses that the student wants in `term`, whatever else is suggested."""
        chosen = [choice.course_id for choice in self.choices if choice.kind not in Choice.REFUSALS]
        return [course_id for course_id in dict.fromkeys([*chosen, *self.plan_pins]) if course_id not in self.declined]

    @cached_property
    def additions(self) -> set[str]:
        """The wanted courses that come on top of the suggested set. A course that replaces such a one does so too."""
        found = set(self.recommended)
        for choice in self.choices:
            if choice.kind == Choice.Kind.ADDED or choice.instead_of_id in found:
                found.add(choice.course_id)
        return found

    def with_choice(self, course_id: str, kind: Choice.Kind, instead_of: str | None = None) -> "Intentions":
        """A refusal leaves an earlier pin or swap of the course in place, so that undoing it restores that."""
        if kind in Choice.REFUSALS:
            kept = [c for c in self.choices if c.course_id != course_id or c.kind not in Choice.REFUSALS]
        else:
            kept = [c for c in self.without_refusals_of([course_id]).choices if c.course_id != course_id]
        return replace(self, choices=[*kept, self._new(course_id, kind, instead_of)])

    def with_steering(self, **fields: object) -> "Intentions":
        current = {name: getattr(self.steering, name) for name in ("weights", "departments", "load")}
        return replace(self, steering=Steering(student=self.student, **current | fields))

    def with_week(self, **fields: Any) -> "Intentions":
        return replace(self, week=replace(self.week, **fields))

    def with_section(self, section: Section) -> "Intentions":
        """With this section pinned, in place of any other of its course and kind."""
        others = {pin for pin in self.week.pinned if pin[:2] != (section.course_id, section.kind)}
        return self.with_week(pinned=others | {(section.course_id, section.kind, section.name)})

    def latest_choice_on(self, course_id: str) -> Choice | None:
        named = (choice for choice in reversed(self.choices) if course_id in (choice.course_id, choice.instead_of_id))
        return next(named, None)

    def without_latest_choice_on(self, course_id: str) -> "Intentions":
        """Taking back a swap also takes back later swaps of the course that it had brought in."""
        latest = self.latest_choice_on(course_id)
        if latest and latest.kind in Choice.REFUSALS:
            return replace(self, choices=[choice for choice in self.choices if choice is not latest])
        gone, kept = {latest.course_id if latest else course_id}, []
        for choice in self.choices:
            if choice.instead_of_id in gone:
                gone.add(choice.course_id)
            elif choice is not latest:
                kept.append(choice)
        return replace(self, choices=kept, plan_pins=[c for c in self.plan_pins if c not in gone])

    def without_refusals_of(self, course_ids: Collection[str]) -> "Intentions":
        """A course that had been swapped in for one of these stays, as an addition."""
        choices = [choice for choice in self.choices if choice.refused_id not in course_ids]
        swapped_in = {c.course_id for c in self.choices if c.instead_of_id in course_ids} - self.declined.keys()
        return replace(self, choices=[*choices, *(self._new(c, Choice.Kind.ADDED) for c in sorted(swapped_in))])

    def without_pins_of(self, course_ids: Collection[str]) -> "Intentions":
        """A course that had been swapped out for one of these stays out of this term."""
        pins = [c for c in self.choices if c.course_id in course_ids and c.kind not in Choice.REFUSALS]
        postponed = [self._new(c.instead_of_id, Choice.Kind.POSTPONED) for c in pins if c.instead_of_id]
        return replace(self, choices=[*postponed, *(choice for choice in self.choices if choice not in pins)])

    def save(self, earlier: "Intentions") -> None:
        """Store what differs from `earlier`, from which these were derived."""
        Choice.objects.filter(pk__in=[choice.pk for choice in earlier.choices if choice not in self.choices]).delete()
        for choice in self.choices:
            if choice.pk is None:
                # The same choice may be left over from an earlier term.
                self.student.course_choices.filter(course=choice.course_id, kind=choice.kind).delete()
                choice.save()
        if self.steering is not earlier.steering:
            self.steering.save()
        if self.week != earlier.week:
            WeekPreferences(
                student=self.student,
                blocked_hours=[[hours.weekday, hours.starts, hours.ends] for hours in self.week.blocked],
                day_part=self.week.day_part or "",
                fewer_days=self.week.fewer_days,
                pinned_sections=sorted(self.week.pinned),
                term=self.term,
            ).save()

    def _new(self, course_id: str, kind: Choice.Kind, instead_of: str | None = None) -> Choice:
        return Choice(student=self.student, course_id=course_id, kind=kind, instead_of_id=instead_of, term=self.term)


def _read_week(student: Student, term: str) -> WeekWishes:
    if (stored := WeekPreferences.objects.filter(student=student).first()) is None:
        return WeekWishes()
    return WeekWishes(
        [Meeting(*hours) for hours in stored.blocked_hours],
        DayPart(stored.day_part) if stored.day_part else None,
        stored.fewer_days,
        {tuple(pin) for pin in stored.pinned_sections if stored.term == term},
    )
