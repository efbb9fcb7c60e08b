from django.urls import path

from recommendations.advising.degrees import views

app_name = "degrees"
urlpatterns = [
    path("progress/", views.progress, name="progress"),
    path("change/", views.choices, name="choices"),
    path("change/compare/", views.comparison, name="comparison"),
]
