from django.contrib import admin
from django.contrib.auth import admin as auth_admin
from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.http import HttpRequest
from django_otp.plugins.otp_totp import admin as totp_admin

from courserec_site.administration import second_factor

# Its page would show each administrator's key to the others.
admin.site.unregister(totp_admin.TOTPDevice)
admin.site.unregister(User)


@admin.register(User)
class UserAdmin(auth_admin.UserAdmin):
    actions = ["reset_second_factor"]

    @admin.action(description="Reset the second factor", permissions=["change"])
    def reset_second_factor(self, request: HttpRequest, queryset: QuerySet[User]) -> None:
        for user in queryset:
            second_factor.reset(user)
            self.log_change(request, user, "Reset the second factor.")
        self.message_user(request, "They are signed out, and will set up a new second factor at their next sign-in.")
