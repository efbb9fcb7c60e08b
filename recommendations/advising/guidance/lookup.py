"""Any course of the catalogue, and where the student stands with it. Importing this loads no numerical library."""

import unicodedata
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

from django.core.paginator import Paginator

from recommendations.advising.guidance.advice import situation_of
from recommendations.advising.guidance.shapes import Detail, Place
from recommendations.records.models import Student

if TYPE_CHECKING:
    from recommendations.engine.catalogue import Catalogue

PAGE_SIZE = 20
MAX_QUERY = 200


@dataclass(frozen=True)
class Found:
    places: list[Place]
    count: int
    page: int
    pages: int


def search(student: Student, query: str = "", page: int | str = 1) -> Found:
    """The courses whose code, title or department has every word, whatever the letter case and accents.

    An exact code or title comes first, then the student's advice, then their own curriculum.
    """
    from recommendations.advising.guidance.places import place_of

    if (situation := situation_of(student)) is None:
        return Found([], 0, 1, 1)
    catalogue, words = situation.catalogue, _folded(query[:MAX_QUERY]).split()
    index, typed = _index(catalogue), " ".join(words)
    found = list(range(catalogue.size))
    for word in set(words):
        found = [course for course in found if word in index[course][2]]
    advised = situation.selection.chosen if situation.is_ready else []
    own = {course for curriculum in situation.history.curricula() for course in curriculum.semesters}
    done = situation.eligibility.done[0].tolist()
    found.sort(
        key=lambda course: (
            typed not in index[course][:2],
            typed not in index[course][1],
            catalogue.course_ids[course] not in advised,
            course not in own,
            done[course],
        )
    )
    shown = Paginator(found, PAGE_SIZE).get_page(page)
    places = [place_of(situation, catalogue.course_ids[course]) for course in shown]
    return Found(places, len(found), shown.number, shown.paginator.num_pages)


def course_for(student: Student, course_id: str, grades: bool = False) -> Detail | None:
    """Why the course is recommended or why not, and what its rules are. None if there is no such course."""
    from recommendations.advising.guidance.places import detail_of

    situation = situation_of(student)
    return detail_of(situation, course_id, grades) if situation and course_id in situation.catalogue.index else None


@lru_cache(maxsize=1)
def _index(catalogue: "Catalogue") -> list[tuple[str, str, str]]:
    """For each course its code, its title, and all that is searched."""
    departments = [_folded(name) for name in catalogue.departments]
    entries = []
    for course_id, department in zip(catalogue.course_ids, catalogue.department.tolist(), strict=True):
        code, title = _folded(course_id), _folded(catalogue.title(course_id))
        entries.append((code, title, f"{code} {title} {departments[department]}"))
    return entries


def _folded(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text.casefold())
    return " ".join("".join(letter for letter in letters if not unicodedata.combining(letter)).split())
