from recommendations.advising.casework.models import Baseline, Flag, Summary
from recommendations.advising.casework.screening.screen import screen_students
from recommendations.demo.synthetic import generate
from recommendations.records.models import Record
from recommendations.runs import published
from tests.support.runs import publish
from tests.support.university import store


def standing():
    current = Summary.objects.filter(current=True).values_list("pk", flat=True)
    return Baseline.objects.get().term, set(current), set(Flag.objects.filter(active=True).values_list("pk", flat=True))


def test_an_early_row_of_a_new_term_moves_the_caseload_only_with_the_advice(db, committed):
    store(generate(200, seed=1))
    with committed():
        publish(method="popular")
    term, students, flags = before = standing()
    assert flags
    advice = published.current_run().advice.exclude(course_set=[]).first()
    Record.objects.update_or_create(
        student=advice.student, term_id=term, course_id=advice.course_set[0], defaults={"status": "in_progress"}
    )
    screen_students()
    assert standing() == before

    latest = Record.objects.filter(status="in_progress").values_list("student", "course")
    rows = [Record(student_id=s, course_id=c, term_id=term, status="in_progress") for s, c in latest]
    Record.objects.bulk_create(rows, ignore_conflicts=True)
    with committed():
        publish()
    assert standing()[0] == published.current_run().term != term
    assert standing()[1] < students
