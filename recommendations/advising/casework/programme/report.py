"""What a programme's advisors see about all of its students. No figure is about fewer than `MIN_GROUP` of them."""

from collections import defaultdict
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
BLOCKERS_SHOWN, COHORTS_SHOWN = 10, 12


@dataclass(frozen=True)
class ProgrammeReport:
    """`retention` lists `cohort`, `students` and `stayed`, as `screening/cohorts.py` describes them.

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
    students = _counted_students(viewer, programme)
    figures = ProgrammeFigures.objects.filter(pk=programme).first() or ProgrammeFigures()
    run = current_run()
    term = run.term if run else Baseline.objects.values_list("term", flat=True).first() or ""
    seats = _planned_courses(students, term)
    return ProgrammeReport(programme, term, _retention(figures), _blockers(figures), seats, _reach(students))


def planned_courses(viewer: Viewer, programme: str, term: str) -> list[dict[str, Any]]:
    """The report's `seats` alone."""
    return _planned_courses(_counted_students(viewer, programme), term)


def largest_courses(students: Mapping[str, int], most: int | None = None) -> list[dict[str, Any]]:
    """Of a number of students by course id, the courses with enough to show, the largest first."""
    ranked = sorted(students.items(), key=lambda item: (-item[1], item[0]))
    shown = {course_id: count for course_id, count in ranked[:most] if count >= MIN_GROUP}
    titles = dict(Course.objects.filter(pk__in=shown).values_list("pk", "title"))
    return [
        {"course_id": course_id, "title": titles.get(course_id) or course_id, "students": count}
        for course_id, count in shown.items()
    ]


def _counted_students(viewer: Viewer, programme: str) -> QuerySet[Student]:
    if programme not in programmes_of(viewer):
        raise Http404
    return advised_by(viewer).filter(summary__programme=programme, no_training=False)


def _planned_courses(students: QuerySet[Student], term: str) -> list[dict[str, Any]]:
    return largest_courses(planned_seats(students.filter(summary__current=True), term))


def _retention(figures: ProgrammeFigures) -> list[dict[str, Any]]:
    shown = [one for one in figures.cohorts if one["students"] >= MIN_GROUP and one["stayed"]]
    return [{key: one[key] for key in ("cohort", "students", "stayed")} for one in shown[-COHORTS_SHOWN:]]


def _blockers(figures: ProgrammeFigures) -> list[dict[str, Any]]:
    rows = largest_courses(figures.blocking, BLOCKERS_SHOWN)
    return [row | {"unlocks": figures.unlocks.get(row["course_id"], 0)} for row in rows]


def _reach(students: QuerySet[Student]) -> list[dict[str, Any]]:
    since = timezone.now() - timedelta(FLAG_DAYS)
    episodes = FlagEpisode.objects.counted().filter(flag__student__in=students, raised_at__gte=since)
    # A flag that stayed open into a new term has two episodes with one `raised_at`, and counts once.
    raised = episodes.values_list("flag", "flag__kind", "flag__student", "raised_at").annotate(Min("contacted_at"))
    groups: dict[str, list[tuple[str, datetime, datetime | None]]] = defaultdict(list)
    for _flag, kind, student, raised_at, contacted_at in raised.order_by():
        for group in ("", kind):
            groups[group].append((student, raised_at, contacted_at))
    shown = _kinds_to_show({kind: {student for student, *_times in flags} for kind, flags in groups.items()})
    rows = []
    for kind, label in [("", _("All flags")), *Flag.Kind.choices]:
        if kind in shown:
            reached = [(student, at - raised_at) for student, raised_at, at in groups[kind] if at]
            days = (
                median(wait / timedelta(1) for _student, wait in reached) if len(dict(reached)) >= MIN_GROUP else None
            )
            rows.append({"label": str(label), "flags": len(groups[kind]), "reached": len(reached), "days": days})
    return rows


def _kinds_to_show(students: Mapping[str, set[str]]) -> list[str]:
    """`students` go by kind of flag, and "" is all kinds. What the shown kinds leave of that is never a small group."""
    shown = sorted(
        (kind for kind in students if len(students[kind]) >= MIN_GROUP), key=lambda kind: len(students[kind])
    )
    rest = set().union(*(students[kind] for kind in students if kind and kind not in shown))
    if 0 < len(rest) < MIN_GROUP and (kinds := [kind for kind in shown if kind]):
        shown.remove(kinds[0])
    return shown
