from django.contrib import admin
from django.http import HttpRequest

from recommendations.advising.guidance.models import Feedback


@admin.register(Feedback)
class FeedbackAdmin(admin.ModelAdmin):
    """To read, and without the student: it is about the advice, not about who gave it."""

    fields = ["course", "term", "helpful", "comment", "reasons", "given_at"]
    list_display = ["course", "term", "helpful", "comment", "given_at"]
    list_filter = ["helpful", "term"]
    list_select_related = ["course"]
    search_fields = ["course__course_id", "course__title", "comment"]
    ordering = ["-given_at"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Feedback | None = None) -> bool:
        return False
