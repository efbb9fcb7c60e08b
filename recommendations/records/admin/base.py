"""What the admin pages of all records share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

from django import forms
from django.contrib import admin
from django.core.exceptions import ValidationError
from django.db.models import Model, QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.html import format_html
from django.utils.http import urlencode

from recommendations.engine.errors import InputError
from recommendations.records import changes, models
from recommendations.records.files import cells
from recommendations.records.files.layout import LAYOUTS
from recommendations.records.files.spelling import Spelling

_NAMED_IN: dict[str, list[type[Model]]] = {
    "programme": [models.Requirement, models.CurriculumEntry, models.ProgrammeEnrolment, models.Student],
    "group": [models.Requirement, models.CurriculumEntry],
}


@contextmanager
def reported(form: forms.BaseForm, field: str | None) -> Iterator[None]:
    """Shows an `InputError` beside a field."""
    try:
        yield
    except InputError as error:
        text = str(error).rstrip(".")
        form.add_error(field, f"{text[0].upper()}{text[1:]}.")


class CheckedForm(forms.ModelForm):
    """Reads each field as the column of the same name in `table` is read."""

    table = ""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.columns = LAYOUTS[self.table].fields
        for name, field in self.fields.items():
            if isinstance(field, forms.CharField) and name.endswith("_term"):
                terms = [
                    (term, term)
                    for term in models.Term.objects.order_by("starts_on", "pk").values_list("pk", flat=True)
                ]
                self.fields[name] = forms.ChoiceField(choices=[("", "---------"), *terms], required=field.required)

    def clean(self) -> dict[str, Any]:
        super().clean()
        data = self.cleaned_data
        for name, value in list(data.items()):
            column = self.columns.get("term" if (self.table, name) == ("terms", "name") else name)
            if column and value and isinstance(self.fields[name], forms.CharField | forms.IntegerField):
                with reported(self, name):
                    convert: Callable[[str], Any] = cells.amount if name == "credits" else column.convert
                    data[name] = convert(cells.clean(str(value)))
                    if name in _NAMED_IN and name in self.changed_data:
                        data[name] = Spelling(_stored(name)).of(data[name])
        key = self.instance._meta.pk.name
        if data.get(key) and (twin := type(self.instance)._default_manager.filter(pk__iexact=data[key]).first()):
            raise ValidationError({key: f"There is “{twin.pk}” already."})
        return data


class RecordsAdmin(admin.ModelAdmin):
    """`fixed` fields say which row this is, and cannot be changed. A model with a `student` is that student's own."""

    fixed: tuple[str, ...] = ()
    in_catalogue = True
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
        changes.announce("edit", students, catalogue=self.in_catalogue)


def list_link(model: type[Model], text: str, **query: str) -> str:
    url = reverse(f"admin:records_{model._meta.model_name}_changelist")
    return format_html('<a href="{}?{}">{}</a>', url, urlencode(query), text)


def _locked(request: HttpRequest) -> Any:
    """An edit waits for a running import, which would otherwise write over it."""
    return changes.exclusive() if request.method == "POST" else nullcontext()


def _stored(name: str) -> set[str]:
    return {
        value for model in _NAMED_IN[name] for value in model._default_manager.values_list(name, flat=True).distinct()
    }
