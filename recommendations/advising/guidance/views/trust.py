"""The way to a person, and how the advice is made."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods, require_safe

from recommendations.advising.guidance import questions
from recommendations.advising.guidance.inputs import MAX_TEXT
from recommendations.advising.people.access import advisors_of
from recommendations.advising.people.models import Site
from recommendations.advising.people.pages import student_page
from recommendations.engine.errors import InputError
from recommendations.engine.options import Options
from recommendations.engine.vocabulary import MIN_GROUP
from recommendations.records.models import Course, Student
from recommendations.runs import published
from recommendations.runs.models import Settings


@student_page
@require_http_methods(["GET", "HEAD", "POST"])
def advisor(request: HttpRequest, student: Student) -> HttpResponse:
    about, error = Course.objects.filter(pk=request.GET.get("course", "").replace("\0", "")).first(), ""
    if request.method == "POST":
        try:
            questions.ask(student, request.POST.get("text", ""), about.pk if about else "")
            messages.success(request, _("Your question is saved. The answer will appear on this page."))
            return redirect("guidance:advisor")
        except InputError as refusal:
            error = str(refusal)
    context = {
        "tab": "advisor",
        "student": student,
        "advisors": advisors_of(student),
        "contact": Site.objects.filter(owns_ids=True).values_list("contact", flat=True).first(),
        "questions": student.questions.select_related("course"),
        "about": about,
        "error": error,
        "max_text": MAX_TEXT,
    }
    return render(request, "guidance/advisor.html", context, status=400 if error else 200)


@student_page
@require_safe
def about(request: HttpRequest, student: Student) -> HttpResponse:
    context = {"min_group": MIN_GROUP, "grades_allowed": Settings.get().show_grades}
    if run := published.current_run():
        card, own = published.card_of(run), Options.from_json(run.options).for_programme(student.programme).method
        method = card.get("method_used", own) if own == card.get("method") else own
        return render(
            request, "guidance/about.html", context | {"run": run, "data": card.get("data"), "method": method}
        )
    return render(request, "guidance/about.html", context)
