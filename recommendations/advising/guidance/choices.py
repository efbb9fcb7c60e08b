"""What a student does with their advice. With a main plan, each change to the set is a change to that plan.

A change that the rules refuse is an `InputError`, and leaves nothing behind.
"""

from collections.abc import Collection, Mapping, Sequence

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from recommendations.advising.guidance import changes
from recommendations.advising.guidance.advice import advice_for
from recommendations.advising.guidance.explanations import cannot_join
from recommendations.advising.guidance.inputs import known_course, written
from recommendations.advising.guidance.models import Choice, Feedback
from recommendations.advising.guidance.saving import locked_context, save_change
from recommendations.advising.guidance.shapes import CourseName
from recommendations.advising.intentions.context import StudentContext, records_anew
from recommendations.advising.plans import editing, proposals
from recommendations.advising.plans.models import Plan
from recommendations.engine.errors import InputError
from recommendations.engine.steering.preferences import COMPONENTS, Load
from recommendations.records.models import Course, Student


class TermIsOff(InputError):
    """The student has to say whether they give up a term off."""


@transaction.atomic
def pin(student: Student, course_id: str) -> tuple[Course, list[CourseName]]:
    """Keep a course in this term's set. Returns it, and those that had to make room because it came from outside."""
    course, context = known_course(course_id), locked_context(student)
    before = context.course_set
    if course.pk in before and course.pk in context.intentions.pins:
        return course, []
    after = _choose(context, course, Choice.Kind.PINNED if course.pk in before else Choice.Kind.ADDED)
    return course, [context.records.name(gone) for gone in before if gone not in after]


@transaction.atomic
def swap(student: Student, course_id: str, for_course_id: str) -> tuple[Course, Course, list[CourseName]]:
    """Give the place of a course in this term's set to another. Returns both, and any others that had to make room."""
    old, new, context = known_course(course_id), known_course(for_course_id), locked_context(student)
    if old.pk not in context.course_set or new.pk in context.course_set:
        raise InputError(_("Choose one course from your set and one from outside it."))
    after = _choose(context, new, Choice.Kind.SWAPPED, instead_of=old.pk)
    return old, new, [context.records.name(gone) for gone in context.course_set if gone not in (*after, old.pk)]


@transaction.atomic
def dismiss(student: Student, course_id: str, this_term_only: bool = False) -> Course:
    """Keep a course out of the advice, in later runs too."""
    course = known_course(course_id)
    _choose(locked_context(student), course, Choice.Kind.POSTPONED if this_term_only else Choice.Kind.DISMISSED)
    return course


@transaction.atomic
def undo(student: Student, course_id: str) -> Course:
    """Take back the latest pin, dismissal or swap of a course. A swap may be named by either of its courses."""
    course, context = known_course(course_id), locked_context(student)
    choice = context.intentions.latest_choice_on(course.pk)
    after = context.supposing(context.intentions.without_latest_choice_on(course.pk))
    if choice and choice.plan_change and context.intentions.main_plan:
        course_set = context.edited_set(after, joining=choice.plan_change["left"], leaving=choice.plan_change["joined"])
    else:
        suggested, no_longer = (
            ({*after.suggestion} - {*context.suggestion}),
            ({*context.suggestion} - {*after.suggestion}),
        )
        course_set = context.set_after(after, joining=sorted(suggested), leaving=no_longer)
    save_change(context, after, course_set)
    return course


@transaction.atomic
def steer(
    student: Student,
    weights: Mapping[str, float] | None = None,
    departments: Sequence[str] = (),
    load: str = "usual",
    use_in_plan: bool = False,
) -> None:
    """Replace the student's steering; with no arguments, reset it.

    `weights` has any of `interest`, `timing` and `grade`, each from 0 to 100. The others keep the institution's value.
    A plan that followed the suggestion follows the new one. Any other does so only with `use_in_plan`.
    """
    context, weights = locked_context(student), weights or {}
    defaults = {name: round(100 * w) for name, w in zip(COMPONENTS, context.records.run_options.weights, strict=True)}
    if weights.keys() - defaults.keys() or not all(0 <= weight <= 100 for weight in weights.values()):
        raise InputError(_("Interest, timing and grade each take a number from 0 to 100."))
    if not any((values := {**defaults, **weights}).values()):
        raise InputError(_("At least one of interest, timing and grade has to matter."))
    if load not in list(Load):
        raise InputError(_("Choose a lighter, the usual or a fuller load."))
    if unknown := set(departments) - {*context.records.catalogue.departments[1:], *context.preferences.departments}:
        raise InputError(_("There is no department “%(name)s”.") % {"name": min(unknown)[:100]})
    stored = [] if values == defaults else list(values.values())
    after = context.supposing(
        context.intentions.with_steering(weights=stored, departments=sorted(set(departments)), load=load)
    )
    if use_in_plan and not context.takes_term_off:
        save_change(context, after, after.suggestion, complete=True)
    else:
        save_change(context, after, context.set_after(after))


@transaction.atomic
def expect(student: Student, course_id: str, to_pass: bool | None) -> Course:
    """Store the student's word on a course in progress, which overrules the run's estimate. None takes it back."""
    course, context = known_course(course_id), locked_context(student)
    if course.pk not in context.records.expectations.current:
        raise InputError(_("You are not taking %(course)s now.") % {"course": course.title or course.pk})
    student.expectations.filter(course=course).delete()
    if to_pass is not None:
        student.expectations.create(course=course, term=context.records.term, expects_to_pass=to_pass)
    after = StudentContext(records_anew(student), context.intentions)
    was_open, is_open = ({*one.ids(one.eligible)} for one in (context.records.expected, after.records.expected))
    opened = [c for c in after.suggestion if c not in was_open or c == course.pk]
    save_change(context, after, context.set_after(after, joining=opened, leaving=was_open - is_open))
    return course


@transaction.atomic
def accept(student: Student, shown: Collection[str] | None = None, end_term_off: bool = False) -> Plan:
    """Make the suggestion the first term of the main plan, and carry that on to graduation. Without a plan, start one.

    `shown` is the suggestion that the student saw: another is not accepted unseen.
    """
    context = locked_context(student)
    plan, term = context.intentions.main_plan, context.records.term
    if plan and context.takes_term_off:
        if not end_term_off:
            raise TermIsOff(
                _("%(term)s is a term off in your plan. Do you want to study in it after all?") % {"term": term}
            )
        editing.mark_off(plan, term, False)
        context = locked_context(student)
    if shown is not None and set(shown) != set(context.suggestion):
        if plan and set(shown) == set(context.course_set):
            return plan
        raise InputError(_("Your set has changed since you saw it. Please look at it again."))
    if not context.suggestion:
        raise InputError(_("There is no course to add."))
    if (plan := context.intentions.main_plan) is None:
        proposals.fill(plan := editing.create(student, context=context), context)
    else:
        save_change(context, context, context.suggestion, complete=True)
    changes.take_note(context)
    return plan


@transaction.atomic
def take_note(student: Student) -> None:
    """The student has seen what changed in their suggestion."""
    changes.take_note(locked_context(student))


def give_feedback(student: Student, course_id: str, helpful: bool, comment: str = "") -> Feedback:
    course, comment, advice = known_course(course_id), written(comment), advice_for(student)
    card = next((card for card in (*advice.chosen, *advice.others) if card.course.course_id == course.pk), None)
    if card is None:
        raise InputError(_("This course is not in your advice."))
    reasons = "\n".join(reason.text for reason in card.reasons)
    values = {"helpful": helpful, "comment": comment, "reasons": reasons, "given_at": timezone.now()}
    return Feedback.objects.update_or_create(values, student=student, course=course, term=advice.term)[0]


def _choose(context: StudentContext, course: Course, kind: Choice.Kind, instead_of: str | None = None) -> list[str]:
    """Save a choice, and return the set that results."""
    after, course_set = context.with_choice(course.pk, kind, instead_of)
    if kind not in Choice.REFUSALS and course.pk not in course_set:
        why = " ".join(statement.text for statement in cannot_join(after, course.pk, course_set))
        raise InputError(
            _("%(course)s cannot join your set. %(why)s") % {"course": course.title or course.pk, "why": why}
        )
    if not context.follows_suggestion:
        after.intentions.choices[-1].plan_change = {
            "joined": [c for c in course_set if c not in context.course_set],
            "left": [c for c in context.course_set if c not in course_set],
        }
    save_change(context, after, course_set)
    return course_set
