from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_safe

from recommendations.advising.guidance import cards, what_if
from recommendations.advising.guidance.views.next_semester import asks_for_grades
from recommendations.advising.intentions.context import context_of
from recommendations.advising.people.pages import student_page
from recommendations.advising.throttling.pages import throttled
from recommendations.records.models import Student

PAST_SEMESTERS = 6


@student_page
@require_safe
@throttled(5)
def show(request: HttpRequest, student: Student) -> HttpResponse:
    """One comparison at a time, as each scenario takes a plan: the loads, or the retake of `course`."""
    context = context_of(student)
    if context is None or not context.records.has_advice:
        return redirect("guidance:next")
    records, retakes, workload = context.records, what_if.retakes(context), cards.workload(context)
    grades, course_id = asks_for_grades(request) and records.grades_allowed, request.GET.get("course", "")
    is_retake, past = course_id in retakes, workload.past[-PAST_SEMESTERS:]
    scenarios = what_if.retake(context, course_id, grades) if is_retake else what_if.loads(context, grades)
    values = {
        "tab": "next",
        "retakes": [records.name(retake) for retake in retakes],
        "retake": records.name(course_id) if is_retake else None,
        "is_last_attempt": is_retake and records.expected.verdict(course_id).last_attempt,
        "scenarios": scenarios,
        "names": [scenario.name for scenario in scenarios],
        "workload": workload,
        "controls": cards.controls(context),
        "pace": context.planner.pace(context.intentions.main_plan),
        "term_off": context.takes_term_off,
        "grades_allowed": records.grades_allowed,
        "grades_shown": grades,
        "past": past,
        "most": max((semester.taken for semester in past), default=0),
    }
    return render(request, "guidance/what_if.html", values)
