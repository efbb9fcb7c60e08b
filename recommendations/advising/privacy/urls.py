from django.urls import path

from recommendations.advising.privacy import views

app_name = "privacy"
urlpatterns = [
    path("", views.index, name="index"),
    path("download/", views.download, name="download"),
    path("full/", views.download_full, name="download_full"),
    path("request/", views.request_full, name="request_full"),
    path("choices/", views.choose, name="choose"),
]
