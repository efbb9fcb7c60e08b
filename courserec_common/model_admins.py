"""Base classes for the admin pages of several apps."""

from typing import Any

from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect


class ReadOnlyAdmin(admin.ModelAdmin):
    """For rows that can be looked at, but not added or changed."""

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


class PermanentAdmin(ReadOnlyAdmin):
    """For rows that cannot be deleted either."""

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


class OneRowAdmin(admin.ModelAdmin):
    """For a model with one row of settings. The list leads straight to the row, which is made with its defaults on first use."""

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        if not self.has_view_or_change_permission(request):
            raise PermissionDenied
        rows = self.model._default_manager
        row = rows.first() or rows.get_or_create(pk=1)[0]
        return redirect(f"admin:{self.opts.app_label}_{self.opts.model_name}_change", row.pk)
