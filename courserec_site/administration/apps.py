from typing import Any

from django.contrib import admin
from django.contrib.admin.apps import SimpleAdminConfig
from django.contrib.admin.checks import check_admin_app, check_dependencies
from django.core import checks


def check_admin_pages(**options: Any) -> list[Any]:
    admin.autodiscover()
    return check_admin_app(**options)


class AdminConfig(SimpleAdminConfig):
    """The admin's pages are loaded with the URLs and for the checks, so that commands start without their libraries."""

    default_site = "courserec_site.administration.site.AdminSite"

    def ready(self) -> None:
        checks.register(check_dependencies, checks.Tags.admin)
        checks.register(check_admin_pages, checks.Tags.admin)
