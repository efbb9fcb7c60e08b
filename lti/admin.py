from typing import Any

from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import URLPattern, path
from django.utils import timezone
from django.views.decorators.http import require_POST

from courserec_common.model_admins import ReadOnlyAdmin
from lti import registration, tool_keys
from lti.models import Deployment, Invitation, Platform, Refusal, ToolKey


class DeploymentInline(admin.TabularInline):
    model = Deployment
    extra = 0
    min_num = 1

    def get_formset(self, request: HttpRequest, obj: Any = None, **kwargs: Any) -> Any:
        return super().get_formset(request, obj, validate_min=True, **kwargs)


@admin.register(Platform)
class PlatformAdmin(admin.ModelAdmin):
    list_display = ["issuer", "client_id", "deployment_ids", "active", "created_at"]
    list_filter = ["active"]
    search_fields = ["issuer", "client_id"]
    inlines = [DeploymentInline]

    @admin.display(description="deployment IDs")
    def deployment_ids(self, platform: Platform) -> str:
        return ", ".join(map(str, platform.deployments.all()))

    def render_change_form(self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        return super().render_change_form(request, context | {"values": registration.manual_values()}, *args, **kwargs)


@admin.register(Invitation)
class InvitationAdmin(admin.ModelAdmin):
    list_display = ["site", "expires_at", "used_at"]
    list_display_links = None
    search_fields = ["site"]

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def save_model(self, request: HttpRequest, obj: Invitation, form: Any, change: bool) -> None:
        vars(obj)["url"] = registration.issue(obj)

    def response_add(self, request: HttpRequest, obj: Invitation, post_url_continue: str | None = None) -> HttpResponse:
        context = self.admin_site.each_context(request) | {"title": str(obj), "invitation": obj}
        return TemplateResponse(request, "admin/lti/invitation/issued.html", context)


@admin.register(Refusal)
class RefusalAdmin(ReadOnlyAdmin):
    list_display = ["created_at", "reference", "step", "issuer", "message", "detail"]
    list_filter = ["step", "cause"]
    search_fields = ["reference", "issuer"]
    exclude = ["address"]
    show_full_result_count = False


@admin.register(ToolKey)
class ToolKeyAdmin(ReadOnlyAdmin):
    list_display = ["kid", "signs_from", "state"]
    list_display_links = None
    fields = ["kid", "signs_from"]

    def state(self, key: ToolKey) -> str:
        if key.signs_from > timezone.now():
            return "Published, signs soon"
        return "Signs" if key == tool_keys.signing_key() else "Published until the overlap ends"

    def get_urls(self) -> list[URLPattern]:
        rotate = self.admin_site.admin_view(require_POST(lambda request: self.rotate(request)))
        return [path("rotate/", rotate, name="lti_toolkey_rotate"), *super().get_urls()]

    def rotate(self, request: HttpRequest) -> HttpResponse:
        if not request.user.has_perm("lti.add_toolkey"):
            raise PermissionDenied
        self.log_addition(request, tool_keys.add_key(), "Rotated.")
        self.message_user(request, "A new key is published. It takes over in a day; Moodle needs no change.")
        return redirect("admin:lti_toolkey_changelist")
