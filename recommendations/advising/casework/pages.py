"""What the workspace's views share. Forms only read types; the checks are in the functions that the API calls too."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods

from recommendations.advising.audit import log
from recommendations.advising.casework.inputs import Conflict
from recommendations.advising.people.access import Viewer
from recommendations.engine.errors import InputError
from recommendations.records.models import Student

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise

get_or_post = require_http_methods(["GET", "HEAD", "POST"])


class Form(forms.Form):
    conflict = False
    # What the action returned.
    result: Any = None

    @classmethod
    def of(cls, request: HttpRequest, **kwargs: Any) -> Any:
        return cls(request.POST if request.method == "POST" else None, **kwargs)

    def submit(self, action: Callable[..., object]) -> bool:
        """Call `action` with the fields. If it refuses, the form keeps what was typed and gains the reason."""
        if not self.is_valid():
            return False
        try:
            self.result = action(**self.cleaned_data)
        except (InputError, ValidationError) as error:
            self.add_error(None, getattr(error, "messages", str(error)))
            self.conflict = isinstance(error, Conflict)
            return False
        return True

    def renew(self, version: int) -> None:
        """Give a refused form the newest version number. The page shows that version, so the next save may replace it."""
        if not self.is_bound or self.data.get("version") == str(version):
            return
        if not self.non_field_errors():
            self.add_error(None, _("This has changed since you opened it. Check it again before you save."))
        self.data = {**dict(self.data.items()), "version": version}


def text_field(label: Any, rows: int = 4, **options: Any) -> forms.CharField:
    """A text area without `maxlength`, because browsers silently cut pasted text to that length."""
    return forms.CharField(label=label, widget=forms.Textarea({"rows": rows}), **options)


def date_field(label: Any, **options: Any) -> forms.DateField:
    return forms.DateField(label=label, required=False, widget=forms.DateInput({"type": "date"}, "%Y-%m-%d"), **options)


def version_field() -> forms.IntegerField:
    return forms.IntegerField(widget=forms.HiddenInput)


def student_url(student_id: str) -> str:
    return reverse("casework:student", args=[student_id])


def done(request: HttpRequest, message: "StrOrPromise", url: str) -> HttpResponse:
    """Redirect with a message. Messages are kept in a cookie, so they must not name a student."""
    messages.success(request, str(message))
    return redirect(url)


def show(request: HttpRequest, name: str, **context: Any) -> HttpResponse:
    form = context.get("form")
    status = 200 if form is None or not form.errors else 409 if form.conflict else 400
    return render(request, f"casework/{name}.html", context, status=status)


def show_student(request: HttpRequest, viewer: Viewer, student: Student, name: str, **context: Any) -> HttpResponse:
    """Render a page about one student, and enter the view in the audit log."""
    log.record(viewer, f"{name.replace('_', ' ')} page", [student.pk])
    return show(request, name, student=student, tab="students", **context)
