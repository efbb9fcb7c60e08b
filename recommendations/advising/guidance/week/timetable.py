"""Lays out a student's set and registered courses as a week."""

import math
from collections import defaultdict
from datetime import date, time, timedelta
from itertools import combinations

from django.db.models import Min
from django.utils.dates import WEEKDAYS_ABBR
from django.utils.formats import date_format
from django.utils.translation import gettext as _

from recommendations.advising.guidance.shapes import Statement
from recommendations.advising.guidance.week.clashes import clash_of, clashes_in, kept_out_by_timetable
from recommendations.advising.guidance.week.seats import seat_warnings
from recommendations.advising.guidance.week.shapes import (
    ClassMeeting,
    Hours,
    LeftOut,
    SectionChoice,
    SectionOption,
    Week,
    WeekCourse,
)
from recommendations.advising.intentions.context import StudentContext, context_of
from recommendations.engine.timetable.sections import DayPart, Meeting, Section
from recommendations.records.models import Student, Term

# The records do not say when teaching ends, so a calendar file proposes this long, which the student can change.
USUAL_TEACHING_TIME = timedelta(weeks=15)


def week_for(student: Student, option: int = 1) -> Week | None:
    """None without advice, or if the advised term has no sections. An `option` that does not exist gives the nearest."""
    context = context_of(student)
    return week_of(context, option) if context and context.records.has_advice and context.records.timetable else None


def week_of(context: StudentContext, option: int = 1) -> Week:
    records, planner, wishes = context.records, context.week, context.intentions.week
    clashing = clashes_in(context, context.course_set)
    course_ids = [course_id for course_id in context.course_set if course_id not in clashing]
    weeks = planner.weeks(course_ids) or [[]]
    option = min(max(option, 1), len(weeks))
    sections = weeks[option - 1]
    warnings, most = seat_warnings(context, sections), max(planner.attended)
    return Week(
        records.term,
        option,
        len(weeks),
        _meetings(context, sections),
        [
            WeekCourse(
                records.name(c), c in planner.registered, _choices(context, c, course_ids, sections), warnings.get(c)
            )
            for c in (*course_ids, *planner.registered)
        ],
        [*(LeftOut(records.name(c), True, why) for c, why in clashing.items()), *_displaced(context)],
        _notices(context, sections),
        [Hours(hours.weekday, _time(hours.starts), _time(hours.ends)) for hours in wishes.blocked],
        wishes.day_part or "",
        list(DayPart)[list(planner.attended).index(most)] if most else "",
        wishes.fewer_days,
        *_term_days(records.term),
    )


def section_obstacle(context: StudentContext, section: Section, course_ids: list[str]) -> Statement | None:
    """Why the student cannot pin this section and still attend all of `course_ids`."""
    week = context.week
    if week.registrations.left_in_section(section) < 1:
        return Statement("full", _("It is full."))
    if week.wishes.blocks(section):
        return Statement("blocked_hours", _("It meets in your blocked hours."))
    pinned = context.supposing(context.intentions.with_section(section))
    if section.course_id not in week.registered:
        return clash_of(pinned, section.course_id, course_ids, [section.key])
    if not any(section in sections for sections in pinned.week.weeks([], count=1)):
        return Statement("clash", _("It clashes with what you are registered for."))
    return next(iter(clashes_in(pinned, course_ids, [section.key]).values()), None)


def _choices(
    context: StudentContext, course_id: str, course_ids: list[str], week: list[Section]
) -> list[SectionChoice]:
    planner, choices = context.week, []
    booked = planner.booked(course_id).sections
    for kind, sections in planner.timetable.kinds(course_id).items():
        registered = [section for section in sections if section in booked]
        options = [
            SectionOption(
                section.name,
                _times(section),
                None if math.isinf(left := planner.registrations.left_in_section(section)) else int(left),
                section in week,
                None if section in week else section_obstacle(context, section, course_ids),
            )
            for section in registered or sections
        ]
        pinned = any(pin[:2] == (course_id, kind) for pin in planner.wishes.pinned)
        choices.append(SectionChoice(kind, options, pinned and not registered, bool(registered)))
    return choices


def _meetings(context: StudentContext, sections: list[Section]) -> list[ClassMeeting]:
    meetings = [
        ClassMeeting(
            meeting.weekday,
            _time(meeting.starts),
            _time(meeting.ends),
            context.records.name(section.course_id),
            section.name,
            section.kind,
            meeting.room,
            meeting.first_day,
            meeting.last_day,
        )
        for section in sections
        for meeting in section.meetings
    ]
    return sorted(meetings, key=lambda meeting: (meeting.weekday, meeting.starts, meeting.first_day or date.min))


def _displaced(context: StudentContext) -> list[LeftOut]:
    return [LeftOut(context.records.name(c), False, why) for c, why in kept_out_by_timetable(context).items()]


def _notices(context: StudentContext, sections: list[Section]) -> list[Statement]:
    week, title, notices = context.week, context.records.catalogue.title, []
    for course_id, kind, name in sorted({*context.intentions.week.pinned} - {*week.wishes.pinned}):
        if course_id in context.course_set:
            text = _("Section %(section)s of %(course)s, which you pinned, is no longer available.")
            if (section := week.timetable.section(course_id, kind, name)) and week.wishes.blocks(section):
                text = _("Section %(section)s of %(course)s, which you pinned, now meets in your blocked hours.")
            notices.append(Statement("pin_lost", text % {"section": name, "course": title(course_id)}))
    for course_id in week.registered:
        if course_id in week.timetable.courses and not week.booked(course_id).is_clear:
            text = _(
                "Your registration for %(course)s does not match the timetable's sections, so its hours here may be "
                "wrong. Ask your university which section you are in."
            )
            notices.append(Statement("section_unknown", text % {"course": title(course_id)}))
    booked = [section for section in sections if section.course_id in week.registered]
    for course_id in dict.fromkeys(section.course_id for section in booked if week.wishes.blocks(section)):
        text = _("You are registered for %(course)s, which meets in your blocked hours.")
        notices.append(Statement("blocked_hours", text % {"course": title(course_id)}))
    first_days = sorted({day for section in booked for day in week.timetable.first_days(section.course_id)})
    for one, other in combinations(booked, 2):
        if one.busy(first_days) & other.busy(first_days):
            text = _("You are registered for %(course)s and %(other)s, which clash.")
            notices.append(Statement("clash", text % {"course": title(one.course_id), "other": title(other.course_id)}))
    placed = {(section.course_id, section.kind) for section in booked}
    for course_id in week.registered:
        if any((course_id, kind) not in placed for kind in week.timetable.kinds(course_id)):
            text = _("%(course)s clashes with what you are registered for.")
            notices.append(Statement("clash", text % {"course": title(course_id)}))
    return notices


def _times(section: Section) -> str:
    """Such as "Mon, Wed 09:00–10:30", with the dates if it takes part of the term."""
    days = defaultdict(list)
    for meeting in sorted(section.meetings, key=lambda meeting: (meeting.first_day or date.min, *meeting[:3])):
        span = Hours(meeting.weekday, _time(meeting.starts), _time(meeting.ends)).span
        days[" ".join([span, *_dates(meeting)])].append(str(WEEKDAYS_ABBR[meeting.weekday]))
    parts = [f"{', '.join(dict.fromkeys(names))} {when}" for when, names in days.items()]
    return "; ".join(parts) or _("No fixed hours")


def _dates(meeting: Meeting) -> list[str]:
    ends = ((_("from %(day)s"), meeting.first_day), (_("until %(day)s"), meeting.last_day))
    return [text % {"day": date_format(day, "MONTH_DAY_FORMAT")} for text, day in ends if day]


def _time(minutes: int) -> time:
    return time(minutes // 60 % 24, minutes % 60)


def _term_days(term: str) -> tuple[date | None, date | None]:
    first_day = Term.objects.filter(pk=term).values_list("starts_on", flat=True).first()
    if first_day is None:
        return None, None
    following = (
        Term.objects.filter(starts_on__gt=first_day).exclude(regular=False).aggregate(day=Min("starts_on"))["day"]
    )
    return first_day, min(first_day + USUAL_TEACHING_TIME, following or date.max) - timedelta(days=1)
