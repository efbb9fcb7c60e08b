"""The project's URLs with a plain form on them, which needs the session, the CSRF check and the messages cookie."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.template import engines
from django.urls import path

from courserec_site.urls import urlpatterns as project
from recommendations.advising.people.pages import student_page

PAGE = """{% extends "base.html" %}{% block title %}Note{% endblock %}{% block content %}<h1>{{ student.name }}</h1>
<form method="post">{% csrf_token %}<button>Save</button></form>{% endblock %}"""


@student_page
def note(request, student):
    if request.method == "POST":
        messages.success(request, f"Saved for {student.pk}")
        return redirect(request.path)
    return HttpResponse(engines["django"].from_string(PAGE).render({"student": student}, request))


urlpatterns = [path("advice/", note), *project]
