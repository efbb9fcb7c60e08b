"""Django's admin, behind a second factor."""

from functools import wraps
from typing import Any

from django.conf import settings
from django.contrib import admin
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.urls import path, reverse

# In the order of the work: records in, Moodle, advice, people's use of it, and oversight.
_ORDER = [
    "uploads",
    "records",
    "clearance",
    "lti",
    "people",
    "moodle",
    "runs",
    "backtests",
    "guidance",
    "casework",
    "privacy",
    "audit",
    "api",
    "auth",
    "axes",
]
_NAMES = {"auth": "Administrators", "axes": "Administrators’ sign-ins"}


class AdminSite(admin.AdminSite):
    site_header = site_title = "Courserec"
    index_title = "Administration"
    index_template = "admin/home.html"
    site_url = None

    def has_permission(self, request: HttpRequest) -> bool:
        verified = not settings.ADMIN_SECOND_FACTOR or getattr(request.user, "otp_device", None) is not None
        return super().has_permission(request) and verified

    def login(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> HttpResponse:
        if request.method == "GET" and super().has_permission(request) and not self.has_permission(request):
            return redirect_to_login(request.GET.get("next", ""), reverse("admin:second_factor"))
        return super().login(request, extra_context)

    def admin_view(self, view: Any, cacheable: bool = False) -> Any:
        from courserec_site.administration.auditing import record_access

        @wraps(view)
        def audited(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
            record_access(request, response := view(request, *args, **kwargs))
            return response

        return super().admin_view(audited, cacheable)

    def autocomplete_view(self, request: HttpRequest) -> Any:
        from courserec_site.administration.auditing import AuditedAutocomplete

        return AuditedAutocomplete.as_view(admin_site=self)(request)

    def get_app_list(self, request: HttpRequest, app_label: str | None = None) -> list[Any]:
        apps = [
            app | {"name": _NAMES.get(app["app_label"], app["name"])}
            for app in super().get_app_list(request, app_label)
        ]
        return sorted(apps, key=lambda app: [*_ORDER, app["app_label"]].index(app["app_label"]))

    def index(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> TemplateResponse:
        from courserec_site.administration.home import overview

        return super().index(request, overview(request))

    def get_urls(self) -> list[Any]:
        from courserec_site.administration import second_factor

        return [path("second-factor/", second_factor.ask, name="second_factor"), *super().get_urls()]
