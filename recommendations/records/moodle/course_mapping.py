"""Keeps the list of Moodle's courses, and where each of them maps to."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any, NamedTuple
from uuid import uuid4

from django.db.models import Exists, Model, OuterRef, ProtectedError, QuerySet
from django.utils import timezone

from recommendations.engine import terms
from recommendations.engine.scale import GradeScale
from recommendations.engine.vocabulary import Status
from recommendations.records.models import (
    NAME_LENGTH,
    Course,
    CurriculumEntry,
    Institution,
    ProgrammeEnrolment,
    Record,
    Requirement,
    Student,
    Term,
)
from recommendations.records.moodle.course_codes import CourseFinder, lasting_title
from recommendations.records.moodle.identity import PREFIX
from recommendations.records.moodle.models import LastRead, MoodleCourse, Site
from recommendations.records.moodle.term_finder import HALF_YEAR_NAMES, HalfYears, TermFinder

PERCENT_SCALE = GradeScale(best=100, worst=0, passing=50)
# A course that has ended and now starts at least this much later is being reused for another term.
REUSED_AFTER = timedelta(days=90)
_MAPPING = ["course_code", "term_name", "reason", "proposed_course", "proposed_term", "proposal_confirmed"]
# These columns name a term as text, so no foreign key stops it from being deleted.
_TERM_NAMES: list[tuple[type[Model], str]] = [
    (Student, "start_term"),
    (Student, "outcome_term"),
    (ProgrammeEnrolment, "from_term"),
    (ProgrammeEnrolment, "until_term"),
    (CurriculumEntry, "from_term"),
    (Requirement, "from_term"),
]


class Mapped(NamedTuple):
    courses: list[MoodleCourse]
    terms: Mapping[str, terms.Term]
    makes_catalogue: bool
    makes_terms: bool


def has_registrar() -> bool:
    return _registrars_records().exists()


def _registrars_records() -> QuerySet[Record]:
    """Correcting a grade of a student whom a sync added makes no registrar: Moodle is still the whole source."""
    return Record.objects.filter(source=Record.Source.REGISTRAR).exclude(student__pk__startswith=PREFIX)


def store_list(found: Mapping[int, Mapping[str, Any]]) -> None:
    """Bring the list up to date, keeping the administrator's choices. A course that has gone keeps its row."""
    stored = {course.pk: course for course in MoodleCourse.objects.all()}
    MoodleCourse.objects.bulk_create([MoodleCourse(pk=pk, **found[pk]) for pk in found.keys() - stored], 500)
    for pk, course in stored.items():
        fields = dict(found.get(pk, {"listed": False}))
        if changed := {name: value for name, value in fields.items() if getattr(course, name) != value}:
            if {"short_name", "starts_at"} & set(changed):
                changed["id_number"] = fields.get("id_number")
            MoodleCourse.objects.filter(pk=pk).update(**changed)


def refresh(site: Site) -> Mapped:
    """Map every listed course afresh. This changes no records."""
    courses = list(MoodleCourse.objects.filter(listed=True).order_by("starts_at", "pk"))
    course_ids = list(Course.objects.values_list("pk", flat=True))
    in_use = Term.objects.exclude(pk__in=_superseded_terms(site))
    supplied = _supplied_results(in_use)
    stored_terms = [terms.Term(*row) for row in in_use.values_list("name", "starts_on", "regular")]
    alone = not has_registrar()
    makes_terms = alone and (site.made_terms or not stored_terms)
    catalogue = CourseFinder(course_ids, site.pattern, grows=alone and (site.made_catalogue or not course_ids))
    categories = (name for course in courses for name in course.categories)
    finder = (
        HalfYears(stored_terms, site.pattern, site.category_first, categories)
        if makes_terms
        else TermFinder(stored_terms, site.pattern, site.category_first)
    )
    changed = []
    for course in courses:
        before = [getattr(course, field) for field in _MAPPING]
        confirmed = (course.proposed_course, course.proposed_term) if course.proposal_confirmed else None
        course.proposed_course, course.proposed_term, course.proposal_confirmed = "", "", False
        found = ("", "", "Ignored") if course.ignored else _place(course, catalogue, finder)
        course.course_code, course.term_name, course.reason = found
        if course.pk in supplied and not course.ignored:
            _hold_back(course, supplied[course.pk], confirmed)
        if before != [getattr(course, field) for field in _MAPPING]:
            changed.append(course)
    MoodleCourse.objects.bulk_create(changed, 500, update_conflicts=True, unique_fields=["id"], update_fields=_MAPPING)
    return Mapped(courses, finder.terms, catalogue.grows, makes_terms)


def confirm(courses: QuerySet[MoodleCourse]) -> int:
    """Let these courses map to where their names and dates now point. Returns how many were waiting for that."""
    confirmed = courses.filter(MoodleCourse.TO_CONFIRM).update(proposal_confirmed=True)
    refresh(Site.load())
    return confirmed


def add_to_catalogue(mapped: Mapped, site_name: str) -> bool:
    """Store the scale, the terms and the courses that the mapping needs. Returns whether any was missing."""
    used = [course for course in mapped.courses if course.mapped]
    if not used:
        return False
    scale = {"best": PERCENT_SCALE.best, "worst": PERCENT_SCALE.worst, "passing": PERCENT_SCALE.passing}
    added = not Institution.objects.exists() and bool(Institution.objects.create(pk=1, name=site_name, **scale))
    starts = dict(Term.objects.values_list("name", "starts_on"))
    for name in {course.term_name for course in used}:
        start = mapped.terms[name].starts_on
        if name not in starts or starts[name] != start:
            Term.objects.update_or_create(name=name, defaults={"starts_on": start})
            added = True
    known = set(Course.objects.values_list("pk", flat=True))
    # The newest run of a course gives it its title.
    newest = {course.course_code: course for course in used if course.course_code not in known}
    added |= bool(Course.objects.bulk_create([_entry(course) for course in newest.values()], 500))
    if added:
        Institution.objects.update(revision=uuid4(), changed_at=timezone.now())
        Site.objects.update(made_catalogue=mapped.makes_catalogue, unannounced=True)
        if mapped.makes_terms:
            Site.objects.update(made_terms=True)
    return added


def remove_superseded_terms(site: Site) -> bool:
    """Delete those that are empty, because they would count as semesters. Returns whether any has gone."""
    removed = False
    for name in _superseded_terms(site):
        if not any(model._default_manager.filter(**{field: name}).exists() for model, field in _TERM_NAMES):
            with suppress(ProtectedError):
                removed |= bool(Term.objects.filter(pk=name).delete()[0])
    return removed


def _superseded_terms(site: Site) -> list[str]:
    """The terms that a sync made, once the registrar's records have come with other names for them."""
    if not site.made_terms:
        return []
    records = _registrars_records().filter(term=OuterRef("pk"))
    theirs = list(Term.objects.filter(Exists(records)).values_list("pk", flat=True))
    styles = [style for style in HALF_YEAR_NAMES if theirs and not any(map(style.fullmatch, theirs))]
    return [name for name in Term.objects.values_list("pk", flat=True) if any(s.fullmatch(name) for s in styles)]


def unmapped(courses: Sequence[MoodleCourse]) -> list[MoodleCourse]:
    return [course for course in courses if not course.mapped and not course.ignored]


def _place(course: MoodleCourse, catalogue: CourseFinder, finder: TermFinder) -> tuple[str, str, str]:
    term, term_reason = finder.find(course)
    code, code_reason = catalogue.find(course, term)
    reasons = [reason for found, reason in ((code, code_reason), (term, term_reason)) if (code and term) or not found]
    text = "; ".join(reasons)
    return code, term, text[0].upper() + text[1:]


def _supplied_results(terms_in_use: QuerySet[Term]) -> dict[int, LastRead]:
    """For each Moodle course, the latest offering that it was read for, if students have taken that."""
    taken = Record.objects.filter(course=OuterRef("course"), term=OuterRef("term")).exclude(status=Status.REGISTERED)
    reads = LastRead.objects.annotate(taken=Exists(taken)).only("course", "term", "sources", "ends_at", "final")
    latest = {int(pk): read for read in reads.filter(term__in=terms_in_use).order_by("read_at") for pk in read.sources}
    return {pk: read for pk, read in latest.items() if read.taken}


def _hold_back(course: MoodleCourse, last: LastRead, confirmed: tuple[str, str] | None) -> None:
    """Turn a new mapping into a proposal. Teachers can edit names and dates, and must not redirect grades that way."""
    found, started = (course.course_code, course.term_name), last.sources[str(course.pk)]
    reused = last.has_ended and _starts_much_later(course, started)
    kept = (
        course.chosen_course_id or last.course_id,
        course.term_name if reused or course.chosen_term_id else last.term_id,
    )
    if found == kept:
        return
    if course.mapped:
        course.proposed_course, course.proposed_term = found
        course.proposal_confirmed = found == confirmed
    if course.proposal_confirmed:
        return
    change = f"now points to {found[0]} in {found[1]}" if course.mapped else "now matches nothing"
    course.reason = f"It supplied results for {last.course_id} in {last.term_id}, and {change}"[:NAME_LENGTH]
    # With a new start it may hold another class, whose results belong to neither mapping for sure.
    course.course_code, course.term_name = kept if started == str(course.starts_at) else ("", "")


def _starts_much_later(course: MoodleCourse, started: str) -> bool:
    if course.starts_at is None or started == str(None):
        return False
    return course.starts_at >= datetime.fromisoformat(started) + REUSED_AFTER


def _entry(course: MoodleCourse) -> Course:
    department = next((name for name in course.categories if not re.search(r"\d\d", name)), "")
    return Course(
        course_id=course.course_code, title=lasting_title(course), department=department, credits=course.credits
    )
