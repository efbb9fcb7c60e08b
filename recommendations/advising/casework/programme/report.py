"""What a programme's advisors see about all of its students. No figure is about fewer than `MIN_GROUP` of them."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from statistics import median
from typing import Any

from django.db.models import Min, QuerySet
from django.http import Http404
from django.utils import timezone
from django.utils.translation import gettext as _

from recommendations.advising.casework.models import Baseline, Flag, FlagEpisode, ProgrammeFigures
from recommendations.advising.people.access import Viewer, advised_by
from recommendations.advising.plans.services import planned_seats
from recommendations.engine.vocabulary import MIN_GROUP
from recommendations.records.models import Appointment, Course, Student
from recommendations.runs.published import current_run

FLAG_DAYS = 180
BLOCKERS_SHOWN = 10


@dataclass(frozen=True)
class ProgrammeReport:
    """`screening/figures.py` describes `retention`.

    `blockers` lists `course_id`, `title`, the `students` who have failed it and still need it, and how many of the
    programme's courses it `unlocks`.
    `seats` lists `course_id`, `title` and `students`, who have it in `term` of their main plan. `reach` lists, for all
    flags and then by kind, `label`, `flags`, `reached`, and the median `days` until then (None where too few were).
    """

    programme: str
    term: str
    retention: list[dict[str, Any]]
    blockers: list[dict[str, Any]]
    seats: list[dict[str, Any]]
    reach: list[dict[str, Any]]


def programmes_of(viewer: Viewer) -> list[str]:
    """Advising some of a programme's students does not make someone its advisor."""
    appointments = Appointment.objects.filter(advisor=viewer.advisor).exclude(programme="")
    return sorted(appointments.values_list("programme", flat=True))


def report(viewer: Viewer, programme: str) -> ProgrammeReport:
    if programme not in programmes_of(viewer):
        raise Http404
    figures = ProgrammeFigures.objects.filter(pk=programme).first() or ProgrammeFigures()
    students = advised_by(viewer).filter(summary__programme=programme, no_training=False)
    run = current_run()
    term = run.term if run else Baseline.objects.values_list("term", flat=True).first() or ""
    current = students.filter(summary__current=True)
    blockers, seats = _blockers(current, figures), _by_course(planned_seats(current, term))
    return ProgrammeReport(programme, term, figures.retention, blockers, seats, _reach(students))


def _blockers(students: QuerySet[Student], figures: ProgrammeFigures) -> list[dict[str, Any]]:
    """Counted from each student's summary, so that a waiver or an opt-out shows at once."""
    lists = students.exclude(summary__blocking_courses=[]).values_list("summary__blocking_courses", flat=True)
    rows = _by_course(Counter(course_id for courses in lists for course_id in courses))[:BLOCKERS_SHOWN]
    return [row | {"unlocks": figures.unlocks.get(row["course_id"], 0)} for row in rows]


def _by_course(students: Mapping[str, int]) -> list[dict[str, Any]]:
    """The courses with enough students to show, the largest first."""
    shown = {course_id: count for course_id, count in students.items() if count >= MIN_GROUP}
    titles = dict(Course.objects.filter(pk__in=shown).values_list("pk", "title"))
    return [
        {"course_id": course_id, "title": titles.get(course_id) or course_id, "students": count}
        for course_id, count in sorted(shown.items(), key=lambda item: (-item[1], item[0]))
    ]


def _reach(students: QuerySet[Student]) -> list[dict[str, Any]]:
    since = timezone.now() - timedelta(FLAG_DAYS)
    episodes = FlagEpisode.objects.counted().filter(flag__student__in=students, raised_at__gte=since)
    # A flag that stayed open into a new term has two episodes with one `raised_at`, and counts once.
    raised = episodes.values_list("flag", "flag__kind", "flag__student", "raised_at").annotate(Min("contacted_at"))
    groups: dict[str, list[tuple[str, datetime, datetime | None]]] = defaultdict(list)
    for _flag, kind, student, raised_at, contacted_at in raised.order_by():
        for group in ("", kind):
            groups[group].append((student, raised_at, contacted_at))
    rows = []
    for kind, label in [("", _("All flags")), *Flag.Kind.choices]:
        if len({student for student, *_times in groups[kind]}) >= MIN_GROUP:
            reached = [(student, at - raised_at) for student, raised_at, at in groups[kind] if at]
            days = (
                median(wait / timedelta(1) for _student, wait in reached) if len(dict(reached)) >= MIN_GROUP else None
            )
            rows.append({"label": str(label), "flags": len(groups[kind]), "reached": len(reached), "days": days})
    return rows
