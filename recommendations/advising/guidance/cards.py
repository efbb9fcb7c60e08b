"""From a student's situation to the plain values that are shown."""

from collections import defaultdict
from dataclasses import replace
from math import isnan, nan
from typing import Any

import numpy as np
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from recommendations.advising.guidance import wording
from recommendations.advising.guidance.models import AdvisorChoice
from recommendations.advising.guidance.shapes import (
    Card,
    Controls,
    Guidance,
    PeerCourse,
    PeerGroup,
    Semester,
    SetAside,
    StaffWord,
    State,
    Statement,
    Waiting,
    Workload,
)
from recommendations.advising.guidance.situation import Situation
from recommendations.advising.phrases import rule_text
from recommendations.engine.facts import own_facts
from recommendations.engine.reasons import Reason, conditions_of, is_notable, reasons_of, sentence
from recommendations.engine.steering.context import leads_to, past_loads
from recommendations.engine.steering.preferences import COMPONENTS, Load, Preferences
from recommendations.engine.vocabulary import MIN_GROUP

PEER_COURSES = 8


def guidance(situation: Situation, grades: bool, retakes_only: bool = False) -> Guidance:
    """With `retakes_only`, there are cards just for the courses that the student has attempted."""
    if not situation.is_ready or not situation.stored:
        return Guidance(situation.state, situation.term, staff=staff_words(situation))
    selection, eligibility = situation.selection, situation.eligibility
    grades = grades and situation.grades_allowed
    wanted = [c for c in selection.worth if not retakes_only or eligibility.attempts[0, situation.catalogue.index[c]]]
    shown = cards(situation, wanted, grades) if wanted else {}
    return Guidance(
        State.READY,
        situation.term,
        situation.stored.student["semester"],
        situation.stored.run.finished_at,
        chosen=[shown[course_id] for course_id in selection.chosen if course_id in shown],
        others=[card for course_id, card in shown.items() if course_id not in selection.chosen],
        registered=[situation.name(course_id) for course_id in _registered(situation)],
        waiting=[
            Waiting(situation.name(course_id), course_id in situation.pins, kept_out(situation, course_id))
            for course_id in situation.wishes.wanted
            if course_id not in selection.chosen and not _settled(situation, course_id)
        ],
        set_aside=[
            SetAside(
                situation.name(course_id), wording.refusal(choice.kind, situation.catalogue.title(choice.course_id))
            )
            for course_id, choice in situation.declined.items()
            if not eligibility.done[0, situation.catalogue.index[course_id]]
        ],
        staff=staff_words(situation),
        workload=_workload(situation),
        peers=peer_group(situation),
        controls=_controls(situation),
        notices=_notices(situation),
        grades_allowed=situation.grades_allowed,
        grades_shown=grades,
    )


def cards(situation: Situation, course_ids: list[str], grades: bool) -> dict[str, Card]:
    """Counts of other students are the run's. All that concerns the student's own record is today's."""
    catalogue, selection = situation.catalogue, situation.selection
    courses = np.array([catalogue.index[course_id] for course_id in course_ids], int)
    facts = own_facts(situation.eligibility, selection.requirements, np.zeros_like(courses), courses)
    # The run's counts are about the semester that it had in mind.
    today = {name: column.tolist() for name, column in facts.items() if name != "semester"}
    unlocks, words, made = leads_to(situation.eligibility, course_ids), staff_words(situation), {}

    def said(reasons: list[Reason]) -> list[Statement]:
        return [Statement(reason.code, sentence(reason, _, ngettext, catalogue.title)) for reason in reasons]

    for place, course_id in enumerate(course_ids):
        stored = situation.rows.get(course_id, {})
        row = defaultdict[str, Any](int, stored | {name: column[place] for name, column in today.items()})
        row["requirement"] = situation.progress.requirement_for(course_id)
        staff = [word for word in words if word.course.course_id == course_id]
        expected = (stored.get("pass_probability", nan), stored.get("expected_grade", nan))
        conditions = said(conditions_of(row))
        if (
            course_id in selection.chosen
            and situation.has_requirements
            and not (row["requirement"] or situation.all_done)
        ):
            conditions.append(wording.surplus())
        made[course_id] = Card(
            situation.name(course_id),
            said(reasons_of(row)),
            conditions,
            row["requirement"],
            row["required"],
            [situation.name(follower) for follower in unlocks[course_id]],
            row["attempts"],
            row["last_attempt"],
            pinned=course_id in situation.pins,
            newly_open=course_id in selection.opened,
            recommended=any(word.kind == AdvisorChoice.Kind.RECOMMENDED for word in staff),
            staff=staff,
            outlook=wording.outlook(*expected, catalogue.institution.scale) if grades else None,
        )
    return made


def staff_words(situation: Situation) -> list[StaffWord]:
    name, title = situation.name, situation.catalogue.title
    words = [
        StaffWord(name(d.course_id), d.kind, wording.staff_text(d.kind), d.reason, d.given_by, d.given_at)
        for d in situation.advisor_choices.values()
    ]
    for w in situation.waivers:
        text = wording.staff_text(w.kind, title(w.replaces_id or ""))
        words.append(StaffWord(name(w.course_id), w.kind, text, w.reason, w.granted_by, w.granted_at, w.pk))
    return sorted(words, key=lambda word: word.at, reverse=True)


def kept_out(situation: Situation, course_id: str) -> list[Statement]:
    """Why a course that is wanted in the set is not in it."""
    catalogue = situation.catalogue
    verdict, course = situation.eligibility.verdict(course_id), catalogue.index[course_id]
    if not verdict.eligible:
        return wording.obstacles(verdict, catalogue.title, situation.term)
    if (direction := situation.advisor_choices.get(course_id)) and direction.kind == AdvisorChoice.Kind.EXCLUDED:
        return [Statement("excluded", wording.staff_text(direction.kind))]
    selection = situation.selection
    if twins := [c for c in selection.chosen if catalogue.index[c] in catalogue.equivalent_to.get(course, ())]:
        text = _("It is equivalent to %(course)s, which is in your set.") % {"course": catalogue.title(twins[0])}
        return [Statement("twin", text)]
    if verdict.together:
        text = _("It needs %(together)s in the same term, and they cannot join your set together.")
        return [Statement("together", text % {"together": rule_text(verdict.together, catalogue.title)})]
    return [Statement("limit", wording.beyond_limit(selection.limit))]


def peer_group(situation: Situation) -> PeerGroup | None:
    """Of the courses in the advice, those that similar students most often went on to."""
    rows = [
        row
        for course_id, row in situation.rows.items()
        if course_id in situation.selection.worth and row["peers_passed"] >= 2
    ]
    rows = [row for row in rows if row["peers_took"] >= MIN_GROUP or is_notable(row["peers_passed"], row["peers"])]
    if not rows:
        return None
    courses = [
        PeerCourse(
            situation.name(row["course_id"]),
            row["peers_passed"],
            row["peers_took"] if row["peers_took"] >= MIN_GROUP else None,
        )
        for row in rows
    ]
    courses.sort(key=lambda course: -(course.took or course.passed))
    size, kind, semester = (rows[0][name] for name in ("peers", "peers_kind", "semester"))
    return PeerGroup(size, wording.peer_description(kind, size, semester), courses[:PEER_COURSES])


def _registered(situation: Situation) -> list[str]:
    history = situation.eligibility.history
    courses = history.registered.course[history.registered.term == history.now]
    return [situation.catalogue.course_ids[course] for course in courses.tolist()]


def _settled(situation: Situation, course_id: str) -> bool:
    """The wish has come true."""
    eligibility, at = situation.eligibility, (0, situation.catalogue.index[course_id])
    return bool(eligibility.done[at] or eligibility.taking[at] or eligibility.registered[at])


def _workload(situation: Situation) -> Workload:
    selection, catalogue = situation.selection, situation.catalogue
    load, past = selection.load_of(selection.chosen), [Semester(*load) for load in past_loads(situation.history)]
    in_credits = bool(catalogue.credits_known.any())
    unstated = any(situation.name(c).credits is None for c in (*selection.chosen, *_registered(situation)))
    return Workload(
        load,
        selection.load_of([]),
        selection.limit,
        selection.limit_stated,
        in_credits,
        in_credits and unstated,
        wording.load_comparison(load, past, in_credits),
        past,
    )


def _controls(situation: Situation) -> Controls:
    preferences, rows = situation.preferences, situation.rows.values()
    values = preferences.weights or [100 * weight for weight in situation.options.weights]
    weights = {
        name: round(value)
        for name, value in zip(COMPONENTS, values, strict=True)
        if any(row[name] and not isnan(row[name]) for row in rows) and (name != "grade" or situation.grades_allowed)
    }
    departments = {situation.name(course_id).department for course_id in situation.selection.worth}
    choices = sorted(departments.union(preferences.departments) - {""})
    usual = situation.supposing(preferences=replace(preferences, load=Load.USUAL))
    stuck = preferences.load != Load.USUAL and usual.chosen == situation.selection.chosen
    return Controls(
        weights, list(preferences.departments), preferences.load, stuck, choices, preferences != Preferences()
    )


def _notices(situation: Situation) -> list[Statement]:
    history = situation.history
    holds = {
        "newcomer": not len(history.records.term) and not history.truncated[0],
        "truncated": history.truncated[0],
        "no_curriculum": not situation.has_requirements,
        "all_done": situation.all_done,
    }
    return [wording.notice(code) for code, found in holds.items() if found]
