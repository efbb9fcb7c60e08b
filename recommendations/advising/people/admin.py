from typing import Any

from django.contrib import admin, messages
from django.core.exceptions import BadRequest, PermissionDenied
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.html import format_html

from courserec_common.model_admins import ReadOnlyAdmin
from recommendations.advising.people import manual_links, sites
from recommendations.advising.people.automatic_links import relink
from recommendations.advising.people.models import LinkChange, Person, Site
from recommendations.engine.errors import InputError
from recommendations.records.models import Advisor, Student
from recommendations.records.moodle.models import Site as MoodleSite


class KeptAdmin(admin.ModelAdmin):
    """For rows that Courserec makes and removes by itself."""

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


class QueueFilter(admin.SimpleListFilter):
    """Shows the queue of unmatched people unless something else is chosen, or searched for."""

    title = "link"
    parameter_name = "show"
    FILTERS: dict[str, dict[str, bool]] = {
        "students": {"student__isnull": False},
        "advisors": {"advisor__isnull": False},
        "teachers": {"is_teacher": True},
        "dismissed": {"dismissed": True},
        "everyone": {},
    }

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(name, name.capitalize()) for name in self.FILTERS]

    def choices(self, changelist: Any) -> Any:
        default, *others = super().choices(changelist)
        return [default | {"display": "Waiting to be linked"}, *others]

    def queryset(self, request: HttpRequest, queryset: Any) -> QuerySet[Person]:
        if self.value() or request.GET.get("q"):
            return queryset.filter(**self.FILTERS.get(self.value() or "", {}))
        return queryset.waiting()


@admin.register(Person)
class PersonAdmin(KeptAdmin):
    list_display = ["__str__", "username", "sub", "student", "advisor", "launched_at"]
    list_filter = [QueueFilter, "issuer"]
    list_select_related = ["student", "advisor"]
    search_fields = ["name", "username", "=sub", "=student__student_id"]
    ordering = ["-launched_at"]
    actions = ["dismiss"]
    show_facets = admin.ShowFacets.NEVER

    @admin.action(description="Take off the queue", permissions=["change"])
    def dismiss(self, request: HttpRequest, people: QuerySet[Person]) -> None:
        self.message_user(request, f"{people.update(dismissed=True)} taken off the queue.")

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        may_change = self.has_change_permission(request)
        if not (may_change if request.method == "POST" else self.has_view_permission(request)):
            raise PermissionDenied
        if (person := self.get_object(request, object_id)) is None:
            raise Http404
        relink([person])
        if request.method == "POST":
            try:
                self.message_user(request, self._decide(request, person))
            except InputError as error:
                self.message_user(request, str(error), messages.ERROR)
            return redirect("admin:people_person_change", person.pk)
        search = request.GET.get("search", "").replace("\0", "").strip()
        context = self.admin_site.each_context(request) | {
            "title": str(person),
            "opts": self.opts,
            "person": person,
            # By this name and `queryset`, the admin's audit learns which students the page shows.
            "object": person,
            "may_change": may_change,
            "search": search,
        }
        if not person.student_id:
            context["why"] = manual_links.why_unmatched(person)
            suggestions = manual_links.suggestions(person, search) if may_change else []
            context |= {"suggestions": suggestions, "queryset": [each.student for each in suggestions]}
        if may_change and not person.advisor_id:
            context["advisors"] = Advisor.objects.order_by("name")
        return TemplateResponse(request, "admin/people/person/link.html", context)

    def _decide(self, request: HttpRequest, person: Person) -> str:
        sent, staff = request.POST, request.user.get_username()
        if sent.get("student"):
            manual_links.link(person, get_object_or_404(Student, pk=sent["student"]), staff)
            return "Linked. It takes effect at once."
        if sent.get("advisor", "").isdecimal():
            manual_links.link(person, get_object_or_404(Advisor, pk=sent["advisor"]), staff)
            return "Linked. It takes effect at once."
        roles: tuple[manual_links.Role, ...] = ("student", "advisor")
        for role in roles:
            if sent.get("unlink") == role:
                manual_links.unlink(person, role, staff)
                return "The link is undone, in open sessions too."
            if sent.get("release") == role:
                manual_links.release(person, role, staff)
                return "The records decide again."
        raise BadRequest


@admin.register(Site)
class SiteAdmin(KeptAdmin):
    list_display = ["issuer", "owns_ids", "id_numbers", "contact"]
    fields = ["issuer", "owns_ids", "id_numbers", "contact"]
    readonly_fields = ["issuer", "id_numbers"]

    @admin.display(description="ID numbers")
    def id_numbers(self, site: Site) -> str:
        if not site.owns_ids:
            return "Link nobody on this site."
        state = "Confirmed as locked" if MoodleSite.has_locked_id_numbers() else "Link nobody until confirmed as locked"
        return format_html('{}: <a href="{}">change</a>', state, reverse("admin:moodle_site_changelist"))

    def save_model(self, request: HttpRequest, obj: Site, form: Any, change: bool) -> None:
        sites.save_rule(obj)


@admin.register(LinkChange)
class LinkChangeAdmin(KeptAdmin, ReadOnlyAdmin):
    list_display = ["created_at", "staff", "action", "person", "student", "advisor"]
    list_filter = ["action"]
    list_select_related = ["person", "student", "advisor"]
    search_fields = ["staff", "person__name", "=person__sub", "=student__student_id"]
