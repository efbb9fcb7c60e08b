"""What a student does with their advice. A change that the rules refuse is an `InputError`, and leaves nothing behind."""

from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING

from django.db import transaction
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext as _

from recommendations.advising.guidance.advice import advice_for, situation_of
from recommendations.advising.guidance.inputs import known_course, lock, written
from recommendations.advising.guidance.models import Choice, Feedback, Steering
from recommendations.advising.guidance.shapes import CourseName
from recommendations.advising.plans.models import Plan
from recommendations.advising.plans.services import accept_set
from recommendations.engine.errors import InputError
from recommendations.engine.steering.preferences import COMPONENTS, Load
from recommendations.records.models import Course, Student

if TYPE_CHECKING:
    from recommendations.advising.guidance.situation import Situation


@transaction.atomic
def pin(student: Student, course_id: str) -> tuple[Course, list[CourseName]]:
    """Keep a course in this term's set. Returns it, and those that had to make room because it came from outside."""
    course, situation = known_course(course_id), _locked(student)
    before = situation.selection.chosen
    if course.pk not in situation.pins:
        _choose(situation, course, Choice.Kind.PINNED if course.pk in before else Choice.Kind.ADDED)
    _require_in_set(situation, course)
    return course, [situation.name(gone) for gone in before if gone not in situation.selection.chosen]


@transaction.atomic
def swap(student: Student, course_id: str, for_course_id: str) -> tuple[Course, Course]:
    """Give the place of a course in this term's set to another."""
    old, new, situation = known_course(course_id), known_course(for_course_id), _locked(student)
    if old.pk not in situation.selection.chosen or new.pk in situation.selection.chosen:
        raise InputError(_("Choose one course from your set and one from outside it."))
    earlier = next((choice for choice in situation.choices if choice.course_id == old.pk), None)
    student.course_choices.filter(course=old).delete()
    if earlier and earlier.instead_of == new:
        return old, new
    if earlier and earlier.kind != Choice.Kind.PINNED and old.pk not in situation.advisor_choices:
        # It had its place by the student's own choice, and the new course takes that over.
        _choose(situation, new, earlier.kind, earlier.instead_of)
    else:
        _choose(situation, new, Choice.Kind.SWAPPED, old)
    _require_in_set(situation, new)
    return old, new


@transaction.atomic
def dismiss(student: Student, course_id: str, this_term_only: bool = False) -> Course:
    """Keep a course out of the advice, in later runs too."""
    course = known_course(course_id)
    _choose(_locked(student), course, Choice.Kind.POSTPONED if this_term_only else Choice.Kind.DISMISSED)
    return course


def undo(student: Student, course_id: str) -> Course:
    """Take back a pin, a dismissal or a swap. A swap may be named by either of its courses."""
    course = known_course(course_id)
    student.course_choices.filter(Q(course=course) | Q(instead_of=course)).delete()
    return course


@transaction.atomic
def steer(
    student: Student, weights: Mapping[str, float] | None = None, departments: Sequence[str] = (), load: str = "usual"
) -> None:
    """Replace the student's steering; with no arguments, reset it.

    `weights` has any of `interest`, `timing` and `grade`, each from 0 to 100. The others keep the institution's value.
    """
    situation, weights = _locked(student), weights or {}
    defaults = {name: round(100 * w) for name, w in zip(COMPONENTS, situation.options.weights, strict=True)}
    if weights.keys() - defaults.keys() or not all(0 <= weight <= 100 for weight in weights.values()):
        raise InputError(_("Interest, timing and grade each take a number from 0 to 100."))
    if not any((values := {**defaults, **weights}).values()):
        raise InputError(_("At least one of interest, timing and grade has to matter."))
    if load not in list(Load):
        raise InputError(_("Choose a lighter, the usual or a fuller load."))
    if unknown := set(departments) - {*situation.catalogue.departments[1:], *situation.preferences.departments}:
        raise InputError(_("There is no department “%(name)s”.") % {"name": min(unknown)[:100]})
    stored = {"weights": [] if values == defaults else list(values.values()), "departments": sorted(set(departments))}
    Steering.objects.update_or_create(stored | {"load": load}, student=student)


def accept(student: Student, shown: Collection[str] | None = None) -> Plan:
    """Put the set into the student's main plan. `shown` is the set that they saw: another is not accepted unseen."""
    situation = _ready(student)
    if shown is not None and set(shown) != set(situation.selection.chosen):
        raise InputError(_("Your set has changed since you saw it. Please look at it again."))
    return accept_set(student, situation.term, situation.selection.chosen, situation.eligibility.history)


def give_feedback(student: Student, course_id: str, helpful: bool, comment: str = "") -> Feedback:
    course, comment, advice = known_course(course_id), written(comment), advice_for(student)
    card = next((card for card in (*advice.chosen, *advice.others) if card.course.course_id == course.pk), None)
    if card is None:
        raise InputError(_("This course is not in your advice."))
    reasons = "\n".join(reason.text for reason in card.reasons)
    values = {"helpful": helpful, "comment": comment, "reasons": reasons, "given_at": timezone.now()}
    return Feedback.objects.update_or_create(values, student=student, course=course, term=advice.term)[0]


def _locked(student: Student) -> "Situation":
    lock(student)
    return _ready(student)


def _ready(student: Student) -> "Situation":
    situation = situation_of(student)
    if situation is None or not situation.is_ready:
        raise InputError(_("There is no advice for you yet, so there is nothing to change."))
    return situation


def _choose(situation: "Situation", course: Course, kind: str, instead_of: Course | None = None) -> None:
    student = situation.student
    # A course that comes back is no longer swapped out, and the one that had its place stays as an addition.
    if kind not in Choice.REFUSALS:
        student.course_choices.filter(instead_of=course).update(kind=Choice.Kind.ADDED, instead_of=None)
    values = {"kind": kind, "instead_of": instead_of, "term": situation.term, "made_at": timezone.now()}
    Choice.objects.update_or_create(values, student=student, course=course)


def _require_in_set(situation: "Situation", course: Course) -> None:
    from recommendations.advising.guidance.cards import kept_out

    situation.read_choices_again()
    if course.pk not in situation.selection.chosen:
        why = " ".join(statement.text for statement in kept_out(situation, course.pk))
        raise InputError(
            _("%(course)s cannot join your set. %(why)s") % {"course": course.title or course.pk, "why": why}
        )
