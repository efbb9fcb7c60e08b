from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_safe

from recommendations.advising.guidance import what_if
from recommendations.advising.guidance.advice import situation_of
from recommendations.advising.guidance.views.next_semester import asks_for_grades
from recommendations.advising.people.pages import student_page
from recommendations.records.models import Student

PAST_SEMESTERS = 6


@student_page
@require_safe
def show(request: HttpRequest, student: Student) -> HttpResponse:
    """One comparison at a time, as each scenario takes a plan: the loads, or the retake of `course`."""
    from recommendations.advising.guidance.cards import guidance

    situation, grades = situation_of(student), asks_for_grades(request)
    if situation is None or not situation.is_ready:
        return redirect("guidance:next")
    advice = guidance(situation, grades, retakes_only=True)
    retakes = [*advice.chosen, *advice.others]
    retake = next((card for card in retakes if card.course.course_id == request.GET.get("course")), None)
    past = advice.workload.past[-PAST_SEMESTERS:] if advice.workload else []
    context = {
        "tab": "next",
        "advice": advice,
        "retakes": retakes,
        "retake": retake,
        "scenarios": what_if.retake(situation, retake.course.course_id, grades)
        if retake
        else what_if.loads(situation, grades),
        "past": past,
        "most": max((semester.taken for semester in past), default=0),
    }
    return render(request, "guidance/what_if.html", context)
