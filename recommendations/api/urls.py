from django.urls import path, re_path, register_converter

from recommendations.api import pages
from recommendations.api.subjects import Id
from recommendations.api.views import advice, flags, plans, students

register_converter(Id, "id")

_STUDENT = "students/<id:student_id>/"
_PLAN = "plans/<int:plan_id>/"
# An id may hold slashes, so of the addresses about a student the longest comes first and the bare one last.
_ENDPOINTS = [
    ("me/", students.Me, "me"),
    ("about/", students.About, "about"),
    ("students/", students.Students, "students"),
    (_STUDENT + "courses/<id:course_id>/", advice.WhyNot, "course"),
    (_STUDENT + "courses/", advice.Catalogue, "courses"),
    (_STUDENT + "advice/", advice.StudentAdvice, "advice"),
    (_STUDENT + "choices/", advice.Choices, "choices"),
    (_STUDENT + "steering/", advice.Steering, "steering"),
    (_STUDENT + "accept/", advice.Acceptance, "accept"),
    (_STUDENT + "what-if/", advice.WhatIf, "what-if"),
    (_STUDENT + "feedback/", advice.Feedback, "feedback"),
    (_STUDENT + "progress/", plans.Progress, "progress"),
    (_STUDENT + "plans/", plans.Plans, "plans"),
    (_PLAN, plans.OnePlan, "plan"),
    (_PLAN + "edits/", plans.PlanEdits, "plan-edits"),
    (_PLAN + "candidates/", plans.PlanCandidates, "plan-candidates"),
    (_PLAN + "proposal/", plans.PlanProposal, "plan-proposal"),
    (_PLAN + "reviews/", plans.PlanReviews, "plan-reviews"),
    ("queue/", flags.Today, "queue"),
    ("flags/", flags.Flags, "flags"),
    ("flags/<int:flag_id>/", flags.OneFlag, "flag"),
    ("flags/<int:flag_id>/state/", flags.FlagState, "flag-state"),
    (_STUDENT + "flags/", flags.NewFlag, "new-flag"),
    (_STUDENT, students.OneStudent, "student"),
]

app_name = "api"
urlpatterns = [
    *(path(route, endpoint.as_view(), name=name) for route, endpoint, name in _ENDPOINTS),
    path("schema/", pages.schema, name="schema"),
    re_path("^.+/$", pages.not_found),
]
