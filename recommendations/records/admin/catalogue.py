"""Terms, courses, offerings, sections and curricula."""

from contextlib import suppress
from typing import Any

from django.contrib import admin, messages
from django.db.models import Model, QuerySet
from django.http import HttpRequest

from recommendations.engine import terms
from recommendations.engine.errors import InputError
from recommendations.engine.schema import COURSE_RULES, TABLES, Cell
from recommendations.records import models
from recommendations.records.admin.base import CheckedForm, RecordsAdmin, list_link, reported
from recommendations.records.admin.results import of_courses
from recommendations.records.files.readers import checked_rule
from recommendations.records.files.spelling import Spelling


class NamedByRecords(RecordsAdmin):
    def uses(self, keys: list[str]) -> list[QuerySet]:
        raise NotImplementedError

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Django would load and list each of the records in the way, and knows nothing of terms that are named as text."""
        uses = self.uses([row.pk for row in objs])
        if used := {rows.model._meta.verbose_name_plural for rows in uses if rows.exists()}:
            return [], {}, set(), sorted(f"{name} that name it".capitalize() for name in used)
        return super().get_deleted_objects(objs, request)


class TermForm(CheckedForm):
    def clean(self) -> dict[str, Any]:
        data = super().clean()
        stored = {row[0]: terms.Term(*row) for row in models.Term.objects.values_list("name", "starts_on", "regular")}
        if name := data.get("name", self.instance.pk):
            # Terms that have no order yet must be free to get their dates one by one.
            with suppress(InputError):
                terms.Calendar(stored.values())
                with reported(self, "starts_on"):
                    terms.Calendar((stored | {name: terms.Term(name, data.get("starts_on"))}).values())
        return data


@admin.register(models.Term)
class TermAdmin(NamedByRecords):
    form, fixed = TermForm, ("name",)
    fields = ["name", "starts_on", "regular"]
    list_display = ["name", "starts_on", "regular", "records"]
    list_filter = ["regular"]
    search_fields = ["name"]
    ordering = ["-starts_on", "-name"]

    @admin.display(description="Records")
    def records(self, term: models.Term) -> str:
        return list_link(models.Record, "Show", term__name__exact=term.pk)

    def uses(self, keys: list[str]) -> list[QuerySet]:
        return [
            model._default_manager.filter(**{f"{column}__in": keys})
            for name, model in models.MODELS.items()
            for column in TABLES[name].columns_of(Cell.TERM)
            if model is not models.Term
        ]


class CourseForm(CheckedForm):
    def clean(self) -> dict[str, Any]:
        data = super().clean()
        spelling = Spelling(models.Course.objects.values_list("pk", flat=True))
        institution = models.Institution.objects.first()
        for name in COURSE_RULES:
            if data.get(name):
                with reported(self, name):
                    data[name] = spelling.in_rule(data[name])
                    if institution:
                        checked_rule(name, institution.scale, spelling.known, data[name])
        return data


@admin.register(models.Course)
class CourseAdmin(NamedByRecords):
    form, fixed = CourseForm, ("course_id",)
    fields = list(TABLES["courses"].columns)
    list_display = ["course_id", "title", "department", "credits", "prerequisites", "records"]
    list_filter = [("prerequisites", admin.EmptyFieldListFilter), ("credits", admin.EmptyFieldListFilter), "department"]
    search_fields = ["course_id", "title"]
    ordering = ["course_id"]

    @admin.display(description="Records")
    def records(self, course: models.Course) -> str:
        return list_link(models.Record, "Show", q=course.pk)

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        field = super().formfield_for_dbfield(db_field, request, **kwargs)
        if field and db_field.name in COURSE_RULES:
            field.widget.attrs["rows"] = 2
        return field

    def uses(self, keys: list[str]) -> list[QuerySet]:
        return [model.objects.filter(of_courses(keys)) for model in (models.Record, models.RunningTotal)]

    def save_model(self, request: HttpRequest, obj: Model, form: Any, change: bool) -> None:
        super().save_model(request, obj, form, change)
        if set(COURSE_RULES) & set(form.changed_data):
            import pandas as pd

            from recommendations.records.importing import quality

            for remark in quality.of_course(
                obj.pk, pd.DataFrame(models.Course.objects.values("course_id", *COURSE_RULES))
            ):
                messages.warning(request, remark)


@admin.register(models.Offering)
class OfferingAdmin(RecordsAdmin):
    list_display = ["course", "term"]
    list_filter = ["term"]
    search_fields = ["course__course_id", "course__title"]
    autocomplete_fields = ["course"]
    ordering = ["-term_id", "-course_id"]


@admin.register(models.Section)
class SectionAdmin(RecordsAdmin):
    list_display = ["course_id", "term_id", "name", "meets", "seat_count"]
    list_filter = ["term"]
    search_fields = ["course__course_id", "course__title", "term__pk", "section", "kind", "days", "room"]
    autocomplete_fields = ["course"]
    ordering = ["term_id", "course_id", "kind", "section", "days", "starts"]

    @admin.display(description="Section")
    def name(self, meeting: models.Section) -> str:
        return f"{meeting.section} {meeting.kind}"

    @admin.display(description="Meets")
    def meets(self, meeting: models.Section) -> str:
        parts = [
            meeting.starts and f"{meeting.days} {meeting.starts}–{meeting.ends}",
            meeting.starts_on and f"from {meeting.starts_on}",
            meeting.ends_on and f"until {meeting.ends_on}",
            meeting.room,
        ]
        return ", ".join(part for part in parts if part)

    @admin.display(description="Seats", ordering="seats")
    def seat_count(self, meeting: models.Section) -> str:
        return "" if meeting.seats is None else f"{meeting.seats:g}"


@admin.register(models.CurriculumEntry)
class CurriculumAdmin(RecordsAdmin):
    list_display = ["course", "programme", "from_term", "group", "semester"]
    list_filter = ["programme", "from_term", "semester"]
    search_fields = ["course__course_id", "course__title", "programme", "group"]
    autocomplete_fields = ["course"]
    ordering = ["programme", "from_term", "group", "course_id"]


@admin.register(models.Requirement)
class RequirementAdmin(RecordsAdmin):
    list_display = ["group", "programme", "from_term", "needs"]
    list_filter = ["programme", "from_term"]
    search_fields = ["programme", "group"]
    ordering = ["programme", "from_term", "group"]

    @admin.display(description="Needs", ordering="credits")
    def needs(self, requirement: models.Requirement) -> str:
        return "Every course" if requirement.credits is None else f"{requirement.credits:g} credits"
