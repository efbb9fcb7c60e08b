"""What the admin pages of all jobs share."""

from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.html import format_html

from recommendations.jobs import running
from recommendations.jobs.models import Job


class RefreshWhileActive(admin.ModelAdmin):
    """Reloads the page of an object while its work is under way."""

    def has_active(self, **filters: Any) -> bool:
        return self.model._default_manager.filter(state__in=Job.ACTIVE, **filters).exists()

    def render_change_form(self, request: HttpRequest, context: Any, *args: Any, **kwargs: Any) -> Any:
        response = super().render_change_form(request, context, *args, **kwargs)
        if kwargs.get("obj") and self.has_active(pk=kwargs["obj"].pk):
            response["Refresh"] = "3"
        return response

    @admin.display(description="Status", ordering="state")
    def status(self, job: Any) -> str:
        if job.state == Job.State.RUNNING:
            return format_html(
                '<progress value="{}" aria-label="Progress"></progress> {}', f"{job.progress:.2f}", job.stage
            )
        return "Waiting for a worker" if job.state == Job.State.QUEUED else job.get_state_display()


class JobAdmin(RefreshWhileActive):
    actions = ["cancel"]

    @admin.action(description="Cancel the selected work", permissions=["add"])
    def cancel(self, request: HttpRequest, queryset: QuerySet[Job]) -> None:
        for job in queryset:
            running.cancel(job)
