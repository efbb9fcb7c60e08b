"""A week as an iCalendar file, with a weekly event for each class."""

from datetime import date, datetime, timedelta
from uuid import NAMESPACE_URL, uuid5

from django.http import HttpResponse
from django.utils import timezone
from django.utils.http import content_disposition_header
from django.utils.text import slugify
from django.utils.translation import gettext as _
from icalendar import Calendar, Event

from recommendations.advising.guidance.week.shapes import ClassMeeting, Week
from recommendations.engine.errors import InputError

LONGEST_TERM = timedelta(days=366)
YEARS = range(1970, 2200)


def calendar_download(week: Week, first_day: date | None = None, last_day: date | None = None) -> HttpResponse:
    """Classes repeat from `first_day` to `last_day`, unless they have dates of their own. The defaults are the week's."""
    first_day, last_day = first_day or week.first_day, last_day or week.last_day
    if not first_day or not last_day:
        raise InputError(_("Give the first and the last day of classes."))
    if first_day.year not in YEARS or not first_day <= last_day <= first_day + LONGEST_TERM:
        raise InputError(_("The last day of classes must come after the first, within a year."))
    events = [event for meeting in week.meetings if (event := _event(meeting, week.term, first_day, last_day))]
    if not events:
        raise InputError(_("You have no class between those days."))
    calendar = Calendar()
    calendar.add("prodid", "-//Courserec//My week//EN")
    calendar.add("version", "2.0")
    for event in events:
        calendar.add_component(event)
    disposition = content_disposition_header(True, f"week-{slugify(week.term.replace('.', '-'))}.ics")
    return HttpResponse(
        calendar.to_ical(), "text/calendar; charset=utf-8", headers={"Content-Disposition": disposition}
    )


def _event(meeting: ClassMeeting, term: str, first_day: date, last_day: date) -> Event | None:
    """Its times have no zone, as in the timetable, so a class stays at 09:00 when the clocks change."""
    first_day, last_day = meeting.first_day or first_day, meeting.last_day or last_day
    day = first_day + timedelta(days=(meeting.weekday - first_day.weekday()) % 7)
    if day > last_day:
        return None
    course, event = meeting.course, Event()
    # A second import of the same class then replaces the first.
    identity = (
        term,
        course.course_id,
        meeting.kind,
        meeting.section,
        meeting.weekday,
        meeting.starts,
        meeting.first_day,
    )
    event.add("uid", str(uuid5(NAMESPACE_URL, repr(identity))))
    event.add("dtstamp", timezone.now())
    event.add("summary", f"{course.title} ({meeting.kind})" if meeting.kind else course.title)
    event.add(
        "description", _("%(course)s, section %(section)s") % {"course": course.course_id, "section": meeting.section}
    )
    event.add("dtstart", datetime.combine(day, meeting.starts))
    event.add("dtend", datetime.combine(day + timedelta(days=meeting.ends < meeting.starts), meeting.ends))
    event.add("rrule", {"freq": "weekly", "count": (last_day - day).days // 7 + 1})
    if meeting.room:
        event.add("location", meeting.room)
    return event
