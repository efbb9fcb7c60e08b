from typing import Any

from django import forms
from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path, reverse

from recommendations.advising.audit import log
from recommendations.advising.casework.models import Baseline, Screening
from recommendations.advising.clearance import lists
from recommendations.advising.clearance.lists import ClearanceList
from recommendations.advising.clearance.models import SignOff
from recommendations.advising.spreadsheet_downloads import FORMATS
from recommendations.engine.errors import InputError
from recommendations.records.models import Student

PAGE_SIZE = 50


class ListForm(forms.Form):
    """A value that is not valid is passed over."""

    list = forms.ChoiceField(choices=ClearanceList)
    programme = forms.CharField()
    q = forms.CharField()
    export = forms.ChoiceField(choices=[(name, name) for name in FORMATS])
    student = forms.CharField(strip=False)

    @classmethod
    def read(cls, request: HttpRequest) -> dict[str, str]:
        form = cls(request.GET)
        form.is_valid()
        return {**dict.fromkeys(form.fields, ""), "list": ClearanceList.IF_PASSED, **form.cleaned_data}


class SignOffForm(forms.Form):
    version = forms.CharField()
    comment = forms.CharField(required=False)


@admin.register(SignOff)
class ClearanceAdmin(admin.ModelAdmin):
    """Two pages of its own: the lists, and one student. A sign-off is never edited or deleted, so those pages are absent."""

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def get_urls(self) -> list[Any]:
        view = self.admin_site.admin_view
        return [
            path("", view(self.lists_page), name="clearance_signoff_changelist"),
            path("student/", view(self.student_page), name="clearance_signoff_student"),
        ]

    def lists_page(self, request: HttpRequest) -> HttpResponse:
        if not self.has_view_permission(request):
            raise PermissionDenied
        asked = ListForm.read(request)
        found = {which: lists.summaries_in(which, asked["programme"], asked["q"]) for which in ClearanceList}
        summaries = found[ClearanceList(asked["list"])]
        if asked["export"]:
            return lists.export(request.user, summaries, asked["list"], asked["export"])
        page = Paginator(summaries, PAGE_SIZE).get_page(request.GET.get("page"))
        if rows := lists.rows_of(page):
            log.record(request.user, "admin: clearance list", [row.student_id for row in rows])
        context = {
            "title": "Graduation clearance",
            "asked": asked,
            "tabs": [
                (which, page.paginator.count if one is summaries else one.count()) for which, one in found.items()
            ],
            "programmes": lists.main_programmes(),
            "page": page,
            "rows": rows,
            "shows_lacking": any(row.lacking for row in rows),
            "read_at": Baseline.objects.values_list("read_at", flat=True).first(),
            "is_updating": Screening.objects.filter(state__in=Screening.ACTIVE).exists(),
        }
        return self._render(request, "lists", context)

    def student_page(self, request: HttpRequest) -> HttpResponse:
        """The query names the `student`, and the list to return to."""
        # Imported here because it loads pandas, and Django loads this module at start-up.
        from recommendations.advising.clearance import signing

        may_sign = request.user.has_perm("clearance.add_signoff")
        if not self.has_view_permission(request) or (request.method == "POST" and not may_sign):
            raise PermissionDenied
        student = get_object_or_404(Student, pk=ListForm.read(request)["student"])
        back = request.GET.copy()
        del back["student"]
        list_url, refusal = reverse("admin:clearance_signoff_changelist", query=back), ""
        if request.method == "POST":
            try:
                messages.success(request, self._sign_or_withdraw(request, student))
                return redirect(list_url)
            except InputError as error:
                refusal = str(error)
        try:
            clearance = signing.clearance_of(student)
        except InputError as error:
            raise Http404 from error
        log.record(request.user, "admin: clearance page", [student.pk])
        context = {
            "title": f"Clearance of {student.name or student.pk}",
            "student": student,
            "clearance": clearance,
            "may_sign": may_sign,
            "refusal": refusal,
            "list_url": list_url,
        }
        return self._render(request, "student", context, status=400 if refusal else 200)

    def _sign_or_withdraw(self, request: HttpRequest, student: Student) -> str:
        """Returns the message. Messages are kept in a cookie, so it does not name the student."""
        from recommendations.advising.clearance import signing

        user: Any = request.user
        if "withdraw" in request.POST:
            if not signing.withdraw(student, user.get_username()):
                raise InputError("There is no sign-off to withdraw.")
            log.record(user, "admin: sign-off withdrawn", [student.pk])
            return "The sign-off is withdrawn."
        form = SignOffForm(request.POST)
        if not form.is_valid():
            raise InputError("The form could not be read. Try again.")
        signing.sign_off(student, **form.cleaned_data, by=user.get_username(), signer=user)
        log.record(user, "admin: sign-off", [student.pk])
        return "The student is signed off."

    def _render(self, request: HttpRequest, name: str, context: dict[str, Any], status: int = 200) -> HttpResponse:
        context |= self.admin_site.each_context(request) | {"opts": self.opts}
        return render(request, f"admin/clearance/{name}.html", context, status=status)
