import dataclasses
import re
from datetime import timedelta

import pandas as pd
import pytest
from django.utils import timezone

from recommendations.advising.guidance import advisor_actions, choices
from recommendations.advising.guidance.advice import advice_for
from recommendations.advising.guidance.cards import peer_group
from recommendations.advising.intentions.context import context_of
from recommendations.records.changes import announce
from recommendations.records.models import Institution, Student
from recommendations.runs import stored_advice
from recommendations.runs.models import Rescore, Settings, StudentAdvice
from tests.support.college import college_tables, open_college, record
from tests.support.runs import publish
from tests.support.university import store

pytestmark = pytest.mark.django_db


def advice(student_id, **options):
    return advice_for(Student.objects.get(pk=student_id), **options)


def cards(shown):
    return {card.course.course_id: card for card in (*shown.chosen, *shown.others)}


@pytest.mark.parametrize("method", ["popular", "hybrid", "neighbours"])
def test_untouched_advice_is_the_runs_own(method):
    open_college(method)
    assert StudentAdvice.objects.count() == 7
    for student_id in StudentAdvice.objects.values_list("student", flat=True):
        shown, stored = advice(student_id), pd.DataFrame(stored_advice.advice_of(student_id).rows.values())
        assert shown.course_ids == stored.course_id[stored.in_set].tolist()
        assert [card.course.course_id for card in shown.others] == stored.course_id[~stored.in_set].tolist()


def test_a_card_says_why_what_for_and_on_what_condition(college):
    card = cards(advice("waiting"))["M2"]
    # The 24 graduates who passed all of their first semester, and two current students.
    assert (
        card.headline.text == "26 of 26 students with a record like yours chose this next. Of those 26, 26 passed it."
    )
    assert (card.requirement, [course.title for course in card.unlocks]) == ("core", ["Numerical Methods", "Thesis"])
    assert [condition.text for condition in card.conditions] == [
        "Only if you pass Calculus I, which you are taking now."
    ]


def test_a_new_failure_takes_effect_before_the_next_run(college):
    assert "M2" in advice("waiting").course_ids
    record("waiting", "2023.2", "M1", "failed")
    shown = advice("waiting")
    assert "M2" not in cards(shown)
    assert "M1" in shown.course_ids
    assert (cards(shown)["M1"].newly_open, cards(shown)["M1"].attempts) == (True, 1)


@pytest.mark.parametrize(
    ("term", "course_id", "status"),
    [
        ("2023.2", "P2", "transfer"),
        ("2023.2", "P2X", "passed"),
        ("2024.1", "P2", "passed"),
        ("2024.1", "P2", "in_progress"),
    ],
)
def test_what_is_passed_or_taken_since_the_run_is_not_recommended(college, term, course_id, status):
    record("steady", term, course_id, status)
    assert not {"P2", "P2X"} & cards(advice("steady")).keys()


def test_a_registration_takes_its_place_in_the_load(student):
    before = advice_for(student)
    record("steady", "2024.1", "M2", "registered")
    after = advice_for(student)
    assert after.course_ids == [course_id for course_id in before.course_ids if course_id != "M2"]
    assert (after.workload.credits, after.workload.registered_credits) == (before.workload.credits, 5)


def test_a_lowered_limit_holds_at_once(student):
    choices.pin(student, "PHY")
    Institution.objects.update(max_credits=5)
    announce("edit", None, True)
    shown = advice_for(student)
    assert shown.workload.credits == 5
    assert [item.course.course_id for item in shown.waiting] == ["PHY"]


def test_the_load_is_compared_with_the_students_own_semesters(college):
    load = advice("failed").workload
    assert [(past.term, past.taken, past.passed) for past in load.past] == [("2023.1", 10, 5), ("2023.2", 15, 5)]
    assert load.comparison.text == "That is more than you have passed in one semester so far (5 credits)."
    assert advice("waiting").workload.comparison is None


def test_grades_come_only_on_request_and_as_ranges(student):
    assert not any(card.estimate for card in cards(advice_for(student)).values())
    outlook = advice_for(student, grades=True).chosen[0].estimate
    assert re.fullmatch(r"\d+ to \d+", outlook.grade_range)
    assert not re.search(r"\d", outlook.chance)
    Settings.objects.update(show_grades=False)
    shown = advice_for(student, grades=True)
    assert not any(card.estimate for card in cards(shown).values())
    assert list(shown.controls.weights) == ["interest", "timing"]
    assert "risk" not in repr(dataclasses.asdict(shown))


def test_each_situation_is_named(college):
    notices = {name: [n.code for n in advice(name).notices] for name in ("new", "steady", "truncated", "done")}
    assert notices == {"new": ["newcomer"], "steady": [], "truncated": ["truncated"], "done": ["all_done"]}
    Student.objects.create(pk="late", programme="CS", start_term="2024.1")
    Student.objects.filter(pk="steady").update(outcome="left", outcome_term="2023.2")
    assert [advice(name).state for name in ("late", "steady", "past1")] == ["not_yet", "not_current", "graduated"]


def test_before_any_import_and_before_any_run():
    assert advice_for(Student(pk="nobody")).state == "no_run"
    store(college_tables(curriculum=False))
    assert advice("steady").state == "no_run"
    publish("2024.1", method="popular", risk=False)
    assert [notice.code for notice in advice("steady").notices] == ["no_curriculum"]


def test_an_advisors_word_takes_effect_at_once(student):
    advisor_actions.recommend_course(student, "phy", "You liked it at school.", "Ada")
    advisor_actions.exclude_course(student, "M2", "Not with your job.", "Ada")
    shown = advice_for(student)
    assert {"PHY", "LAB"} <= set(shown.course_ids)
    assert "M2" not in cards(shown)
    assert [(word.kind, word.reason) for word in shown.staff_elsewhere] == [("excluded", "Not with your job.")]
    assert cards(shown)["PHY"].staff[0].reason == "You liked it at school."
    assert advisor_actions.withdraw_choice(student, "M2")
    assert "M2" in advice_for(student).course_ids


def test_a_recommendation_waits_for_the_rules_until_a_waiver_opens_it(student):
    advisor_actions.recommend_course(student, "M3", "You are ready.", "Ada")
    (waiting,) = advice_for(student).waiting
    assert waiting.why[0].text == "You first need: Calculus II."
    waiver = advisor_actions.grant_waiver(student, "M3", "prerequisites", "Tested in person.", "Ada")
    assert "M3" in advice_for(student).course_ids
    assert advisor_actions.withdraw_waiver(Student.objects.get(pk="new"), waiver.pk) is None
    advisor_actions.withdraw_waiver(student, waiver.pk)
    assert "M3" not in cards(advice_for(student))


def test_of_a_dismissal_and_a_recommendation_the_later_holds(student):
    choices.dismiss(student, "M2")
    advisor_actions.recommend_course(student, "M2", "You need it.", "Ada")
    assert "M2" in advice_for(student).course_ids
    choices.dismiss(student, "M2")
    assert "M2" not in advice_for(student).course_ids


def test_a_substitute_takes_the_place_of_the_required_course(student):
    advisor_actions.grant_waiver(student, "X9", "substitute", "A clash.", "Ada", replaces="L2")
    shown = advice_for(student)
    assert "X9" in shown.course_ids
    assert "L2" not in cards(shown)
    assert (cards(shown)["X9"].staff[0].text, cards(shown)["X9"].requirement) == (
        "For you, it stands in for Logic.",
        "core",
    )


def test_a_waiver_has_the_student_rescored(student, django_capture_on_commit_callbacks, monkeypatch):
    monkeypatch.setattr("recommendations.jobs.running.submit", lambda job: None)
    with django_capture_on_commit_callbacks(execute=True):
        advisor_actions.grant_waiver(student, "M2", "met", "At another university.", "Ada")
    assert [job.student_id for job in Rescore.objects.all()] == ["steady"]
    assert "M3" in cards(advice_for(student))


def test_a_course_that_few_similar_students_took_is_not_among_their_most_frequent(student):
    context = context_of(student)
    for course_id, row in context.records.rows.items():
        row.update(peers=150, peers_took=40 if course_id == "M2" else 3, peers_passed=2)
    assert [item.course.course_id for item in peer_group(context).courses] == ["M2"]


def test_a_course_in_the_set_that_counts_for_nothing_says_so(college):
    choices.pin(Student.objects.get(pk="finishing"), "X9")
    surplus = {c.course.course_id for c in advice("finishing").chosen if "surplus" in [s.code for s in c.conditions]}
    assert surplus == {"X9"}


def test_an_exclusion_ends_with_its_term_and_a_recommendation_after_a_year(student):
    advisor_actions.exclude_course(student, "M2", "Not with your job.", "Ada")
    advisor_actions.recommend_course(student, "X9", "Try it.", "Ada")
    publish("2024.1")
    assert {"M2", "X9"} & set(advice_for(student).course_ids) == {"X9"}
    publish("2024.2")
    assert {"M2", "X9"} <= set(advice_for(student).course_ids)
    student.advisor_choices.update(given_at=timezone.now() - timedelta(days=366))
    assert advice_for(student).staff == []
