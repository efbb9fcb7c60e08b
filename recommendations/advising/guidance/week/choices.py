"""What a student does with their week. A refused change is an `InputError`, and leaves nothing behind."""

from collections.abc import Collection, Iterable
from datetime import time
from itertools import groupby

from django.db import transaction
from django.utils.translation import gettext as _

from recommendations.advising.guidance.saving import locked_context, save_change
from recommendations.advising.guidance.week.timetable import section_obstacle
from recommendations.advising.intentions.context import StudentContext
from recommendations.advising.intentions.stated import Intentions
from recommendations.engine.errors import InputError
from recommendations.engine.steering.week import fitting
from recommendations.engine.timetable.sections import MINUTES_PER_DAY, MINUTES_PER_WEEK, DayPart, Meeting, minutes_of
from recommendations.records.models import Student

MAX_BLOCKS = 50


@transaction.atomic
def block_hours(student: Student, weekdays: Collection[int], starts: time, ends: time) -> None:
    """Keep these hours free on each of the days. Hours that end before they start run on into the next day."""
    added, context = _periods(weekdays, starts, ends), _locked(student)
    week, timetable = context.intentions.week, context.records.timetable
    blocked = _blocks(minutes_of([*week.blocked, *added]))
    sections = filter(None, (timetable.section(*pin) for pin in week.pinned))
    pinned = set(week.pinned) - {section.key for section in sections if section.minutes & minutes_of(added)}
    _save(context, context.intentions.with_week(blocked=blocked, pinned=pinned))


@transaction.atomic
def free_hours(student: Student, weekdays: Collection[int], starts: time, ends: time) -> None:
    """Take these hours out of those that are blocked."""
    freed, context = _periods(weekdays, starts, ends), _locked(student)
    blocked = _blocks(minutes_of(context.intentions.week.blocked) & ~minutes_of(freed))
    _save(context, context.intentions.with_week(blocked=blocked))


@transaction.atomic
def prefer(student: Student, day_part: str = "", fewer_days: bool = False) -> None:
    """A blank `day_part` follows the hours that the student has attended before. Preferences never change the set."""
    if day_part not in ("", *DayPart):
        raise InputError(_("Choose mornings, afternoons or evenings."))
    intentions = _locked(student).intentions
    intentions.with_week(day_part=DayPart(day_part) if day_part else None, fewer_days=fewer_days).save(intentions)


@transaction.atomic
def pin_sections(student: Student, sections: Iterable[tuple[str, str, str]]) -> None:
    """Each has a course id, a kind and a section's name. One that would push a course out of the week is refused."""
    context = after = _locked(student)
    records, course_ids = context.records, fitting(context.week, context.course_set)
    for course_id, kind, name in sections:
        section = records.timetable.section(course_id, kind, name)
        if section is None or course_id not in (*course_ids, *context.week.registered):
            raise InputError(_("That section is not among those of your week. Please look at it again."))
        obstacle = section_obstacle(after, section, course_ids)
        # The student must attend a registered course even where all its sections are full or in blocked hours.
        if obstacle and obstacle.code in ("full", "blocked_hours") and context.week.may_be_theirs(section):
            continue
        if obstacle:
            text = _("Section %(section)s of %(course)s cannot be pinned. %(why)s")
            raise InputError(
                text % {"section": name, "course": records.catalogue.title(course_id), "why": obstacle.text}
            )
        after = after.supposing(after.intentions.with_section(section))
    after.intentions.save(context.intentions)


@transaction.atomic
def unpin_sections(student: Student, course_id: str = "", kind: str = "") -> None:
    """Unpin a course's section of this kind or, with no course, all sections."""
    context = _locked(student)
    pinned = {pin for pin in context.intentions.week.pinned if course_id and pin[:2] != (course_id, kind)}
    _save(context, context.intentions.with_week(pinned=pinned))


def _locked(student: Student) -> StudentContext:
    context = locked_context(student)
    if not context.records.timetable:
        raise InputError(_("There is no timetable for %(term)s yet.") % {"term": context.records.term})
    return context


def _save(context: StudentContext, intentions: Intentions) -> None:
    after = context.supposing(intentions)
    save_change(context, after, context.set_after(after))


def _periods(weekdays: Collection[int], starts: time, ends: time) -> list[Meeting]:
    if not weekdays or not set(weekdays) <= set(range(7)):
        raise InputError(_("Choose the days on which you cannot attend."))
    first, last = _minutes(starts), _minutes(ends)
    if first == last != 0:
        raise InputError(_("The hours must end at another time than they start."))
    periods = [Meeting(day, first, last if last > first else MINUTES_PER_DAY) for day in weekdays]
    return periods + [Meeting((day + 1) % 7, 0, last) for day in weekdays if 0 < last < first]


def _blocks(minutes: int) -> list[Meeting]:
    """The unbroken periods of each day, from a bit for each minute of the week."""
    blocks = []
    for (weekday, is_blocked), run in groupby(
        range(MINUTES_PER_WEEK), lambda m: (m // MINUTES_PER_DAY, minutes >> m & 1)
    ):
        if is_blocked:
            of_day = [minute % MINUTES_PER_DAY for minute in run]
            blocks.append(Meeting(weekday, of_day[0], of_day[-1] + 1))
    if len(blocks) > MAX_BLOCKS:
        raise InputError(_("You can block up to %(limit)d periods a week.") % {"limit": MAX_BLOCKS})
    return blocks


def _minutes(moment: time) -> int:
    return 60 * moment.hour + moment.minute
