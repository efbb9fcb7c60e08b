"""Times a student's pages, in the order of a visit. It runs inside an installation.

Each visit is another student's, so its first page finds nothing that the process has kept about them.
"""

import random
import sys
from collections import Counter

from django.test import Client, override_settings

from benchmarks.probing import Stopwatch
from recommendations.advising.guidance.advice import advice_for
from recommendations.advising.guidance.lookup import search
from recommendations.advising.guidance.week.timetable import week_for
from recommendations.advising.plans import editing
from recommendations.records.models import Student
from recommendations.runs.published import current_run
from tests.support.people import launched

OUTCOMES = {"found in time": "not found in time", "No plan works": "blocked", "shorter one may": "not proven shortest"}


@override_settings(API_RATE_PERSON=sys.maxsize)
def measure(visits: int) -> None:
    watch, chance, outcomes = Stopwatch(), random.Random(0), Counter()
    advised = current_run().advice.exclude(course_set=[]).filter(student__plans=None)
    ids = sorted(advised.values_list("student", flat=True))
    for student_id in chance.sample(ids, min(visits + 1, len(ids))):
        student = Student.objects.get(pk=student_id)
        client = launched(student_id, headers={"host": "localhost", "hx-request": "true"})
        watch.time("Next semester, on arrival", client.get, "/advice/")
        look_around(watch, client, student, chance)
        steer(watch, client, student, chance, "")
        shown = advice_for(student).course_ids
        if shown:
            watch.time("Accept, which builds a plan", client.post, "/advice/choose/", {"accept": 1, "shown": shown})
            watch.time("Next semester, with a plan", client.get, "/advice/")
            watch.time("What if, with a plan", client.get, "/advice/what-if/", {"grades": 1})
            steer(watch, client, student, chance, ", with a plan")
            arrange_week(watch, client, student)
            outcomes[edit_plan(watch, client, student)] += 1
    watch.report()
    print("Fastest plans:", ", ".join(f"{count} {outcome}" for outcome, count in outcomes.most_common()))


def look_around(watch: Stopwatch, client: Client, student: Student, chance: random.Random) -> None:
    places = search(student).places
    blocked = [place.course.course_id for place in places if place.status == "blocked"]
    watch.time("What if", client.get, "/advice/what-if/", {"grades": 1})
    watch.time("Search", client.get, "/advice/courses/", {"q": chance.choice(["", "intro", "101"])})
    watch.time("Progress", client.get, "/plans/progress/")
    watch.time("My advisor", client.get, "/advice/advisor/")
    for course_id in advice_for(student).course_ids[:1]:
        watch.time("A recommended course", client.get, "/advice/course/", {"course": course_id})
        watch.time("Swap", client.get, "/advice/swap/", {"course": course_id})
    for course_id in blocked[-1:]:
        watch.time("A blocked course, with the way to it", client.get, "/advice/course/", {"course": course_id})


def steer(watch: Stopwatch, client: Client, student: Student, chance: random.Random, case: str) -> None:
    weights = {name: chance.randint(1, 100) for name in ("interest", "timing", "grade")}
    watch.time(f"Re-rank{case}", client.post, "/advice/steer/", weights | {"load": "usual" if case else "fuller"})
    for course_id in advice_for(student).course_ids[:1]:
        for action in ("postpone", "undo", "pin"):
            watch.time(f"{action.title()}{case}", client.post, "/advice/choose/", {action: course_id})


def arrange_week(watch: Stopwatch, client: Client, student: Student) -> None:
    if week_for(student):
        watch.time("My week", client.get, "/advice/week/")
        hours = {"action": "block", "weekdays": 4, "starts": "13:00", "ends": "18:00"}
        watch.time("Block hours", client.post, "/advice/week/change/", hours)


def edit_plan(watch: Stopwatch, client: Client, student: Student) -> str:
    """Returns what the search for the fastest plan came to."""
    plan = editing.main_plan(student)
    address = f"/plans/{plan.pk}/"
    watch.time("Progress, with a plan", client.get, "/plans/progress/")
    watch.time("A plan", client.get, address)
    page = watch.time("The fastest plan", client.get, f"{address}fastest/").text
    for term in list(plan.content()["courses"].values())[:1]:
        watch.time("Add a course", client.get, f"{address}add/", {"term": term})
        watch.time("Take a term off", client.post, f"{address}edit/", {"action": "off", "term": term})
        watch.time("A repair", client.get, f"{address}repair/")
    watch.time("Build another plan", client.post, "/plans/new/", {"start": "fastest", "newest": plan.pk})
    return next((name for text, name in OUTCOMES.items() if text in page), "proven shortest")
