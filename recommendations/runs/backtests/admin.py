from typing import Any

from csp.constants import NONE, UNSAFE_INLINE
from csp.decorators import csp_replace
from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import URLPattern, path, reverse
from django.utils.html import format_html

from recommendations.jobs import running
from recommendations.jobs.admin import JobAdmin
from recommendations.runs.backtests.models import Backtest

# The report is one file with its own style sheet. In return it may load and run nothing at all.
report_policy: Any = csp_replace({"default-src": [NONE], "style-src": [UNSAFE_INLINE], "form-action": [NONE]})


@admin.register(Backtest)
class BacktestAdmin(JobAdmin):
    list_display = ["__str__", "created_at", "status", "verdict", "results"]
    list_filter = ["state", "created_at"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Backtest]:
        return super().get_queryset(request).defer("figures", "html")

    def get_fields(self, request: HttpRequest, obj: Backtest | None = None) -> list[Any]:
        if obj is None:
            return ["terms"]
        return ["terms", "created_at", "status", *(["error"] if obj.error else ["verdict", "results"])]

    def has_change_permission(self, request: HttpRequest, obj: Backtest | None = None) -> bool:
        return False

    def save_model(self, request: HttpRequest, obj: Backtest, form: Any, change: bool) -> None:
        obj.save()
        running.submit(obj)

    @admin.display(description="Results")
    def results(self, backtest: Backtest) -> str:
        if backtest.state != Backtest.State.DONE:
            return "–"
        urls = (reverse(f"admin:backtests_backtest_{kind}", args=[backtest.pk]) for kind in ("report", "figures"))
        return format_html('<a href="{}">Open the report</a> · <a href="{}">Download JSON</a>', *urls)

    def get_urls(self) -> list[URLPattern]:
        guarded = self.admin_site.admin_view
        return [
            path("<int:pk>/backtest.html", guarded(report_policy(self.report)), name="backtests_backtest_report"),
            path("<int:pk>/backtest.json", guarded(self.figures), name="backtests_backtest_figures"),
            *super().get_urls(),
        ]

    def report(self, request: HttpRequest, pk: int) -> HttpResponse:
        return HttpResponse(self._finished(request, pk).html)

    def figures(self, request: HttpRequest, pk: int) -> HttpResponse:
        download = {"Content-Disposition": 'attachment; filename="backtest.json"'}
        return HttpResponse(self._finished(request, pk).figures, "application/json", headers=download)

    def _finished(self, request: HttpRequest, pk: int) -> Backtest:
        if not self.has_view_permission(request):
            raise PermissionDenied
        return get_object_or_404(Backtest, pk=pk, state=Backtest.State.DONE)
