import pytest

from recommendations.advising.guidance import advisor_actions, choices, lookup, questions, what_if
from recommendations.advising.guidance.advice import advice_for
from recommendations.advising.guidance.models import Choice, Steering
from recommendations.advising.people.access import advisors_of
from recommendations.advising.plans import editing, proposals
from recommendations.engine.errors import InputError
from recommendations.records.models import CurriculumEntry, Student
from recommendations.runs.models import Settings
from tests.support.college import LONG_DEPARTMENT, ODD_ID, open_college
from tests.support.people import appoint
from tests.support.runs import publish

USUAL = {"M2", "P2", "L2"}


def chosen(student):
    return set(advice_for(student).course_ids)


def test_pin_swap_and_dismiss_can_each_be_undone(student):
    assert chosen(student) == USUAL
    choices.pin(student, ODD_ID)
    assert chosen(student) == USUAL | {ODD_ID}
    choices.undo(student, ODD_ID)
    choices.swap(student, "L2", ODD_ID)
    assert chosen(student) == {"M2", "P2", ODD_ID}
    choices.swap(student, ODD_ID, "X9")
    assert chosen(student) == {"M2", "P2", "X9"}
    choices.undo(student, "L2")
    choices.dismiss(student, "M2")
    assert "M2" not in chosen(student)
    choices.undo(student, "M2")
    assert chosen(student) == USUAL


def test_a_dismissal_outlasts_runs_and_terms_and_the_rest_a_term(student):
    choices.dismiss(student, "M2")
    choices.dismiss(student, "P2", this_term_only=True)
    choices.pin(student, "X9")
    publish("2024.1")
    assert chosen(student) & {"M2", "P2", "X9"} == {"X9"}
    publish("2024.2")
    assert chosen(student) & {"M2", "P2", "X9"} == {"P2"}


@pytest.mark.parametrize(
    ("course_id", "why"),
    [
        ("M1", "have passed it"),
        ("M3", "first need"),
        ("AUT", "not offered"),
        ("BIG", "limit of 25"),
        ("?", "no course"),
    ],
)
def test_a_pin_against_the_rules_is_refused_and_leaves_nothing(student, course_id, why):
    with pytest.raises(InputError, match=why):
        choices.pin(student, course_id)
    assert not Choice.objects.exists()


def test_a_pin_cannot_overrule_the_advisor_or_leave_a_corequisite_behind(student):
    advisor_actions.exclude_course(student, "LAB", "It is full.", "Ada")
    with pytest.raises(InputError, match="Your advisor has taken it out"):
        choices.pin(student, "LAB")
    with pytest.raises(InputError, match="needs Physics Lab"):
        choices.pin(student, "PHY")


def test_a_pin_names_what_it_displaces(student):
    assert [course.course_id for course in choices.pin(student, "P2X")[1]] == ["P2"]


def test_only_a_limit_that_nobody_stated_can_be_passed(db):
    open_college(max_credits=None)
    student = Student.objects.get(pk="steady")
    choices.pin(student, "BIG")
    assert advice_for(student).workload.over_limit


def test_steering_reranks_and_resets(student):
    choices.steer(student, load="lighter")
    assert chosen(student) < USUAL
    choices.steer(student, load="fuller")
    assert chosen(student) > USUAL
    choices.steer(student, {"interest": 0, "timing": 0, "grade": 100})
    assert advice_for(student).course_ids[0] == ODD_ID
    choices.steer(student, departments=[LONG_DEPARTMENT])
    order = [card.course.course_id for card in (*advice_for(student).chosen, *advice_for(student).others)]
    assert order.index(ODD_ID) <= 3
    choices.steer(student, {"interest": 40, "timing": 45, "grade": 15})
    assert (chosen(student), advice_for(student).controls.changed) == (USUAL, False)


def test_bad_steering_is_refused(student):
    nothing = dict.fromkeys(("interest", "timing", "grade"), 0)
    weights = ({"grade": float("nan")}, {"grade": -1}, {"luck": 5}, nothing)
    for options in [*({"weights": w} for w in weights), {"load": "all"}, {"departments": ["Magic"]}]:
        with pytest.raises(InputError):
            choices.steer(student, **options)
    assert not Steering.objects.exists()


def test_only_the_set_that_was_seen_goes_into_the_plan(student):
    with pytest.raises(InputError, match="has changed"):
        choices.accept(student, ["M2"])
    planned = choices.accept(student, USUAL).content()["courses"]
    assert {course_id for course_id, term in planned.items() if term == "2024.1"} == USUAL


def test_loads_are_compared_by_credits_and_graduation(college):
    student = Student.objects.get(pk="finishing")
    scenarios = {scenario.name: scenario for scenario in what_if.compare_loads(student, grades=True)}
    lighter, usual = scenarios["lighter"], scenarios["usual"]
    assert (lighter.graduation.term, usual.graduation.term) == ("2024.2", "2024.1")
    assert lighter.expected[1] < usual.expected[1] <= usual.credits == 15
    assert not any(scenario.expected for scenario in what_if.compare_loads(student))


def test_a_later_retake_delays_graduation_and_a_last_attempt_is_named(college):
    now, later = what_if.compare_retake(Student.objects.get(pk="failed"), "M1")
    assert (now.graduation.term, later.graduation.term) == ("2025.2", "2026.1")
    assert ([course.title for course in now.last_attempts], later.last_attempts) == (["Calculus I"], [])


def test_any_course_can_be_found_with_why_not_and_the_way_to_it(student):
    assert [place.course.course_id for place in lookup.search(student, " historia  introducao").places] == [ODD_ID]
    places = {place.course.course_id: place for place in lookup.search(student).places}
    statuses = {course_id: places[course_id].status for course_id in ("M1", "M2", "M3", "AUT", "P2X")}
    assert statuses == {"M1": "done", "M2": "chosen", "M3": "blocked", "AUT": "blocked", "P2X": "open"}
    assert all(place.why or place.status == "chosen" for place in places.values())
    steps = lookup.course_for(student, "T3").route.steps
    assert [(term, {c.course_id for c in courses}) for term, courses in steps] == [
        ("2024.1", {"M2", "P2"}),
        ("2024.2", {"T3"}),
    ]
    assert lookup.course_for(student, "AUT").route.steps[0][0] == "2024.2"


def test_questions_are_limited_and_answered_once(student):
    first = questions.ask(student, "Why?\r\n", "M2")
    assert questions.ask(student, "Why?", "M2") == first
    for text in (" ", "x" * 2001):
        with pytest.raises(InputError):
            questions.ask(student, text)
    for n in range(4):
        questions.ask(student, f"And {n}?")
    with pytest.raises(InputError, match="5 questions a day"):
        questions.ask(student, "One more?")
    questions.answer(student, first.pk, "Because.", "Ada")
    with pytest.raises(InputError, match="Ada has already answered"):
        questions.answer(student, first.pk, "No idea.", "Bob")
    assert [question.text for question in questions.unanswered(Student.objects.all())] == [
        f"And {n}?" for n in range(4)
    ]
    assert not questions.unanswered(Student.objects.exclude(pk="steady"))


def test_a_students_own_advisor_comes_first(student):
    appoint("Ada", programme="CS"), appoint("Zoe", student_id="steady"), appoint("Bob", programme="Law")
    appoint("Eve", student_id="new")
    assert [advisor.name for advisor in advisors_of(student)] == ["Zoe", "Ada"]


def test_an_advisors_bad_input_is_named(student):
    for arguments, why in [
        (("M2", "nonsense", "Why"), "what kind"),
        (("M2", "met", " "), "Give a reason"),
        (("M2", "substitute", "Why"), "stands in for"),
    ]:
        with pytest.raises(InputError, match=why):
            advisor_actions.grant_waiver(student, *arguments, "Ada")
    assert not student.waivers.exists()


def test_a_swap_for_an_advisors_addition_leaves_the_rest_alone(student):
    advisor_actions.recommend_course(student, "X9", "Try it.", "Ada")
    choices.swap(student, "X9", ODD_ID)
    assert chosen(student) == USUAL | {ODD_ID}


def test_no_order_by_expected_grade_where_grades_are_off(student):
    choices.steer(student, {"interest": 0, "timing": 0, "grade": 100})
    Settings.objects.update(show_grades=False)
    assert chosen(student) == USUAL


def test_a_plan_avoids_a_dismissed_elective(student):
    plan = editing.create(student)
    electives = set(CurriculumEntry.objects.exclude(group="core").values_list("course", flat=True))
    course_id = min(electives & proposals.propose(plan).courses.keys())
    choices.dismiss(student, course_id)
    assert course_id not in proposals.propose(plan).courses
