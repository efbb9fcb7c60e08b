"""The lottery and the report, on synthetic students whose true response to outreach is known."""

from random import Random

import numpy as np
import pandas as pd
import pytest
from django.utils import timezone

from recommendations.advising.casework.effect import intervals
from recommendations.advising.casework.effect.lottery import draw
from recommendations.advising.casework.effect.report import (
    ComparedGroup,
    Comparison,
    EffectReport,
    effect_report,
    forget_counts,
)
from recommendations.advising.casework.flags.actions import raise_flag
from recommendations.advising.casework.models import AdvisedSet, Flag, FlagEpisode, Lot, Lottery
from recommendations.advising.casework.screening.screen import screen_students
from recommendations.advising.privacy.rights import set_opt_outs
from recommendations.records.models import Record, Student, Term
from recommendations.runs.models import Settings
from tests.support.browser import assert_accessible
from tests.support.casework import CS, publish_risks
from tests.support.people import appoint, launched
from tests.support.staff import member_of


def simulated_term(seed, effect):
    """A synthetic university of three programmes. Returns the students at the margin, and the true effect of a flag.

    Half of the students are easy cases, which the risk does not see: they leave less often, and advisors mostly reach
    them. Being reached adds `effect` to the chance of coming back.
    """
    random, size = np.random.default_rng(seed), 2400
    students = pd.DataFrame({"student": range(size), "risk": random.beta(2, 8, size).clip(max=0.49)})
    students["programme"] = random.choice(3, size, p=[0.5, 0.3, 0.2])
    students["flagged"] = students.groupby("programme").risk.rank(pct=True) > 0.85
    lots = {}
    for _programme, members in students[students.risk >= 0.2].groupby("programme"):
        lots |= draw(members, set(), Random(seed))
    margin = students.loc[list(lots)].assign(flagged=list(lots.values()))
    easy = random.random(len(margin)) < 0.5
    reached = margin.flagged & (random.random(len(margin)) < np.where(easy, 0.9, 0.3))
    chance = 1 - margin.risk + np.where(easy, 0.12, -0.12) + effect * reached
    return margin.assign(reached=reached, came_back=random.random(len(margin)) < chance), 0.6 * effect


def compared(students, first):
    sides = (students.came_back[first], students.came_back[~first])
    return Comparison(*(ComparedGroup(len(side), intervals.rate(side.sum(), len(side))) for side in sides))


@pytest.mark.parametrize("effect", [0, 0.15])
def test_the_lotterys_interval_covers_the_true_effect_about_95_times_in_100(effect):
    covered, claimed, naive_claimed = [], [], []
    for seed in range(400):
        margin, truth = simulated_term(seed, effect)
        flagged = margin[margin.flagged]
        report = EffectReport(True, compared(margin, margin.flagged), compared(flagged, flagged.reached), None)
        covered.append(report.lottery.difference.low <= truth <= report.lottery.difference.high)
        claimed.append(report.verdict == "helped")
        naive_claimed.append(report.outreach.difference.low > 0)
    assert 0.925 <= np.mean(covered) <= 0.975
    assert np.mean(claimed) > 0.3 if effect else np.mean(claimed) <= 0.045
    assert np.mean(naive_claimed) > 0.4, "Reached against not reached would claim an effect either way"


def test_the_interval_is_newcombes():
    """The first example of his paper of 1998."""
    found = intervals.difference(intervals.rate(56, 70), intervals.rate(48, 80))
    assert found == pytest.approx((0.2, 0.0524, 0.3339), abs=1e-4)


RISKS = dict(zip(CS, [0.7, 0.45, 0.44, 0.43, 0.42, 0.41, 0.40, 0.39, 0.38, 0.05, 0.04, 0.03], strict=True))


def flagged():
    return set(Flag.objects.live().filter(kind="risk").values_list("student", flat=True))


def test_no_lot_is_drawn_unless_the_institution_chooses(university):
    publish_risks(RISKS, flagged_from=0.42)
    assert (flagged(), Lot.objects.count()) == (set(CS[:5]), 0)


def test_lots_keep_the_number_of_flags_spare_the_urgent_and_are_drawn_once(university):
    Lottery.objects.create(enabled=True)
    publish_risks(RISKS, flagged_from=0.42)
    lots = dict(Lot.objects.values_list("student", "flagged"))
    winners = {pk for pk in lots if lots[pk]}
    assert (set(lots), len(winners), flagged()) == ({"S04", "S05", "S06", "S07"}, 2, {"S01", "S02", "S03", *winners})
    publish_risks(RISKS, flagged_from=0.42)
    assert (dict(Lot.objects.values_list("student", "flagged")), len(flagged())) == (lots, 5)
    loser = min(lots.keys() - winners)
    publish_risks(RISKS | {loser: 0.6}, flagged_from=0.42)
    assert loser in flagged()
    set_opt_outs(Student.objects.get(pk=loser), no_risk=True, no_training=False)
    assert not Lot.objects.filter(student=loser).exists()


def test_a_lot_does_not_stop_a_flag_raised_by_hand(ada):
    Lottery.objects.create(enabled=True)
    Lot.objects.create(student_id="S02", term="2026.2", flagged=False)
    publish_risks(RISKS, flagged_from=0.42)
    raise_flag(ada, "S02", "Call")
    screen_students()
    assert Flag.objects.live().get(student="S02").kind == "manual"


def many_students(count):
    """Their outcomes are written by hand, and not by a screening that would count them."""
    forget_counts()
    return Student.objects.bulk_create(Student(pk=f"M{number}") for number in range(count))


def reach_the_easy_cases(students):
    """Outreach does nothing, but advisors reach just those who will stay, which the risk does not see."""
    now = timezone.now()
    flags = Flag.objects.bulk_create(Flag(student=student, kind="manual", reason={}) for student in students)
    FlagEpisode.objects.bulk_create(
        FlagEpisode(
            flag=flag,
            term="2025.2",
            risk=0.4,
            raised_at=now,
            contacted_at=now if n % 2 else None,
            came_back=n % 2 or n % 10 == 0,
        )
        for n, flag in enumerate(flags)
    )


def test_no_effect_is_claimed_where_advisors_chose_the_easy_cases(client):
    reach_the_easy_cases(many_students(200))
    report = client.get("/api/v1/did-it-help/").json()
    reached, others = report["outreach"]["first"], report["outreach"]["second"]
    assert (reached["came_back"]["value"], others["came_back"]["value"]) == (1, 0.2)
    assert (reached["predicted"], report["verdict"]) == (pytest.approx(0.6), "too_few")
    page = client.get("/advising/did-it-help/").text
    assert ("This is not proof." in page, "Flagging helped" in page) == (True, False)
    Student.objects.filter(pk__in=[f"M{n}" for n in range(150)]).update(no_training=True)
    screen_students(["M0"])
    assert effect_report().outreach is None


@pytest.mark.parametrize(("winners_back", "verdict"), [(90, "helped"), (65, "unclear"), (30, "harmed")])
def test_the_verdict_follows_the_lotterys_interval(db, winners_back, verdict):
    Lot.objects.bulk_create(
        Lot(student=student, term="2025.2", flagged=n < 100, came_back=n % 100 < (winners_back if n < 100 else 60))
        for n, student in enumerate(many_students(200))
    )
    assert effect_report().verdict == verdict


def test_turning_risk_off_discards_the_kept_report(db, committed):
    reach_the_easy_cases(many_students(200))
    assert effect_report().outreach
    with committed():
        Settings.objects.update_or_create({"risk": False}, pk=1)
    assert effect_report().outreach is None


def test_the_first_reader_after_a_screening_finds_the_report_counted(university, django_assert_num_queries):
    screen_students()
    with django_assert_num_queries(2):
        effect_report()


def test_only_programme_advisors_and_the_advising_lead_read_the_report(university):
    personal = launched(advisor=appoint(student_id="S01"))
    assert {personal.get(path).status_code for path in ("/advising/did-it-help/", "/api/v1/did-it-help/")} == {404}
    assert "Too few to tell" in member_of("advising lead").get("/admin/casework/lottery/", follow=True).text
    assert member_of("registrar").get("/admin/casework/lottery/").status_code == 403


def test_sets_are_kept_until_enrolment_and_judged_a_term_later(university):
    def advise(course_ids):
        run = publish_risks({"S01": 0.2})
        for pk in ("S01", "S02", "S03"):
            run.advice.create(student_id=pk, semester=4, course_set=course_ids)
        screen_students()

    def record(pk, term, course, status):
        Record.objects.update_or_create({"status": status}, student_id=pk, term_id=term, course_id=course)

    advise(["C4A", "C4B"])
    record("S02", "2026.2", "FREE", "registered")
    advise(["C4A", "C4B", "FREE"])
    Term.objects.create(name="2027.1")
    for course, status in (("C4A", "passed"), ("C4B", "failed")):
        record("S01", "2026.2", course, status)
    for pk in CS[3:]:
        record(pk, "2026.2", "C4A", "passed")
    record("S02", "2026.2", "FREE", "failed")
    for pk in [CS[0], *CS[3:]]:
        record(pk, "2027.1", "C4B", "passed")
        record(pk, "2027.1", "FREE", "passed")
    screen_students()
    columns = ("course_ids", "risk", "followed", "share_passed", "came_back")
    assert list(AdvisedSet.objects.order_by("student").values_list(*columns)) == [
        (["C4A", "C4B", "FREE"], 0.2, True, 0.5, True),
        (["C4A", "C4B"], None, False, 0, False),
        (["C4A", "C4B", "FREE"], None, None, None, False),
    ]


def test_the_report_is_accessible(transactional_db, ada, page_as):
    reach_the_easy_cases(students := many_students(200))
    for n, student in enumerate(students):
        student.lots.create(term="2025.2", flagged=n % 2, came_back=n % 6 > 0)
        student.advised_sets.create(
            term="2025.2", course_ids=[], risk=0.2, followed=n % 2, share_passed=n % 5 / 4, came_back=n % 7 > 0
        )
    page = page_as(advisor=ada.advisor)
    page.goto("/advising/programme/")
    page.get_by_role("link", name="Did it help?").click()
    page.get_by_text("Flagging helped.").wait_for()
    assert_accessible(page, "advising-effect")
