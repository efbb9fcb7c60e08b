"""What a programme's advisors see about all of its students. No figure is about fewer than `MIN_GROUP` of them."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta
from statistics import median
from typing import Any

from django.db.models import QuerySet
from django.http import Http404
from django.utils import timezone
from django.utils.translation import gettext as _

from recommendations.advising.casework.models import Baseline, Flag, ProgrammeFigures
from recommendations.advising.people.access import Viewer, advised_by
from recommendations.advising.plans.services import planned_seats
from recommendations.engine.vocabulary import MIN_GROUP
from recommendations.records.models import Appointment, Course, Student
from recommendations.runs.published import current_run

FLAG_DAYS = 180


@dataclass(frozen=True)
class Report:
    """`screening/figures.py` describes `retention` and `blockers`.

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


def report(viewer: Viewer, programme: str) -> Report:
    if programme not in programmes_of(viewer):
        raise Http404
    figures = ProgrammeFigures.objects.filter(pk=programme).first() or ProgrammeFigures()
    students = advised_by(viewer).filter(summary__programme=programme, no_training=False)
    run = current_run()
    term = run.term if run else Baseline.objects.values_list("term", flat=True).first() or ""
    seats = _seats(students.filter(summary__current=True), term)
    return Report(programme, term, figures.retention, figures.blockers, seats, _reach(students))


def _seats(students: QuerySet[Student], term: str) -> list[dict[str, Any]]:
    seats = {course_id: count for course_id, count in planned_seats(students, term).items() if count >= MIN_GROUP}
    titles = dict(Course.objects.filter(pk__in=seats).values_list("pk", "title"))
    return [
        {"course_id": course_id, "title": titles.get(course_id) or course_id, "students": count}
        for course_id, count in sorted(seats.items(), key=lambda item: (-item[1], item[0]))
    ]


def _reach(students: QuerySet[Student]) -> list[dict[str, Any]]:
    flags = Flag.objects.shown().filter(student__in=students, raised_at__gte=timezone.now() - timedelta(FLAG_DAYS))
    groups: dict[str, list[tuple[str, datetime, datetime | None]]] = defaultdict(list)
    for kind, student, raised_at, contacted_at in flags.values_list("kind", "student", "raised_at", "contacted_at"):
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
