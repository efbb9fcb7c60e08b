"""Decorators that admit a launched student or advisor to a view."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.http import Http404, HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import render
from django.views.decorators.cache import never_cache

from recommendations.advising.people.access import Viewer
from recommendations.advising.people.middleware import viewer_of

View = Callable[..., HttpResponseBase]


def student_page(view: View) -> View:
    """Calls `view(request, student, …)` with the launched student."""
    return _admit(view, lambda viewer: viewer.student)


def advisor_page(view: View) -> View:
    """Calls `view(request, viewer, …)` with a viewer who is an advisor."""
    return _admit(view, lambda viewer: viewer if viewer.advisor else None)


def _admit(view: View, subject_of: Callable[[Viewer], object]) -> View:
    @never_cache
    @wraps(view)
    def admitted(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        viewer = viewer_of(request)
        if viewer is None:
            return render(request, "people/expired.html", status=403)
        if (subject := subject_of(viewer)) is None:
            raise Http404
        return view(request, subject, *args, **kwargs)

    return admitted
