"""The recommended set: which of a student's ranked courses to take together."""

from collections.abc import Collection, Iterable, Mapping

import numpy as np

from recommendations.engine.eligibility import Eligibility
from recommendations.engine.expressions import AllOf, Credits, Needs, Rule

# The files list this many courses per student, the set among them.
LISTED = 20
# Students pass about this many courses that the candidates' chances do not account for.
UNFORESEEN = 1.0


def choose_set(
    eligibility: Eligibility,
    worth: Mapping[str, float],
    limit: float,
    *,
    student: int = 0,
    forced: Collection[str] = (),
    size: int | None = None,
) -> list[str]:
    """The course ids of one student's set, in the order chosen.

    `worth` has the candidates, each with the chance that the student takes and passes it: the `worth` column of
    `Advice.courses`, or whatever steering has made of it. Leave out dismissed courses; ineligible ones are skipped.
    Courses are added best first, each with its corequisites, skipping what would pass `limit` (of which registered
    credits are already taken) or repeat an equivalent. The set is the prefix with the best expected F1, or the first
    to reach `size` courses if that is given. It is empty only if no candidate fits.

    `forced` courses come first and stay even beyond the limit, provided that they are eligible.
    """
    catalogue, eligible = eligibility.catalogue, eligibility.eligible[student]
    known = {catalogue.index[course_id]: value for course_id, value in worth.items() if course_id in catalogue.index}
    pinned = [catalogue.index[course_id] for course_id in forced if course_id in catalogue.index]
    if pinned:
        # A forced course brings its corequisites, whether or not they are candidates.
        marks = np.zeros_like(eligibility.eligible)
        marks[student, pinned] = True
        known = dict.fromkeys(np.flatnonzero(eligibility.with_partners(marks)[student]).tolist(), 0.0) | known
    candidates = {course: value for course, value in known.items() if eligible[course]}
    chosen = choose(eligibility, student, candidates, limit, size, pinned)
    return [catalogue.course_ids[course] for course in chosen]


def choose(
    eligibility: Eligibility,
    student: int,
    worth: Mapping[int, float],
    limit: float,
    size: int | None = None,
    forced: Iterable[int] = (),
) -> list[int]:
    """`choose_set` over catalogue positions, for candidates that are known to be eligible."""
    credits = eligibility.catalogue.credits
    room = limit - eligibility.history.registered_credits[student] + 1e-6
    chosen: list[int] = []
    for course in forced:
        chosen = _joined(eligibility, student, worth, chosen, course) or chosen
    expected = sum(worth.values()) + UNFORESEEN

    def expected_f1(courses: list[int]) -> float:
        return 2 * sum(worth[course] for course in courses) / (len(courses) + expected) if courses else -1

    best, best_f1 = chosen, expected_f1(chosen)
    for course in sorted(worth, key=worth.__getitem__, reverse=True):
        # A course raises the expected F1 only if its chance is above half of it.
        if chosen and (len(chosen) >= size if size is not None else 2 * worth[course] <= best_f1):
            break
        longer = _joined(eligibility, student, worth, chosen, course)
        if longer and len(longer) <= LISTED and sum(credits[c] for c in longer) <= room:
            chosen = longer
            if (f1 := expected_f1(chosen)) > best_f1 or size is not None:
                best, best_f1 = chosen, f1
    return best


def _joined(
    eligibility: Eligibility, student: int, worth: Mapping[int, float], chosen: list[int], course: int
) -> list[int] | None:
    """`chosen` with `course` and the corequisites that it needs, or None where they cannot join."""
    catalogue = eligibility.catalogue
    if course in chosen:
        return chosen
    if course not in worth or not catalogue.equivalent_to.get(course, set()).isdisjoint(chosen):
        return None
    if catalogue.corequisites[course] is None:
        return [*chosen, course]

    def meeting(rule: Rule | None, courses: list[int] | None, seen: frozenset[int]) -> list[int] | None:
        if rule is None or courses is None:
            return courses
        if isinstance(rule, Credits):
            return None
        if isinstance(rule, AllOf):
            for part in rule.parts:
                courses = meeting(part, courses, seen)
            return courses
        if isinstance(rule, Needs):
            partner = catalogue.index.get(rule.course_id)
            if partner is None or partner in seen:
                return None
            ways = [_joined(eligibility, student, worth, courses, partner)]
            if stand_in := catalogue.equivalents[partner]:
                ways.append(meeting(stand_in, courses, seen | {partner}))
        else:
            ways = [meeting(part, courses, seen) for part in rule.parts]
        return min(filter(None, ways), key=lambda way: (len(way), -sum(worth[c] for c in way)), default=None)

    return meeting(eligibility.together(course, student), [*chosen, course], frozenset())
