"""A student's changes to their plans.

Each edit is one step, applied to the plan as it is now, so edits from two tabs both hold. What replaces or deletes a
whole plan names the version that the student saw, and is refused if there is a newer one.
An edit that breaks a rule is saved, and `boards.board_of` names the problem.
The main plan's first term is the student's set, so an edit there overrules what they had chosen on that page.
"""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from datetime import timedelta
from itertools import count

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from recommendations.advising.intentions.context import StudentContext, required_context_of
from recommendations.advising.plans.boards import problem_sizes, unforeseen
from recommendations.advising.plans.models import MAX_COURSES, MAX_NAME, MAX_PLANS, Plan, PlannedCourse
from recommendations.advising.plans.wording import number
from recommendations.engine.errors import InputError
from recommendations.engine.planner.context import Draft
from recommendations.records.models import Student

# Where the institution sets no limit, a student's own may be this many times the usual full load.
OWN_LIMIT = 2
# A request for a plan is taken for a repeat of the one before it for this long.
REPEAT_WITHIN = timedelta(seconds=30)


def main_plan(student: Student) -> Plan | None:
    return Plan.objects.filter(student=student, is_main=True).first()


def create(
    student: Student, name: str = "", copy_of: Plan | None = None, context: StudentContext | None = None
) -> Plan:
    """An empty plan, or a copy. A blank name is filled in. The first plan is the main one."""
    with _all_plans(student.pk) as plans:
        if len(plans) >= MAX_PLANS:
            raise InputError(_("You can keep up to %(limit)d plans. Delete one first.") % {"limit": MAX_PLANS})
        taken = {plan.name.casefold() for plan in plans}
        spare = (_("Plan %(number)d") % {"number": n} if n > 1 else _("My plan") for n in count(len(plans) + 1))
        name = name if name.strip() else next(name for name in spare if name.casefold() not in taken)
        plan = Plan.objects.create(student=student, name=_checked_name(name, plans), is_main=not plans)
        with _saving(plan, context or required_context_of(student), new=True):
            if copy_of:
                source = locked(copy_of)
                plan.max_credits, plan.terms_off, plan.repeats = source.max_credits, source.terms_off, source.repeats
                PlannedCourse.objects.bulk_create(
                    PlannedCourse(plan=plan, **entry) for entry in source.courses.values("course_id", "term", "pinned")
                )
    return plan


def just_created(student: Student, name: str, newer_than: int) -> Plan | None:
    """The plan that a form has made already, if it is sent again. `newer_than` is the newest plan that its page showed.

    It waits for a request that is still making one, so call it in the transaction that would create the plan.
    """
    with _all_plans(student.pk) as plans:
        recent = [plan for plan in plans if plan.pk > newer_than and plan.created_at > timezone.now() - REPEAT_WITHIN]
    return next((plan for plan in recent if " ".join(name.split()) in ("", plan.name)), None)


def rename(plan: Plan, name: str) -> None:
    with _all_plans(plan.student_id) as plans:
        locked(plan).name = _checked_name(name, [other for other in plans if other != plan])
        plan.save(update_fields=["name"])


def make_main(plan: Plan) -> None:
    with _all_plans(plan.student_id):
        Plan.objects.filter(student=plan.student_id, is_main=True).update(is_main=False)
        locked(plan).is_main = True
        plan.save(update_fields=["is_main"])
        _lift_refusals(plan, required_context_of(plan.student), plan.content()["courses"])


def delete(plan: Plan, version: int) -> None:
    """The oldest of the others becomes the main plan."""
    with _all_plans(plan.student_id) as plans:
        others = [other for other in plans if other != plan]
        locked(plan, version).delete()
        if plan.is_main and others:
            make_main(others[0])


def place(plan: Plan, course_id: str, term: str) -> None:
    """Add a course to a term, or move it there."""
    with _changing(plan) as context:
        require_known(context, [course_id], [term])
        plan.courses.update_or_create(course_id=course_id, defaults={"term": term})
        _lift_refusals(plan, context, {course_id: term})


def remove(plan: Plan, course_id: str, term: str = "") -> None:
    """Of a course that is repeated for credit, only one pass goes: the one in `term`, or else the first."""
    with _changing(plan):
        if [course_id, term] in plan.repeats:
            plan.repeats.remove([course_id, term])
            return
        for entry in plan.courses.all():
            if entry.course_id == course_id:
                entry.delete()
        if repeat := next((repeat for repeat in plan.repeats if repeat[0] == course_id), None):
            plan.repeats.remove(repeat)
            plan.courses.create(course_id=course_id, term=repeat[1])


def pin(plan: Plan, course_id: str, pinned: bool = True) -> None:
    """A pinned course stays in its term when the plan is solved anew."""
    with _changing(plan):
        if course_id not in plan.content()["courses"]:
            raise InputError(_("That course is not in this plan any more."))
        plan.courses.filter(course_id=course_id).update(pinned=pinned)


def mark_off(plan: Plan, term: str, off: bool = True) -> None:
    """The term's courses stay where they are, as problems, until the student moves them or accepts a repair."""
    with _changing(plan) as context:
        require_known(context, [], [term] if off else [])
        plan.terms_off = sorted({*plan.terms_off, term} if off else {*plan.terms_off} - {term})


def set_limit(plan: Plan, credits: float | None) -> None:
    """The most credits that the student wants in a term. None is the institution's limit, or the usual full load."""
    with _changing(plan) as context:
        most = context.records.stated_limit or OWN_LIMIT * context.records.limit
        if credits is not None and not 1 <= credits <= most:
            raise InputError(_("The credits in a term must be a number from 1 to %(limit)s.") % {"limit": number(most)})
        plan.max_credits = credits


def replace(plan: Plan, courses: Mapping[str, str], version: int, repeats: Collection[tuple[str, str]] = ()) -> None:
    """Make the plan these courses in these terms, as when a proposal is accepted. A pin stays if its course does."""
    with _changing(plan, version, new=True) as context:
        require_known(
            context, [*courses, *(c for c, _term in repeats)], [*courses.values(), *(t for _id, t in repeats)]
        )
        pins = {
            entry.course_id for entry in plan.courses.filter(pinned=True) if courses.get(entry.course_id) == entry.term
        }
        _write_courses(plan, courses, pins, repeats)
        _lift_refusals(plan, context, courses)


def store(plan: Plan, draft: Draft, context: StudentContext) -> None:
    """Save the courses and pins that the planner has worked out. The caller holds the student's lock."""
    with _saving(plan, context, new=context.planner.check(draft).graduates):
        _write_courses(plan, draft.courses, draft.pins, draft.repeats)


def require_known(context: StudentContext, course_ids: Collection[str], terms: Collection[str] = ()) -> None:
    if len(course_ids) > MAX_COURSES:
        raise _too_many_courses()
    for course_id in course_ids:
        if course_id not in context.records.catalogue.index:
            raise InputError(_("There is no course “%(course)s” in the catalogue.") % {"course": _quoted(course_id)})
    for term in terms:
        if term not in context.records.eligibility.place:
            first, *_between, last = context.records.eligibility.terms
            raise InputError(
                _("“%(term)s” cannot be planned. Choose a term from %(first)s to %(last)s.")
                % {"term": _quoted(term), "first": first, "last": last}
            )


def locked(plan: Plan, version: int | None = None) -> Plan:
    """`plan`, read afresh and held until the transaction ends."""
    try:
        plan.refresh_from_db(from_queryset=Plan.objects.select_for_update())
    except Plan.DoesNotExist:
        raise InputError(_("This plan has been deleted.")) from None
    if version is not None and version != plan.version:
        raise InputError(_("The plan has changed since it was shown, so nothing was saved. Look at it again first."))
    return plan


@contextmanager
def _changing(plan: Plan, version: int | None = None, new: bool = False) -> Iterator[StudentContext]:
    """An edit by hand. A course that it unpins, or takes out of the main plan's first term, is no longer wished for."""
    with _all_plans(plan.student_id):
        context = required_context_of(plan.student)
        with _saving(plan, context, version, new) as before:
            yield context
        after, term = context.planner.stored_draft(plan), context.records.term
        moved = {c for c, its_term in before.courses.items() if its_term == term != after.courses.get(c)}
        if plan.is_main and (released := (moved | (before.pins - after.pins)) & {*context.intentions.pins}):
            context.intentions.without_pins_of(released).save(context.intentions)


@contextmanager
def _saving(plan: Plan, context: StudentContext, version: int | None = None, new: bool = False) -> Iterator[Draft]:
    """One change, whole or not at all. Unless the content is all `new`, what the records broke is still flagged after it."""
    planner = context.planner
    with transaction.atomic():
        before = planner.stored_draft(locked(plan, version))
        flagged = set() if new else unforeseen(plan, planner.check(before))
        yield before
        after = planner.stored_draft(plan)
        if len(after.courses) > MAX_COURSES:
            raise _too_many_courses()
        known = {key: size for key, size in problem_sizes(planner.check(after)).items() if key not in flagged}
        plan.known_problems = known | {key: plan.known_problems[key] for key in flagged & plan.known_problems.keys()}
        if after != before:
            plan.version, plan.changed_at = plan.version + 1, timezone.now()
        plan.save()


def _write_courses(
    plan: Plan, courses: Mapping[str, str], pins: Collection[str], repeats: Collection[tuple[str, str]]
) -> None:
    plan.repeats = [[course_id, term] for course_id, term in repeats if course_id in courses]
    plan.courses.all().delete()
    PlannedCourse.objects.bulk_create(
        PlannedCourse(plan=plan, course_id=course_id, term=term, pinned=course_id in pins)
        for course_id, term in courses.items()
    )


def _lift_refusals(plan: Plan, context: StudentContext, placed: Mapping[str, str]) -> None:
    """A student who puts a course into their set by way of the plan no longer refuses it."""
    intentions = context.intentions
    if plan.is_main and (wanted := [c for c in intentions.declined if placed.get(c) == context.records.term]):
        intentions.without_refusals_of(wanted).save(intentions)


@contextmanager
def _all_plans(student_id: str) -> Iterator[list[Plan]]:
    """A transaction in which nobody else adds, renames or deletes a plan of this student. The main plan is first."""
    with transaction.atomic():
        Student.objects.select_for_update(no_key=True).filter(pk=student_id).first()
        yield list(Plan.objects.filter(student=student_id))


def _checked_name(name: str, others: list[Plan]) -> str:
    name = " ".join(name.split())
    if not name or len(name) > MAX_NAME or "\0" in name:
        raise InputError(_("Give the plan a name of up to %(limit)d characters.") % {"limit": MAX_NAME})
    if any(other.name.casefold() == name.casefold() for other in others):
        raise InputError(_("You already have a plan named “%(name)s”.") % {"name": name})
    return name


def _too_many_courses() -> InputError:
    return InputError(_("A plan can hold up to %(limit)d courses.") % {"limit": MAX_COURSES})


def _quoted(text: str) -> str:
    return text[:MAX_NAME].replace("\0", "")
