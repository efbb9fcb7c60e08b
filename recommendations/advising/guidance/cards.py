"""From a student's context to the plain values that are shown."""

from collections import defaultdict
from math import isnan, nan
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from recommendations.advising.degrees.progress import alerts_of
from recommendations.advising.guidance import wording
from recommendations.advising.guidance.changes import changes_in
from recommendations.advising.guidance.current_courses import current_courses
from recommendations.advising.guidance.explanations import cannot_join, ruled_out, staff_decisions
from recommendations.advising.guidance.shapes import (
    Card,
    Controls,
    Guidance,
    MainPlan,
    Offer,
    PeerCourse,
    PeerGroup,
    Semester,
    SetAside,
    State,
    Statement,
    Waiting,
    Workload,
)
from recommendations.advising.guidance.week.clashes import clash_of, kept_out_by_timetable
from recommendations.advising.guidance.week.seats import seat_warnings
from recommendations.advising.intentions.context import StudentContext
from recommendations.advising.plans.boards import board_of
from recommendations.engine.reasons import Reason, conditions_of, is_notable, reasons_of, sentence
from recommendations.engine.steering.background import leads_to, past_loads
from recommendations.engine.steering.preferences import COMPONENTS, Load, Preferences
from recommendations.engine.vocabulary import MIN_GROUP
from recommendations.records.moodle.course_pages import course_pages

PEER_COURSES = 8


def guidance(context: StudentContext, grades: bool, leaving: str = "") -> Guidance:
    records, intentions = context.records, context.intentions
    if not records.has_advice or not records.advice:
        return Guidance(records.state, records.term, staff=staff_decisions(context))
    grades, course_set = grades and records.grades_allowed, context.course_set
    shown = cards(context, list(dict.fromkeys([*course_set, *context.selection.worth])), grades, leaving)
    return Guidance(
        State.READY,
        records.term,
        records.advice.student["semester"],
        records.advice.run.finished_at,
        chosen=[shown[course_id] for course_id in course_set],
        others=[card for course_id, card in shown.items() if course_id not in course_set],
        registered=[records.name(course_id) for course_id in records.registered],
        waiting=_waiting(context),
        set_aside=[
            SetAside(records.name(course_id), wording.refusal(choice.kind, records.catalogue.title(choice.course_id)))
            for course_id, choice in intentions.declined.items()
            if not records.eligibility.done[0, records.catalogue.index[course_id]]
        ],
        staff=staff_decisions(context),
        workload=workload(context),
        peers=peer_group(context),
        controls=controls(context),
        notices=_notices(context),
        grades_allowed=records.grades_allowed,
        grades_shown=grades,
        plan=_main_plan(context),
        offer=_offer(context),
        changes=changes_in(context, shown),
        current=current_courses(context),
        has_week=bool(records.timetable),
    )


def cards(context: StudentContext, course_ids: list[str], grades: bool, leaving: str = "") -> dict[str, Card]:
    """Counts of other students are the run's. All that concerns the student's own record is today's."""
    records, intentions, catalogue = context.records, context.intentions, context.records.catalogue
    facts, unlocks = records.facts_about(course_ids), leads_to(records.eligibility, course_ids)
    decisions, urls, made = staff_decisions(context), course_pages(records.term, course_ids), {}
    selection, seats = context.selection, seat_warnings(context)
    staying = [course_id for course_id in context.course_set if course_id != leaving]

    def said(reasons: list[Reason]) -> list[Statement]:
        return [Statement(reason.code, sentence(reason, _, ngettext, catalogue.title)) for reason in reasons]

    for course_id in course_ids:
        stored = records.rows.get(course_id, {})
        row = defaultdict[str, Any](int, {**stored, **facts[course_id], **selection.set_facts(course_id)})
        # What stands in a course's way is told from today's seats and the student's own hours, below.
        row |= {"full": False, "clashes_with": "", "clashes_with_registered": False}
        row["seats_short"] = row["seats_short"] and course_id not in context.course_set
        expected = (stored.get("pass_probability", nan), stored.get("expected_grade", nan))
        conditions = said(conditions_of(row))
        if course_id in context.course_set:
            # A plan may hold a course that the rules or the timetable do not allow.
            conditions[:0] = ruled_out(context, course_id)
        if clash := clash_of(context, course_id, staying):
            conditions.append(clash)
        if records.expected.eligible[0, catalogue.index[course_id]] and not (
            selection.counts(course_id) or records.all_done
        ):
            conditions.append(wording.surplus())
        made[course_id] = Card(
            records.name(course_id),
            said(reasons_of(row)),
            conditions,
            row["requirement"],
            row["required"],
            [records.name(follower) for follower in unlocks[course_id]],
            row["attempts"],
            row["last_attempt"],
            pinned=course_id in intentions.pins and course_id in context.course_set,
            newly_open=course_id in context.selection.opened,
            recommended=course_id in intentions.recommended,
            staff=[decision for decision in decisions if decision.course.course_id == course_id],
            estimate=wording.grade_estimate(*expected, catalogue.institution.scale) if grades else None,
            url=urls.get(course_id, ""),
            if_retake=course_id in records.retakes,
            seats=seats.get(course_id),
        )
    return made


def peer_group(context: StudentContext) -> PeerGroup | None:
    """Of the courses in the advice, those that similar students most often went on to."""
    rows = [
        row
        for course_id, row in context.records.rows.items()
        if course_id in context.selection.worth and row["peers_passed"] >= 2
    ]
    rows = [row for row in rows if row["peers_took"] >= MIN_GROUP or is_notable(row["peers_passed"], row["peers"])]
    if not rows:
        return None
    courses = [
        PeerCourse(
            context.records.name(row["course_id"]),
            row["peers_passed"],
            row["peers_took"] if row["peers_took"] >= MIN_GROUP else None,
        )
        for row in rows
    ]
    courses.sort(key=lambda course: -(course.took or course.passed))
    size, kind, semester = (rows[0][name] for name in ("peers", "peers_kind", "semester"))
    return PeerGroup(size, wording.peer_description(kind, size, semester), courses[:PEER_COURSES])


def workload(context: StudentContext) -> Workload:
    records, selection = context.records, context.selection
    load, past = context.load_of(context.course_set), [Semester(*load) for load in past_loads(records.history)]
    in_credits = records.in_credits
    unstated = any(records.name(c).credits is None for c in (*context.course_set, *records.registered))
    return Workload(
        load,
        context.load_of([]),
        selection.limit,
        selection.limit_stated,
        in_credits,
        in_credits and unstated,
        wording.load_comparison(load, past, in_credits),
        past,
    )


def controls(context: StudentContext) -> Controls:
    records, preferences, rows = context.records, context.preferences, context.records.rows.values()
    values = preferences.weights or [100 * weight for weight in records.run_options.weights]
    weights = {
        name: round(value)
        for name, value in zip(COMPONENTS, values, strict=True)
        if any(row[name] and not isnan(row[name]) for row in rows) and (name != "grade" or records.grades_allowed)
    }
    departments = {records.name(course_id).department for course_id in context.selection.worth}
    choices = sorted(departments.union(preferences.departments) - {""})
    unmet = preferences.load != Load.USUAL and context.with_load(Load.USUAL).suggestion == context.suggestion
    return Controls(
        weights, list(preferences.departments), preferences.load, unmet, choices, preferences != Preferences()
    )


def _waiting(context: StudentContext) -> list[Waiting]:
    records, intentions = context.records, context.intentions
    why = {course_id: [clash] for course_id, clash in kept_out_by_timetable(context).items()}
    for course_id in context.selection.wishes.wanted:
        if course_id not in (*context.course_set, *context.suggestion) and records.is_ahead(course_id):
            why[course_id] = cannot_join(context, course_id, context.suggestion)
    return [Waiting(records.name(c), c in intentions.pins, c in intentions.recommended, why[c]) for c in why]


def _main_plan(context: StudentContext) -> MainPlan | None:
    if (plan := context.intentions.main_plan) is None:
        return None
    board = board_of(plan, context)
    return MainPlan(plan.pk, board.graduation, context.takes_term_off, [problem.text for problem in board.problems])


def _offer(context: StudentContext) -> Offer | None:
    suggestion, course_set, name = context.suggestion, context.course_set, context.records.name
    if context.follows_suggestion or not suggestion:
        return None
    return Offer(
        suggestion,
        context.load_of(suggestion),
        [name(course_id) for course_id in suggestion if course_id not in course_set],
        [name(course_id) for course_id in course_set if course_id not in suggestion],
    )


def _notices(context: StudentContext) -> list[Statement]:
    records = context.records
    holds = {
        "newcomer": not len(records.history.records.term) and not records.truncated,
        "truncated": records.truncated,
        "no_curriculum": not records.has_requirements,
        "all_done": records.all_done,
    }
    alerts = [Statement(alert.kind, alert.text) for alert in alerts_of(records)]
    return [*alerts, *(wording.notice(code) for code, found in holds.items() if found)]
