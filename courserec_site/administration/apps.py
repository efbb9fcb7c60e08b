from django.contrib.admin import apps


class AdminConfig(apps.AdminConfig):
    default_site = "courserec_site.administration.site.AdminSite"
