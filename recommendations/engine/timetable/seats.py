"""The seats of a term, less those that are registered."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from recommendations.engine.timetable.section_codes import named_in
from recommendations.engine.timetable.sections import Section, SectionKey, Timetable


@dataclass(frozen=True)
class Registrations:
    """How many students are registered for a term, by course and by section."""

    by_course: Counter[str] = field(default_factory=Counter)
    by_section: Counter[SectionKey] = field(default_factory=Counter)

    @classmethod
    def of(cls, timetable: Timetable, rows: Iterable[tuple[str, str, int]]) -> "Registrations":
        """Each row has a course, the `sections` cell of a record, and the number of such records."""
        registrations = cls()
        for course_id, sections, count in rows:
            registrations.by_course[course_id] += count
            for section in named_in(timetable, course_id, sections).sections:
                registrations.by_section[section.key] += count
        return registrations

    def left_in_section(self, section: Section) -> float:
        return max(section.seats - self.by_section[section.key], 0)

    def full_sections(self, timetable: Timetable) -> set[SectionKey]:
        """Those that registrations have filled."""
        sections = (timetable.section(*key) for key in self.by_section)
        return {section.key for section in sections if section and self.left_in_section(section) < 1}

    def left_in_course(self, timetable: Timetable, course_id: str) -> float:
        """The scarcest kind of section decides. Registrations that name no section take a seat too."""
        kinds = timetable.kinds(course_id).values()
        in_sections = min((sum(map(self.left_in_section, sections)) for sections in kinds), default=math.inf)
        return max(min(in_sections, seats_in_course(timetable, course_id) - self.by_course[course_id]), 0)


def seats_in_course(timetable: Timetable, course_id: str) -> float:
    """Infinite where the timetable sets no limit."""
    kinds = timetable.kinds(course_id).values()
    return min((sum(section.seats for section in sections) for sections in kinds), default=math.inf)
