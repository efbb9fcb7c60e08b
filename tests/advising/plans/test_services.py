import pytest

from recommendations.advising.degrees.progress import earned_credits, progress_of
from recommendations.advising.guidance import choices
from recommendations.advising.intentions.context import context_of
from recommendations.advising.plans import editing, proposals, services
from recommendations.advising.plans.boards import board_of
from recommendations.advising.plans.schedules import Schedule, schedule_of
from recommendations.engine.errors import InputError
from recommendations.records.models import Record, Student
from tests.support.college import plan_with
from tests.support.people import appoint, launched
from tests.support.plans import FALL25, SPRING26


def test_a_course_passed_twice_earns_once_everywhere(advised):
    Record.objects.create(student_id="busy", term_id="Spring 2025", course_id="CS1", grade="9", status="passed")
    assert progress_of(advised["busy"]).credits == 6
    assert earned_credits(list(advised)) == {
        "new": 0,
        "failed": 6,
        "busy": 6,
        "nearly": 36,
        "truncated": 12,
        "guest": 0,
    }


def test_results_for_the_advised_term_count_before_the_next_run(advised):
    Record.objects.create(student_id="busy", term_id=FALL25, course_id="CS2", grade="9", status="passed")
    assert earned_credits(["busy", "failed"]) == {"busy": 12, "failed": 6}
    assert "CS2" not in proposals.propose(editing.create(advised["busy"])).courses


def test_a_course_passed_as_planned_is_no_problem_before_the_next_run(advised):
    plan = plan_with(advised["new"], FALL25, ["MAT1", "CS1"])
    editing.replace(plan, proposals.propose(plan).courses, plan.version)
    Record.objects.create(student_id="new", term_id=FALL25, course_id="MAT1", grade="9", status="passed")
    board = board_of(plan)
    assert (board.problems, board.broken, board.graduates) == ([], False, True)
    assert proposals.propose(plan, proposals.Goal.REPAIR).changes == []


@pytest.mark.parametrize("status", ["failed", "absent", "withdrawn"])
def test_a_course_not_passed_in_the_advised_term_breaks_the_plan_before_the_next_run(advised, status):
    plan = plan_with(advised["new"], FALL25, ["MAT1", "CS1"])
    editing.replace(plan, proposals.propose(plan).courses, plan.version)
    planned = progress_of(advised["new"]).audit.requirements[0].planned
    Record.objects.create(student_id="new", term_id=FALL25, course_id="MAT1", status=status)
    board, repaired = board_of(plan), proposals.propose(plan, proposals.Goal.REPAIR)
    assert board.broken
    assert [entry.course_id for entry in board.stranded] == ["MAT1"]
    assert progress_of(advised["new"]).audit.requirements[0].planned == planned - 1
    assert repaired.board.graduates
    assert repaired.courses["CS1"] == FALL25 != repaired.courses["MAT1"]


def test_nothing_is_added_to_a_term_whose_grades_are_arriving(advised):
    Record.objects.create(student_id="new", term_id=FALL25, course_id="MAT1", grade="9", status="passed")
    proposal = proposals.propose(editing.create(advised["new"]))
    assert proposal.board.graduates
    assert FALL25 not in proposal.courses.values()


def test_sets_compared_together_end_as_they_do_alone(advised):
    planner = context_of(advised["new"]).planner
    sets = [["MAT1", "CS1"], ["ART"], ["MAT1", "CS1", "ART"], ["CS1"], [], ["MAT2"], ["MAT1", "OLD1"]]
    for chosen in (sets, sets[:1] + sets[2:4]):
        together, alone = planner.lengths(chosen), [planner.completed(None, one) for one in chosen]
        assert [(s.last_term, s.blockers) for s in together] == [(s.last_term, s.blockers) for s in alone]


def test_an_optional_course_does_not_put_graduation_off(advised):
    Record.objects.create(student_id="nearly", term_id="Spring 2025", course_id="THE", status="in_progress")
    solution = context_of(advised["nearly"]).planner.completed(None, ["MUS"])
    board = board_of(plan_with(advised["nearly"], FALL25, ["MUS"]))
    assert (solution.last_term, solution.blockers, board.graduates, board.graduation) == (None, [], True, None)


def test_a_graduate_is_not_asked_to_plan(advised):
    Student.objects.filter(pk="nearly").update(outcome="graduated", outcome_term="Spring 2025")
    for path in ("/plans/", "/plans/progress/"):
        page = launched("nearly").get(path).text
        assert "You have graduated" in page
        assert "Build my plan" not in page


def test_an_accepted_set_is_planned_and_still_meets_its_requirement(advised):
    plan_with(advised["new"], FALL25, ["MAT1", "ART"])
    progress = progress_of(advised["new"])
    assert [found.planned for found in progress.audit.requirements] == [1, 6]
    wanted = progress.records.eligibility.audit.wanted
    assert [wanted[course] for course in ("MAT1", "ART", "OLD1")] == ["core", "electives", "core"]


def test_retaking_now_or_later(advised):
    now, later = context_of(advised["failed"]).planner.lengths([["MAT1", "CS1"], ["MUS"]])
    assert now.terms + 1 == later.terms


def test_the_way_to_a_course(advised):
    def route(student_id, course_id):
        context = context_of(advised[student_id])
        return schedule_of(context.planner.route_to(course_id), context.records)

    assert route("new", "PHY2").steps == [(FALL25, ["MAT1"]), (SPRING26, ["MAT2", "PHY2"])]
    assert route("busy", "CS1") == Schedule(None, 0, [], True, [])
    Record.objects.create(student_id="failed", term_id="Spring 2025", course_id="CS1", grade="1", status="failed")
    assert route("failed", "CS2").blockers == [
        "Algorithms needs Programming, which cannot be reached.",
        "You have no attempts left for Programming.",
    ]


def test_review(students):
    advisor, plan = appoint(programme="Science"), plan_with(students["new"], FALL25, ["MAT1"])
    with pytest.raises(InputError, match="not waiting"):
        services.review(plan, advisor, True, "", plan.version)
    services.send(plan)
    assert list(services.awaiting_review(Student.objects.all())) == [plan]
    assert not services.awaiting_review(Student.objects.exclude(pk="new"))
    seen = plan.version
    editing.place(plan, "CS1", FALL25)
    for arguments, message in [
        ((advisor, True, "", seen), "has changed"),
        ((advisor, False, " ", plan.version), "Say what"),
        ((advisor, True, "x" * 2001, plan.version), "up to 2000"),
        ((appoint(programme="Arts"), True, "", plan.version), "Only this student"),
    ]:
        with pytest.raises(InputError, match=message):
            services.review(plan, *arguments)
    services.review(plan, advisor, True, "Good.", plan.version)
    editing.pin(plan, "CS1")
    assert [shared.status for shared in services.shared_plans(Student.objects.all())] == ["approved"]
    editing.place(plan, "CS1", SPRING26)
    assert plan.status == "edited"


def test_planned_seats_count_main_plans(students, django_assert_num_queries):
    for student_id in ("new", "failed", "guest"):
        editing.create(students[student_id], copy_of=plan_with(students[student_id], FALL25, ["MAT1"]))
    with django_assert_num_queries(1):
        assert services.planned_seats(Student.objects.filter(programme="Science"), FALL25) == {"MAT1": 2}


@pytest.mark.parametrize("course_id", ["ART", "MUS"])
def test_an_unwanted_course_is_left_out_where_another_will_do(advised, course_id):
    for unwanted in (course_id, "CS2"):
        choices.dismiss(advised["busy"], unwanted)
    courses = proposals.propose(editing.create(advised["busy"])).courses
    assert courses.keys() & {course_id, "CS2"} == {"CS2"}


def test_a_review_outlives_its_plan(students):
    plan = plan_with(students["new"], FALL25, ["MAT1"])
    services.send(plan)
    services.review(plan, appoint(programme="Science"), False, "Add Programming.", plan.version)
    editing.delete(plan, plan.version)
    kept = students["new"].plan_reviews.get()
    assert (kept.plan, kept.plan_name, kept.comment) == (None, "My plan", "Add Programming.")


def test_a_plan_moves_to_a_student_who_has_one_of_that_name(students):
    moved, left, _ = editing.create(students["new"]), editing.create(students["new"]), editing.create(students["busy"])
    moved.move_to("busy")
    assert list(students["busy"].plans.values_list("name", "is_main")) == [("My plan", True), ("My plan (2)", False)]
    assert students["new"].plans.get(is_main=True) == left
