from django.urls import path, re_path, register_converter
from django.views.generic import RedirectView

from recommendations.api import pages
from recommendations.api.converters import Id
from recommendations.api.views import (
    advice,
    caseload,
    casework,
    flags,
    mail,
    plans,
    privacy,
    questions,
    runs,
    students,
    uploads,
)

register_converter(Id, "id")

_STUDENT = "students/<id:student_id>/"
_PLAN = "plans/<int:plan_id>/"
# An id may hold slashes, so of the addresses about a student the longest comes first and the bare one last.
_VIEWS = [
    ("me/", students.Me, "me"),
    ("about/", students.About, "about"),
    ("students/", students.Students, "students"),
    (_STUDENT + "courses/<id:course_id>/", advice.WhyNot, "course"),
    (_STUDENT + "courses/", advice.CourseSearch, "courses"),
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
    (_STUDENT + "advisors/", questions.Advisors, "advisors"),
    (_STUDENT + "questions/", questions.Questions, "questions"),
    (_STUDENT + "shared-notes/", questions.SharedNotes, "shared-notes"),
    ("questions/<int:question_id>/answer/", questions.Answer, "answer"),
    (_STUDENT + "privacy/", privacy.Privacy, "privacy"),
    (_STUDENT + "download/", privacy.Download, "download"),
    (_STUDENT + "full-file/", privacy.FullFile, "full-file"),
    ("queue/", flags.Today, "queue"),
    ("flags/", flags.Flags, "flags"),
    ("flags/<int:flag_id>/", flags.OneFlag, "flag"),
    ("flags/<int:flag_id>/state/", flags.FlagState, "flag-state"),
    (_STUDENT + "flags/", flags.NewFlag, "new-flag"),
    (_STUDENT + "case/", casework.Case, "case"),
    (_STUDENT + "timeline/", casework.Timeline, "timeline"),
    (_STUDENT + "decisions/", casework.Decisions, "decisions"),
    (_STUDENT + "notes/", casework.Notes, "notes"),
    ("notes/<int:note_id>/", casework.OneNote, "note"),
    ("notes/<int:note_id>/followed-up/", casework.FollowedUp, "followed-up"),
    ("caseload/", caseload.Caseload, "caseload"),
    ("caseload/export/<slug:file_format>/", caseload.CaseloadExport, "export"),
    ("caseload/groups/", caseload.CaseloadGroups, "groups"),
    ("saved-views/", caseload.SavedViews, "saved-views"),
    ("saved-views/<int:view_id>/", caseload.OneSavedView, "saved-view"),
    ("colleagues/", caseload.Colleagues, "colleagues"),
    ("hand-overs/", caseload.HandOvers, "hand-overs"),
    ("programmes/", caseload.Programmes, "programmes"),
    ("programmes/<id:programme>/", caseload.OneProgramme, "programme"),
    (_STUDENT + "mail/", mail.Messages, "messages"),
    (_STUDENT + "mail-draft/", mail.MailDraft, "mail-draft"),
    ("mail/<int:mail_id>/", mail.OneMessage, "message"),
    ("mail/<int:mail_id>/again/", mail.SendAgain, "send-again"),
    ("mail/<int:mail_id>/give-up/", mail.GiveUp, "give-up"),
    ("group-messages/", mail.GroupMessages, "group-messages"),
    ("group-messages/preview/", mail.GroupMessagePreview, "group-message-preview"),
    ("mail-settings/", mail.MailSettings, "mail-settings"),
    ("mail-templates/", mail.MailTemplates, "mail-templates"),
    ("mail-templates/<int:template_id>/", mail.OneMailTemplate, "mail-template"),
    ("uploads/", uploads.Uploads, "uploads"),
    ("uploads/<int:upload_id>/", uploads.OneUpload, "upload"),
    ("uploads/<int:upload_id>/preview/", uploads.UploadPreview, "upload-preview"),
    ("uploads/<int:upload_id>/import/", uploads.UploadImport, "upload-import"),
    ("runs/", runs.Runs, "runs"),
    ("runs/<int:run_id>/", runs.OneRun, "run"),
    ("runs/<int:run_id>/cancel/", runs.CancelRun, "cancel-run"),
    ("runs/<int:run_id>/publish/", runs.PublishRun, "publish-run"),
    (_STUDENT, students.OneStudent, "student"),
]

app_name = "api"
urlpatterns = [
    *(path(route, view.as_view(), name=name) for route, view, name in _VIEWS),
    path("schema/", pages.schema, name="schema"),
    path("docs/", pages.docs, name="docs"),
    path("", RedirectView.as_view(pattern_name="api:docs")),
    re_path("^.+/$", pages.not_found),
]
