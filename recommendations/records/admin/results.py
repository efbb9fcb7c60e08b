"""The records and the running totals. There are millions, so every query here stays on an index."""

from functools import cached_property
from typing import Any

from django.contrib import admin
from django.core.paginator import Paginator
from django.db.models import Model, Q, QuerySet
from django.http import HttpRequest

from recommendations.engine.errors import InputError
from recommendations.engine.vocabulary import Status
from recommendations.records import models
from recommendations.records.admin.base import CheckedForm, RecordsAdmin, reported
from recommendations.records.files.words import IGNORE, Grades, Words

_TERM_FILTER = "term__name__exact"
_FOLLOW_THE_GRADE = (Status.PASSED, Status.FAILED, Status.IN_PROGRESS, Status.REGISTERED, Status.UNKNOWN)


def of_courses(course_ids: list[str]) -> Q:
    """The index begins with the term, so the condition names them all."""
    return (Q(term__in=list(models.Term.objects.values_list("pk", flat=True))) | Q(term=None)) & Q(
        course__in=course_ids
    )


class FirstPages(Paginator):
    limit = 5000

    @cached_property
    def count(self) -> int:
        return self.object_list[: self.limit].count()  # type: ignore[attr-defined]


def _read_grade(cell: str) -> tuple[str, str]:
    """The grade to store, and the status that follows from it."""
    if not (institution := models.Institution.objects.first()):
        raise InputError("there is no grade scale yet. Add the institution first")
    words = Words(mapping.entry for mapping in models.Mapping.objects.all())
    grade, status = Grades(institution.scale, words).read(cell)
    if status == IGNORE:
        raise InputError("this mark stands for a row that is no enrolment. Delete the row instead")
    return grade, status


class RunningTotalForm(CheckedForm):
    def clean(self) -> dict[str, Any]:
        data = super().clean()
        if "grade" in data:
            with reported(self, "grade"):
                data["grade"], _ = _read_grade(data["grade"])
        return data


class RecordForm(CheckedForm):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if status := self.fields.get("status"):
            status.required, status.help_text = False, "It follows from a new grade, unless you choose one."

    def clean(self) -> dict[str, Any]:
        data = super().clean()
        if "grade" in data and "status" in data:
            with reported(self, "grade"):
                data["grade"], follows = _read_grade(data["grade"])
                regraded = (
                    data["grade"]
                    and "grade" in self.changed_data
                    and "status" not in self.changed_data
                    and data["status"] in _FOLLOW_THE_GRADE
                )
                if regraded or not data["status"]:
                    data["status"] = follows
        if not self.errors and not data.get("term", self.instance.term_id) and data["status"] != Status.TRANSFER:
            self.add_error("status", "Only a transfer can be without a term.")
        return data


class LargeTableAdmin(RecordsAdmin):
    fixed = ("student", "term", "course")
    readonly_fields = ["source"]
    # Filters that no index serves are offered only once a search or a term has narrowed the list.
    narrowed_filters: tuple[str, ...] = ()
    search_fields = ["student__student_id"]
    search_help_text = "A whole student id, a course id, or both. Then, or within a term, there are more filters."
    autocomplete_fields = ["student", "course"]
    paginator, sortable_by = FirstPages, ()
    # "Select all" would reach rows that the list has not counted. An import removes many records, and counts them first.
    actions = None

    def get_list_filter(self, request: HttpRequest) -> Any:
        return [*self.narrowed_filters, "source", "term"] if _is_narrowed(request) else ["term"]

    def get_ordering(self, request: HttpRequest) -> Any:
        return (
            ["term_id", "course_id", "student_id"] if _is_narrowed(request) else ["student_id", "term_id", "course_id"]
        )

    def get_search_results(self, request: HttpRequest, queryset: QuerySet, search_term: str) -> tuple[QuerySet, bool]:
        whole = " ".join(search_term.split())
        if not whole or (found := _naming(whole)):
            return queryset.filter(found) if whole else queryset, False
        first, _, rest = whole.partition(" ")
        both = [_naming(first), _naming(rest)]
        return queryset.filter(*both) if all(both) else queryset.none(), False

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        if form.has_changed():
            # Otherwise the next sync would undo the correction.
            obj.source = models.Source.REGISTRAR
        super().save_model(request, obj, form, change)


@admin.register(models.Record)
class RecordAdmin(LargeTableAdmin):
    form, narrowed_filters = RecordForm, ("status",)
    fields = ["student", "term", "course", "attempt", "grade", "status", "credits", "sections", "source"]
    list_display = ["student_id", "term_id", "course_id", "attempt", "grade", "status", "source"]


@admin.register(models.RunningTotal)
class RunningTotalAdmin(LargeTableAdmin):
    form, narrowed_filters = RunningTotalForm, ("hidden",)
    fields = ["student", "term", "course", "as_of", "grade", "hidden", "missed", "last_access", "source"]
    list_display = ["student_id", "term_id", "course_id", "as_of", "grade", "hidden", "source"]


def _is_narrowed(request: HttpRequest) -> bool:
    return bool(request.GET.get("q") or request.GET.get(_TERM_FILTER))


def _naming(word: str) -> Q:
    """The records of the student or course with this id. Empty if there is none."""
    students, courses = (_ids(model, word) if word else [] for model in (models.Student, models.Course))
    return (Q(student__in=students) if students else Q()) | (of_courses(courses) if courses else Q())


def _ids(model: type[Model], word: str) -> list[str]:
    ids = model._default_manager.values_list("pk", flat=True)
    return list(ids.filter(pk__in={word, word.upper(), word.lower()}))
