"""The grade scale, the rules, and the institution's own words."""

from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest, HttpResponse

from recommendations.engine.errors import InputError
from recommendations.engine.schema import TABLES
from recommendations.records import models, rescaling
from recommendations.records.admin.base import RecordsAdmin, reported
from recommendations.records.files import cells, settings
from recommendations.records.files.words import MEANINGS, Entry


class InstitutionForm(forms.ModelForm):
    keep_grades = forms.BooleanField(
        label="Stored grades are meant on the new scale",
        required=False,
        help_text="Needed only where a change of the scale would give stored grades another meaning. Grades from "
        "Moodle are converted when the best or worst grade changes.",
    )

    def clean(self) -> dict[str, Any]:
        data = self.cleaned_data
        for name, setting in settings.SETTINGS.items():
            if data.get(name) is not None:
                with reported(self, name):
                    data[name] = setting.read(cells.clean(str(data[name])))
        if "letters" in data:
            with reported(self, "letters"):
                if not isinstance(letters := data["letters"] or {}, dict):
                    raise InputError('write the letters like {"A": 4, "B": 3}')
                data["letters"] = {
                    settings.letter(name): settings.number(str(value)) for name, value in letters.items()
                }
        if not self.errors:
            with reported(self, None):
                scale = settings.as_institution(data).scale
                if self.instance.pk and scale != self.instance.scale:
                    rescaling.check_stored(self.instance.scale, scale, data["keep_grades"])
        return data


@admin.register(models.Institution)
class InstitutionAdmin(RecordsAdmin):
    form = InstitutionForm
    list_display = ["__str__", "best", "worst", "passing", "max_attempts", "max_credits", "changed_at"]

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> Any:
        confirmation = ["keep_grades"] if obj and self.has_change_permission(request, obj) else []
        return [
            (None, {"fields": ["name"]}),
            ("Grade scale", {"fields": ["best", "worst", "passing", "letters", *confirmation]}),
            (
                "Rules",
                {"fields": ["max_attempts", "barred_after_last_attempt", "max_credits", "transfers_meet_minimum"]},
            ),
            ("Grade average", {"fields": ["average_attempts", "average_weighted", "probation_below"]}),
            ("Files", {"fields": ["encoding"]}),
        ]

    def add_view(self, request: HttpRequest, form_url: str = "", extra_context: Any = None) -> HttpResponse:
        return super().add_view(request, form_url, {"show_save_and_add_another": False})

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        if change:
            rescaling.convert_moodle_grades(models.Institution.objects.get(pk=obj.pk).scale, obj.scale)
        super().save_model(request, obj, form, change)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return super().has_add_permission(request) and not models.Institution.objects.exists()

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


class MappingForm(forms.ModelForm):
    ours = forms.CharField(
        label="Meaning",
        help_text=f"For a mark or status word: {', '.join(MEANINGS['statuses'])}. For an outcome word: "
        f"{', '.join(MEANINGS['outcomes'])}. For a column or file: its name in the templates, such as student_id or records.",
    )
    table = forms.ChoiceField(
        label="Only in table", choices=[("", "All tables"), *zip(TABLES, TABLES, strict=True)], required=False
    )

    def clean(self) -> dict[str, Any]:
        data = self.cleaned_data
        if not self.errors:
            with reported(self, None):
                entry = Entry(**data).checked()
                data |= entry._asdict()
                others = models.Mapping.objects.exclude(pk=self.instance.pk)
                if twin := next((other for other in others if other.entry.key == entry.key), None):
                    raise InputError(f"this word is mapped already: {twin}")
        return data


@admin.register(models.Mapping)
class MappingAdmin(RecordsAdmin):
    form = MappingForm
    list_display = ["theirs", "ours", "kind", "table"]
    list_filter = ["kind"]
    search_fields = ["theirs", "ours"]
    ordering = ["kind", "table", "theirs"]
