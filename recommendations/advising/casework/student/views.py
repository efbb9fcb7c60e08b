from functools import partial

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST, require_safe

from recommendations.advising.casework.flags.forms import StateForm
from recommendations.advising.casework.inputs import signature
from recommendations.advising.casework.models import Assignment, Decision, Flag, Summary
from recommendations.advising.casework.notes.views import NoteForm
from recommendations.advising.casework.pages import (
    Form,
    done,
    get_or_post,
    show_student,
    student_url,
    text_field,
    version_field,
)
from recommendations.advising.casework.student import deciding, record
from recommendations.advising.casework.student.timeline import timeline_of
from recommendations.advising.degrees.progress import progress_of
from recommendations.advising.guidance import questions
from recommendations.advising.guidance.advice import advice_for, advice_in
from recommendations.advising.guidance.inputs import known_course
from recommendations.advising.intentions.context import context_of
from recommendations.advising.people.access import Viewer, advisee_or_404
from recommendations.advising.people.pages import advisor_page
from recommendations.advising.plans import services
from recommendations.advising.plans.boards import board_of
from recommendations.records.models import Course, Student

Action = Decision.Action
# The most courses that the browser is given to complete a code from. Any other can still be typed.
SUGGESTED = 3000


class DecisionForm(Form):
    action = forms.ChoiceField(
        label=_("Decision"),
        widget=forms.RadioSelect,
        choices=[
            (Action.RECOMMENDED, _("Recommend the course")),
            (Action.EXCLUDED, _("Exclude it from the advice")),
            (Action.PREREQUISITES, _("Waive its prerequisites")),
            (Action.SUBSTITUTE, _("Let it stand in for a required course")),
            (Action.MET, _("Count it as done, without credits")),
            (Action.CREDITED, _("Confirm that it was earned elsewhere, with its credits")),
        ],
    )
    course = forms.CharField(label=_("Course code"), widget=forms.TextInput({"list": "courses"}))
    replaces = forms.CharField(label=_("In place of"), required=False, widget=forms.TextInput({"list": "courses"}))
    reason = text_field(_("Reason"), rows=3, help_text=_("The student sees it, with your name."))


class WithdrawForm(Form):
    course = forms.CharField(required=False)
    waiver_id = forms.IntegerField(required=False)


class AnswerForm(Form):
    text = text_field(_("Your answer"))


class ReviewForm(Form):
    approved = forms.TypedChoiceField(
        label=_("Your review"),
        widget=forms.RadioSelect,
        choices=[("yes", _("Approve")), ("no", _("Ask for changes"))],
        coerce="yes".__eq__,
    )
    comment = text_field(_("Comment"), rows=3, required=False, help_text=_("The student sees it, with your name."))
    version = version_field()


@advisor_page
@require_safe
def student(request: HttpRequest, viewer: Viewer, student_id: str) -> HttpResponse:
    advisee = advisee_or_404(viewer, student_id)
    alone, summary = Student.objects.filter(pk=student_id), Summary.objects.filter(student=advisee).first()
    flags = list(Flag.objects.shown().filter(student=advisee).select_related("owner").order_by("-urgency", "pk"))
    context = context_of(advisee)
    return show_student(
        request,
        viewer,
        advisee,
        "student",
        summary=summary,
        assignment=Assignment.objects.filter(student=advisee).select_related("advisor").first(),
        live_flags=[(flag, StateForm(flag=flag)) for flag in flags if flag.is_live],
        past_flags=[flag for flag in flags if not flag.is_live],
        follow_ups=advisee.notes.to_follow_up().order_by("follow_up_on"),
        questions=questions.unanswered(alone),
        plans=services.shared_plans(alone),
        risk=record.risk_of(advisee),
        cohort=record.cohort_credits(summary),
        transcript=record.transcript_of(advisee),
        imported_totals=record.imported_totals_of(advisee),
        activity=record.activity_of(advisee),
        progress=context and progress_of(advisee, context),
        advice=advice_in(context),
        timeline=timeline_of(advisee),
        note_form=NoteForm(),
    )


@advisor_page
@get_or_post
def decisions(request: HttpRequest, viewer: Viewer, student_id: str) -> HttpResponse:
    advisee, form = advisee_or_404(viewer, student_id), DecisionForm.of(request)
    if form.submit(partial(deciding.decide, viewer, student_id)):
        if form.cleaned_data["action"] == Action.RECOMMENDED and _is_kept_out(advisee, form.cleaned_data["course"]):
            messages.warning(
                request, _("The recommendation is saved, but the course cannot join the student's set now.")
            )
            return redirect(request.path)
        return done(request, _("The student's advice is updated."), request.path)
    courses = Course.objects.order_by("pk").values_list("pk", "title")[:SUGGESTED]
    return show_student(request, viewer, advisee, "decisions", form=form, advice=advice_for(advisee), courses=courses)


def _is_kept_out(advisee: Student, course: str) -> bool:
    advice = advice_for(advisee)
    return advice.workload is not None and known_course(course).pk not in advice.course_ids


@advisor_page
@require_POST
def withdraw(request: HttpRequest, viewer: Viewer, student_id: str) -> HttpResponse:
    advisee_or_404(viewer, student_id)
    withdrawn = WithdrawForm(request.POST).submit(partial(deciding.withdraw, viewer, student_id))
    message = _("The decision is withdrawn.") if withdrawn else _("Nothing was changed.")
    return done(request, message, reverse("casework:decisions", args=[student_id]))


@advisor_page
@get_or_post
def question(request: HttpRequest, viewer: Viewer, question_id: int) -> HttpResponse:
    asked, form = deciding.question_or_404(viewer, question_id), AnswerForm.of(request)
    if form.submit(partial(questions.answer, asked.student, question_id, by=signature(viewer))):
        return done(request, _("The student can now read your answer."), student_url(asked.student_id))
    return show_student(request, viewer, asked.student, "question", question=asked, form=form)


@advisor_page
@get_or_post
def plan(request: HttpRequest, viewer: Viewer, plan_id: int) -> HttpResponse:
    sent = deciding.plan_or_404(viewer, plan_id)
    form = ReviewForm.of(request, initial={"version": sent.version})
    assert viewer.advisor
    if form.submit(partial(services.review, sent, viewer.advisor)):
        return done(request, _("The student can now read your review."), student_url(sent.student_id))
    form.renew(sent.version)
    return show_student(request, viewer, sent.student, "plan", plan=sent, board=board_of(sent), form=form)
