from django.contrib import admin
from django.urls import include, path

from courserec_site import health

admin.autodiscover()

urlpatterns = [
    path("healthz", health.alive, name="healthz"),
    path("readyz", health.ready, name="readyz"),
    path("metrics", health.metrics, name="metrics"),
    path("admin/", admin.site.urls),
    path("lti/", include("lti.urls")),
    path("api/v1/", include("recommendations.api.urls")),
    path("advice/", include("recommendations.advising.guidance.urls")),
    path("plans/", include("recommendations.advising.plans.urls")),
    path("advising/demand/", include("recommendations.advising.demand.urls")),
    path("plans/", include("recommendations.advising.degrees.urls")),
    path("advising/", include("recommendations.advising.casework.urls")),
    path("teaching/", include("recommendations.advising.referrals.urls")),
    path("my-data/", include("recommendations.advising.privacy.urls")),
    path("", include("recommendations.advising.people.urls")),
]
