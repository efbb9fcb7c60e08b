"""The recommended set: which of a student's ranked courses to take together."""

from collections.abc import Iterable, Mapping

from recommendations.engine.corequisites import with_corequisites
from recommendations.engine.eligibility import Eligibility

# The files list this many courses per student, the set among them.
LISTED = 20
# Students pass about this many courses that the candidates' chances do not account for.
UNFORESEEN = 1.0


def choose(
    eligibility: Eligibility,
    student: int,
    worth: Mapping[int, float],
    limit: float,
    size: int | None = None,
    forced: Iterable[int] = (),
) -> list[int]:
    """One student's set, as catalogue positions in the order chosen.

    `worth` has the eligible candidates, each with the chance that the student takes and passes it. Courses are added
    best first, each with its corequisites, skipping what would pass `limit` (of which registered credits are already
    taken) or clash with one that is chosen. The set is the prefix with the best expected F1, or the first to reach
    `size` courses if that is given. It is empty only if no candidate fits.

    `forced` courses come first, and stay even beyond the limit.
    """
    credits = eligibility.catalogue.credits
    room = limit - eligibility.history.registered_credits[student] + 1e-6
    chosen: list[int] = []
    for course in forced:
        chosen = with_corequisites(eligibility, student, worth, chosen, course) or chosen
    expected = sum(worth.values()) + UNFORESEEN

    def expected_f1(courses: list[int]) -> float:
        return 2 * sum(worth[course] for course in courses) / (len(courses) + expected) if courses else -1

    best, best_f1 = chosen, expected_f1(chosen)
    for course in sorted(worth, key=worth.__getitem__, reverse=True):
        # A course raises the expected F1 only if its chance is above half of it.
        if chosen and (len(chosen) >= size if size is not None else 2 * worth[course] <= best_f1):
            break
        longer = with_corequisites(eligibility, student, worth, chosen, course)
        if longer and len(longer) <= LISTED and sum(credits[c] for c in longer) <= room:
            chosen = longer
            if (f1 := expected_f1(chosen)) > best_f1 or size is not None:
                best, best_f1 = chosen, f1
    return best
