"""Strikes erased people out of what is written about others.

Every text and JSON column of every table is searched, unless `NOT_FREE_TEXT` names its table. A new column is
therefore covered without anyone having to remember it.
"""

from collections.abc import Iterator
from typing import Any

from django.apps import apps
from django.conf import settings
from django.db import models
from django.db.models import QuerySet
from django.utils import dates, translation

from recommendations.advising.casework.models import SavedView
from recommendations.advising.people.models import Person
from recommendations.advising.privacy.mentions import Mentions, words_of
from recommendations.records.models import Advisor, Course, CurriculumEntry, Degree, Rule, Student, Term

# Apps and models that hold nothing that is written about a student, and that a replaced word would damage.
NOT_FREE_TEXT = {
    # Accounts, keys and hashes.
    *("audit", "auth", "contenttypes", "lti", "otp_totp", "sessions", "moodle.Site"),
    # Other people's own names and ids.
    *("records.Student", "records.Advisor", "people.Person", "moodle.Account", "referrals"),
    # The catalogue and the results.
    *("records.Rule", "records.Degree", "records.Section"),
    *("records.Institution", "records.Course", "records.Record", "records.RunningTotal", "moodle.MoodleCourse"),
    # Computed for every student, from course ids and figures alone.
    *("backtests", "runs.Artifact", "runs.StudentAdvice", "runs.StudentRisk", "casework.Summary"),
    *("casework.AdvisedSet", "casework.ProgrammeFigures", "casework.DeansReport"),
}
_SHORTEST_PLAIN = 5


def free_text_columns() -> Iterator[tuple[type[models.Model], models.Field]]:
    for table in apps.get_models():
        if not {table._meta.app_label, table._meta.label} & NOT_FREE_TEXT:
            for column in table._meta.concrete_fields:
                is_text = isinstance(column, models.CharField | models.TextField | models.JSONField)
                if is_text and not column.primary_key and not column.choices:
                    yield table, column


def mentions_of(students: QuerySet[Student]) -> Mentions:
    """Call this while the students are still stored."""
    people, others = Person.objects.filter(student__in=students), Student.objects.exclude(pk__in=students)
    names = [*students.values_list("name", flat=True), *people.values_list("name", flat=True)]
    staying = [*others.values_list("name", "email", "pk", "username"), *Advisor.objects.values_list("name", "email")]
    ordinary = words_of(" ".join(_ordinary_phrases()))
    identifiers = {word.lower() for row in students.values_list("pk", "email", "username") for word in row}
    identifiers |= {word.lstrip("0") for word in identifiers if word.isdecimal()}
    identifiers -= {word.lower() for row in staying for word in row} | ordinary
    # A username such as "liam" is left to the rules for names.
    identifiers -= words_of(" ".join(names))
    return Mentions(filter(_is_distinctive, identifiers), names, (name for name, *_rest in staying), ordinary)


def strike_out(mentions: Mentions) -> None:
    for table, column in free_text_columns():
        rows = table._base_manager.order_by()
        values = rows.values_list("pk", column.name).iterator()
        changed = {pk: struck for pk, value in values if (struck := _struck(value, mentions)) != value}
        if table is SavedView:
            # A saved search for the person has no use without them.
            rows.filter(pk__in=changed).delete()
            continue
        for pk, struck in changed.items():
            rows.filter(pk=pk).update(**{column.name: struck[: column.max_length] if column.max_length else struck})


def _is_distinctive(identifier: str) -> bool:
    """A short number or word is more likely to be a year, a room or a grade. One such as S01 is not."""
    return len(identifier) >= _SHORTEST_PLAIN or not (identifier.isdecimal() or identifier.isalpha() or not identifier)


def _ordinary_phrases() -> Iterator[str]:
    """Texts whose words stay where they stand alone, even if an erased person is called May or Law."""
    for course_id, title in Course.objects.values_list("pk", "title"):
        yield f"{course_id} {title}"
    yield from Term.objects.values_list("pk", flat=True)
    yield from Student.objects.order_by().values_list("programme", flat=True).distinct()
    yield from CurriculumEntry.objects.order_by().values_list("group", flat=True).distinct()
    yield from Rule.objects.order_by().values_list("requirement", flat=True).distinct()
    yield from Degree.objects.values_list("title", flat=True)
    for language, _name in settings.LANGUAGES:
        with translation.override(language):
            calendar = " ".join(map(str, [*dates.MONTHS.values(), *dates.WEEKDAYS.values()]))
        yield calendar


def _struck(value: Any, mentions: Mentions) -> Any:
    if isinstance(value, dict):
        # A `code` names the wording of a reason, and is nobody's text.
        return {key: each if key == "code" else _struck(each, mentions) for key, each in value.items()}
    if isinstance(value, list):
        return [_struck(each, mentions) for each in value]
    return mentions.strike_out(value) if value and isinstance(value, str) else value
