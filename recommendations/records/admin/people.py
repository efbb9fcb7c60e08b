"""Students, their programmes and waivers, and advisors."""

from typing import Any

from django.contrib import admin
from django.db.models import Count, Q, QuerySet
from django.http import HttpRequest
from django.utils.html import format_html_join
from django.utils.text import capfirst

from courserec_common.spelling import loose_pattern
from recommendations.engine.schema import TABLES
from recommendations.engine.vocabulary import WaiverKind
from recommendations.records import models
from recommendations.records.admin.base import CheckedForm, RecordsAdmin, list_link
from recommendations.records.pseudonyms import erased_among, pseudonym


class Linked(admin.SimpleListFilter):
    title, parameter_name = "Moodle id or username", "linked"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("yes", "Has one"), ("no", "Has neither")]

    def queryset(self, request: HttpRequest, queryset: QuerySet) -> QuerySet:
        neither = Q(moodle_user_id="", username="")
        return queryset.filter({"yes": ~neither, "no": neither}.get(self.value() or "", Q()))


class StudentForm(CheckedForm):
    def clean(self) -> dict[str, Any]:
        data = super().clean()
        if data.get("student_id") and erased_among([data["student_id"]]):
            self.add_error("student_id", "This person's data was erased. To take them back, see “Erased people”.")
        for name in ("moodle_user_id", "username"):
            others = models.Student.objects.exclude(pk=self.instance.pk)
            if (
                name in self.changed_data
                and data.get(name)
                and others.filter(**{f"{name}__iexact": data[name]}).exists()
            ):
                self.add_error(name, "Another student has this too, so it would link neither.")
        return data


@admin.register(models.Student)
class StudentAdmin(RecordsAdmin):
    form, fixed = StudentForm, ("student_id",)
    # The audit columns are for the fairness report alone, and the opt-outs are the student's to change.
    fields = ["student_id", "name", "email", "programme", "start_term", "outcome", "outcome_term"]
    fields += ["moodle_user_id", "username", "no_risk", "no_training", "more"]
    readonly_fields = ["no_risk", "no_training", "more"]
    list_display = ["student_id", "name", "programme", "start_term", "outcome", "moodle_user_id", "username"]
    list_filter = [Linked, "outcome", "programme"]
    search_fields = ["student_id", "name", "email", "username", "moodle_user_id__exact"]
    ordering = ["student_id"]

    def get_search_results(self, request: HttpRequest, queryset: QuerySet, search_term: str) -> tuple[QuerySet, bool]:
        """Also finds names that are typed without their accents."""
        found, may_repeat = super().get_search_results(request, queryset, search_term)
        patterns = filter(None, map(loose_pattern, search_term.split()[:8]))
        named = [Q(name__regex=pattern) for pattern in patterns]
        return (found | queryset.filter(*named) if named else found), may_repeat

    @admin.display(description="More")
    def more(self, student: models.Student) -> str:
        own = [model for name, model in models.MODELS.items() if TABLES[name].is_about_students and name != "students"]
        links = [(list_link(model, str(capfirst(model._meta.verbose_name_plural)), q=student.pk),) for model in own]
        return format_html_join(" · ", "{}", links if student.pk else [])

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        obj.save(update_fields=list(form.fields) if change else None)


@admin.register(models.ProgrammeEnrolment)
class EnrolmentAdmin(RecordsAdmin):
    fixed = ("student",)
    fields = ["student", "programme", "from_term", "until_term"]
    list_display = ["student_id", "programme", "from_term", "until_term"]
    list_filter = ["programme"]
    search_fields = ["student__student_id", "programme"]
    autocomplete_fields = ["student"]
    ordering = ["student_id", "programme", "from_term"]


class WaiverForm(CheckedForm):
    def clean(self) -> dict[str, Any]:
        data = super().clean()
        if "replaces" in data and (data.get("kind") == WaiverKind.SUBSTITUTE) != bool(data["replaces"]):
            self.add_error("replaces", "A substitute, and no other kind, names the course that it replaces.")
        return data


class GrantedAdmin(RecordsAdmin):
    """For staff's decisions about a student, which keep who made them."""

    fixed = ("student",)
    readonly_fields = ["granted_by", "granted_at"]
    ordering = ["-pk"]

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        obj.granted_by = obj.granted_by or request.user.get_username()
        super().save_model(request, obj, form, change)


@admin.register(models.Waiver)
class WaiverAdmin(GrantedAdmin):
    form = WaiverForm
    fields = ["student", "course", "kind", "replaces", "reason", "granted_by", "granted_at"]
    list_display = ["student_id", "course", "kind", "replaces_id", "granted_by", "granted_at"]
    list_filter = ["kind"]
    search_fields = ["student__student_id", "course__course_id"]
    autocomplete_fields = ["student", "course", "replaces"]


@admin.register(models.Approval)
class ApprovalAdmin(GrantedAdmin):
    fields = ["student", "programme", "requirement", "reason", "granted_by", "granted_at"]
    list_display = ["student_id", "programme", "requirement", "granted_by", "granted_at"]
    list_filter = ["programme"]
    search_fields = ["student__student_id", "requirement"]
    autocomplete_fields = ["student"]


class AdvisorForm(CheckedForm):
    table_name = "advisors"


class AppointmentForm(AdvisorForm):
    def save(self, commit: bool = True) -> Any:
        # What was edited here is no longer a file's to remove.
        self.instance.imported &= not self.has_changed()
        return super().save(commit)


class AppointmentInline(admin.TabularInline):
    model, form, extra = models.Appointment, AppointmentForm, 1
    fields = ["programme", "student", "imported"]
    readonly_fields = ["imported"]
    autocomplete_fields = ["student"]


@admin.register(models.Advisor)
class AdvisorAdmin(RecordsAdmin):
    form, fixed = AdvisorForm, ("moodle_user_id",)
    fields = ["moodle_user_id", "name", "email"]
    list_display = ["moodle_user_id", "name", "email", "appointed"]
    search_fields = ["name", "email", "moodle_user_id__exact"]
    ordering = ["name", "moodle_user_id"]

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        return super().get_queryset(request).annotate(appointed=Count("appointments"))

    def get_inlines(self, request: HttpRequest, obj: Any) -> Any:
        """An advisor may have hundreds of appointments, which the list shows better."""
        return [] if obj and obj.appointed > 20 else [AppointmentInline]

    @admin.display(description="Appointments", ordering="appointed")
    def appointed(self, advisor: Any) -> str:
        return list_link(models.Appointment, str(advisor.appointed), advisor__id__exact=advisor.pk)


@admin.register(models.Appointment)
class AppointmentAdmin(RecordsAdmin):
    form = AppointmentForm
    fields = ["advisor", "programme", "student", "imported"]
    readonly_fields = ["imported"]
    list_display = ["advisor", "programme", "student_id", "imported"]
    list_filter = ["imported", "programme"]
    search_fields = ["advisor__name", "advisor__moodle_user_id__exact", "programme", "student__student_id__exact"]
    autocomplete_fields = ["advisor", "student"]
    ordering = ["-pk"]


@admin.register(models.Erased)
class ErasedAdmin(admin.ModelAdmin):
    search_fields = ["pseudonym"]
    search_help_text = (
        "A whole student id, Moodle user id or username. Delete what is found to let imports bring it back."
    )

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def get_search_results(self, request: HttpRequest, queryset: QuerySet, search_term: str) -> tuple[QuerySet, bool]:
        word = search_term.strip()
        hashes = [pseudonym(word), pseudonym(word, "moodle_user_id"), pseudonym(word, "username")]
        return queryset.filter(pk__in=hashes) if word else queryset, False
