"""What the admin pages of all records share."""

import math
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

from django import forms
from django.contrib import admin
from django.core.exceptions import ValidationError
from django.db.models import CharField, ForeignKey, Model, QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.html import format_html
from django.utils.http import urlencode

from recommendations.engine.errors import InputError
from recommendations.engine.schema import TABLES, Cell, Column
from recommendations.records import changes, models
from recommendations.records.files import cells
from recommendations.records.files.readers import READERS, ROW_CHECKS
from recommendations.records.files.spelling import Spelling


@contextmanager
def reported(form: forms.BaseForm, field: str | None) -> Iterator[None]:
    """Shows an `InputError` beside a field."""
    try:
        yield
    except InputError as error:
        text = str(error).rstrip(".")
        form.add_error(field, f"{text[0].upper()}{text[1:]}.")


class CheckedForm(forms.ModelForm):
    """Reads each field as a file's cell of the same column is read."""

    # Only for a model that is no `TableModel`.
    table_name = ""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.table_name = self.table_name or self.instance.table_name
        renamed = getattr(self.instance, "renamed_columns", {})
        self.columns = {renamed.get(name, name): column for name, column in TABLES[self.table_name].columns.items()}
        for name, field in self.fields.items():
            cell = self.columns[name].cell if name in self.columns else None
            if cell is Cell.TERM and isinstance(field, forms.CharField) and self.table_name != "terms":
                terms = models.Term.objects.order_by("starts_on", "pk").values_list("pk", "pk")
                self.fields[name] = forms.ChoiceField(choices=[("", "---------"), *terms], required=field.required)
            elif cell is Cell.AMOUNT_OR_UNLIMITED:
                self.fields[name] = forms.CharField(required=False, empty_value=None, help_text=field.help_text)
                if self.initial.get(name) == math.inf:
                    self.initial[name] = "unlimited"

    def clean(self) -> dict[str, Any]:
        super().clean()
        data = self.cleaned_data
        for name, column in self.columns.items():
            if data.get(name) is not None and isinstance(self.fields[name], forms.CharField | forms.IntegerField):
                with reported(self, name):
                    data[name] = self._read(name, column, cells.clean(str(data[name])))
            elif name in data and data[name] is None:
                data[name] = column.default
        if not self.errors and (check := ROW_CHECKS.get(self.table_name)) and (fault := check(data)):
            with reported(self, fault[0]):
                raise InputError(fault[1])
        key = self.instance._meta.pk.name
        if data.get(key) and (twin := type(self.instance)._default_manager.filter(pk__iexact=data[key]).first()):
            raise ValidationError({key: f"There is “{twin.pk}” already."})
        return data

    def _read(self, name: str, column: Column, cell: str) -> Any:
        if isinstance(self.fields[name], forms.FloatField):
            # The field has taken the number already, and has no use for a range or a word.
            return cells.amount(cell)
        value = READERS[column.cell](cell)
        if column.cell in (Cell.PROGRAMME, Cell.GROUP) and name in self.changed_data:
            return Spelling(_stored_names(column.cell)).of(value)
        return value


class RecordsAdmin(admin.ModelAdmin):
    """`fixed` fields say which row this is, and cannot be changed."""

    form: type[forms.ModelForm] = CheckedForm
    fixed: tuple[str, ...] = ()
    show_full_result_count = False
    show_facets = admin.ShowFacets.NEVER
    list_per_page = 50

    def get_readonly_fields(self, request: HttpRequest, obj: Model | None = None) -> Any:
        return (*(self.fixed if obj else ()), *self.readonly_fields)

    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        with _locked(request):
            return super().changeform_view(request, *args, **kwargs)

    def changelist_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        with _locked(request):
            return super().changelist_view(request, *args, **kwargs)

    def delete_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        with _locked(request):
            return super().delete_view(request, *args, **kwargs)

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        super().save_related(request, form, formsets, change)
        self._announce([form.instance])

    def delete_model(self, request: HttpRequest, obj: Model) -> None:
        self._announce([obj])
        super().delete_model(request, obj)

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet) -> None:
        self._announce(list(queryset))
        super().delete_queryset(request, queryset)

    def _announce(self, rows: list[Model]) -> None:
        students = {student for row in rows if (student := getattr(row, "student_id", None))}
        changes.announce("edit", students, catalogue=_is_catalogue(self.model))


def register_default_admin(model: type[models.TableModel]) -> None:
    """Pages for a table that needs nothing special, made from its declaration."""
    table = TABLES[model.table_name]
    fields = {model.field_of(name): column for name, column in table.columns.items()}
    key = [model.field_of(name) for name in table.key]
    # The ids of students and courses are their foreign keys' values, so a search for them needs no join.
    searched = [f"{f.name}__pk" if f.is_relation else f.name for f in key if isinstance(f, ForeignKey | CharField)]
    admin.site.register(
        model,
        RecordsAdmin,
        list_display=[field.attname for field, column in fields.items() if column.cell is not Cell.PARAGRAPHS],
        list_filter=[field.name for field in key if fields[field].cell in (Cell.TERM, Cell.PROGRAMME)],
        search_fields=searched,
        autocomplete_fields=[field.name for field in key if field.is_relation and fields[field].cell is not Cell.TERM],
        ordering=[field.attname for field in key],
        fixed=("student",) if table.is_about_students else (),
    )


def list_link(model: type[Model], text: object, **query: str) -> str:
    url = reverse(f"admin:records_{model._meta.model_name}_changelist")
    return format_html('<a href="{}?{}">{}</a>', url, urlencode(query), text)


def _locked(request: HttpRequest) -> Any:
    """An edit waits for a running import, which would otherwise write over it."""
    return changes.exclusive() if request.method == "POST" else nullcontext()


def _is_catalogue(model: type[Model]) -> bool:
    if issubclass(model, models.TableModel):
        return not TABLES[model.table_name].is_about_students
    return model is models.Institution


def _stored_names(cell: Cell) -> set[str]:
    return {
        value
        for name, model in models.MODELS.items()
        for column in TABLES[name].columns_of(cell)
        for value in model._default_manager.values_list(column, flat=True).distinct()
    }
