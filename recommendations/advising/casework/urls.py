from django.urls import path, register_converter

from recommendations.advising.casework import views
from recommendations.advising.casework.converters import AnyText

register_converter(AnyText, "anytext")

app_name = "casework"
urlpatterns = [
    path("", views.queue, name="queue"),
    path("students/<anytext:student_id>/", views.student, name="student"),
]
