"""Checks on what advisors type. Each failure is an `InputError` in their language."""

from datetime import date, timedelta

from django.utils import timezone
from django.utils.text import Truncator
from django.utils.translation import gettext as _

from recommendations.advising.people.access import Viewer
from recommendations.engine.errors import InputError


class Conflict(InputError):
    """Someone else changed the thing since it was read. Nothing was stored."""


def signature(viewer: Viewer) -> str:
    """The name under what an advisor writes. An appointment need not state one, and then Moodle's is used."""
    return (viewer.advisor and viewer.advisor.name) or viewer.person.name or str(viewer.advisor)


def one_line(text: str) -> str:
    return " ".join(text.replace("\0", "").split())


def excerpt(text: str) -> str:
    return Truncator(one_line(text)).chars(110)


def days_ahead(days: int) -> date:
    return timezone.localdate() + timedelta(days=days)


def coming_day(day: date, earliest: int = 0, latest: int = 730) -> date:
    """Return `day` if it lies from `earliest` to `latest` days ahead, and refuse it otherwise."""
    first, last = days_ahead(earliest), days_ahead(latest)
    if not first <= day <= last:
        raise InputError(_("Choose a date from %(first)s to %(last)s.") % {"first": first, "last": last})
    return day
