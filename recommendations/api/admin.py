from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.utils import timezone

from recommendations.api.models import Token

# Nobody gives a token what they could not do, or allow, themselves.
NEEDS = {
    "uploads_records": "uploads.add_upload",
    "starts_runs": "runs.add_run",
    "publishes_runs": "runs.publish_run",
    "reads_students": "records.view_record",
    "reads_report": "casework.view_deansreport",
    "advisor": "records.add_appointment",
    "acts_as_advisor": "records.add_appointment",
}


@admin.register(Token)
class TokenAdmin(admin.ModelAdmin):
    list_display = ["name", "may", "valid", "expires_at", "used_at", "created_by"]
    list_filter = [("revoked_at", admin.EmptyFieldListFilter), "reads_students", "uploads_records"]
    list_select_related = ["advisor"]
    search_fields = ["name", "created_by", "advisor__name"]
    actions = ["revoke"]

    def get_fieldsets(self, request: HttpRequest, obj: Token | None = None) -> Any:
        if obj:
            return [(None, {"fields": [*self.list_display, "created_at", "revoked_at"]})]
        rights = [name for name, permission in NEEDS.items() if request.user.has_perm(permission)]
        return [(None, {"fields": ["name", "expires_at"]}), ("What it may do", {"fields": rights})]

    def has_change_permission(self, request: HttpRequest, obj: Token | None = None) -> bool:
        """A token cannot be edited, so that a secret which has been handed out never gains rights."""
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Token | None = None) -> bool:
        """A token is revoked and never deleted, because the audit log refers to it by name."""
        return False

    def has_revoke_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("api.revoke_token")

    def may(self, token: Token) -> str:
        ticked = [name for name in NEEDS if getattr(token, name) is True and name != "acts_as_advisor"]
        rights = [str(Token._meta.get_field(name).verbose_name) for name in ticked]  # type: ignore[union-attr]
        if token.advisor:
            rights.append(f"{'read and act' if token.acts_as_advisor else 'read'} as {token.advisor}")
        return "; ".join(rights)

    @admin.display(boolean=True)
    def valid(self, token: Token) -> bool:
        return token.is_valid

    @admin.action(description="Revoke the selected tokens", permissions=["revoke"])
    def revoke(self, request: HttpRequest, queryset: QuerySet[Token]) -> None:
        for token in queryset.filter(revoked_at=None):
            token.revoked_at = timezone.now()
            token.save(update_fields=["revoked_at"])
            self.log_change(request, token, "Revoked.")
            self.message_user(request, f"“{token}” is revoked.")

    def add_view(self, request: HttpRequest, form_url: str = "", extra_context: Any = None) -> HttpResponse:
        return super().add_view(
            request, form_url, {"show_save_and_add_another": False, "show_save_and_continue": False}
        )

    def save_model(self, request: HttpRequest, obj: Token, form: forms.ModelForm, change: bool) -> None:
        obj.created_by = request.user.get_username()
        vars(request)["token_secret"] = obj.issue()

    def response_add(self, request: HttpRequest, obj: Token, post_url_continue: str | None = None) -> HttpResponse:
        """Shows the secret in this response only. Django's messages would put it in a cookie."""
        context = {"title": str(obj), "token": obj, "may": self.may(obj), "secret": vars(request)["token_secret"]}
        return TemplateResponse(request, "admin/api/token/issued.html", self.admin_site.each_context(request) | context)
