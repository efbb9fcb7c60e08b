"""Which of a student's candidates can be taken together. Courses are positions in the catalogue."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from recommendations.engine.corequisites import with_corequisites, with_partners
from recommendations.engine.eligibility import Eligibility
from recommendations.engine.schedule import TOLERANCE
from recommendations.engine.timetable.weeks import WeekPlanner

# The files list this many courses per student, the set among them.
LISTED = 20


class Combiner:
    """No course joins a set without its corequisites, beside one that excludes it, or if the `week` has no room."""

    def __init__(
        self,
        eligibility: Eligibility,
        student: int,
        worth: Mapping[int, float],
        week: WeekPlanner | None,
        wanted: Sequence[int] = (),
    ) -> None:
        self.eligibility, self.student, self.worth, self.week = eligibility, student, worth, week
        self.credits = eligibility.catalogue.credits.item
        self.committed_credits: float = eligibility.history.committed_credits.item(student)
        self.wanted = with_partners(eligibility, student, worth, wanted)
        # A wanted course that does not fit stays, for the page to name its clash. It must not keep all others out.
        self._misfits: set[int] = set()
        for count, course in enumerate(self.wanted, start=1):
            if not self.fits_the_week(self.wanted[:count]):
                self._misfits.add(course)

    def load(self, courses: Iterable[int]) -> float:
        """Their credits, with those that are registered or running already."""
        return self.committed_credits + sum(map(self.credits, courses))

    def fits_the_week(self, courses: Iterable[int]) -> bool:
        if self.week is None:
            return True
        ids = self.eligibility.catalogue.course_ids
        return self.week.fits([ids[course] for course in sorted(courses) if course not in self._misfits])

    def growing(
        self,
        chosen: list[int],
        order: Iterable[int],
        limit: float,
        size: int = LISTED,
        is_wanted: Callable[[Sequence[int], int], bool] | None = None,
    ) -> Iterator[list[int]]:
        """Ever longer sets: `chosen`, with one course of `order` after another, until there are `size` courses.

        A course is skipped if it cannot join, or would take the load past `limit`.
        """
        room = limit - self.load(chosen) + TOLERANCE
        for course in order:
            if len(chosen) >= size:
                return
            if self.credits(course) > room or course in chosen or (is_wanted and not is_wanted(chosen, course)):
                continue
            longer = with_corequisites(self.eligibility, self.student, self.worth, chosen, course)
            if longer is None or len(longer) > LISTED:
                continue
            if (added := sum(map(self.credits, longer[len(chosen) :]))) <= room and self.fits_the_week(longer):
                chosen, room = longer, room - added
                yield chosen

    def grown(self, chosen: list[int], order: Iterable[int], limit: float, size: int = LISTED) -> list[int]:
        """The longest of those sets."""
        return [chosen, *self.growing(chosen, order, limit, size)][-1]
