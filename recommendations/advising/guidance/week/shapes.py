"""A student's week as plain values, for the page and the API. A weekday is 0 for Monday."""

from dataclasses import dataclass
from datetime import date, time

from recommendations.advising.guidance.shapes import CourseName, SeatWarning, Statement


@dataclass(frozen=True)
class Hours:
    """An `ends` of 00:00 is the end of the day."""

    weekday: int
    starts: time
    ends: time

    @property
    def span(self) -> str:
        return f"{self.starts:%H:%M}–{'24:00' if self.ends == time.min else format(self.ends, '%H:%M')}"


@dataclass(frozen=True)
class ClassMeeting(Hours):
    course: CourseName
    section: str
    kind: str
    room: str
    # None where it lasts from the term's beginning, or to its end.
    first_day: date | None
    last_day: date | None


@dataclass(frozen=True)
class SectionOption:
    name: str
    # Its days and times, in words.
    times: str
    # None where the institution states no seats.
    seats_left: int | None
    chosen: bool
    # Why the student cannot have it in this week, if they cannot.
    obstacle: Statement | None


@dataclass(frozen=True)
class SectionChoice:
    """The sections of one kind, such as a course's labs, of which the student needs one."""

    kind: str
    options: list[SectionOption]
    pinned: bool
    # The student's registration names the section, so it is not theirs to change here.
    registered: bool

    @property
    def chosen(self) -> SectionOption | None:
        return next((option for option in self.options if option.chosen), None)


@dataclass(frozen=True)
class WeekCourse:
    """`sections` is empty for a course that the timetable does not list."""

    course: CourseName
    registered: bool
    sections: list[SectionChoice]
    seats: SeatWarning | None

    @property
    def kinds_share_names(self) -> bool:
        """Whether a name alone could mean a lecture or a lab."""
        names = [option.name for choice in self.sections for option in choice.options]
        return len(set(names)) < len(names)


@dataclass(frozen=True)
class LeftOut:
    """A course that has no place in the week. It is `planned` if the main plan holds it all the same."""

    course: CourseName
    planned: bool
    why: Statement


@dataclass(frozen=True)
class Day:
    weekday: int
    meetings: list[ClassMeeting]
    blocked: list[Hours]


@dataclass(frozen=True)
class Week:
    """The `option`th of `options` ways to attend the set and the registered courses. The first suits the student best."""

    term: str
    option: int
    options: int
    meetings: list[ClassMeeting]
    courses: list[WeekCourse]
    left_out: list[LeftOut]
    notices: list[Statement]
    blocked: list[Hours]
    # The `DayPart` that the student has asked for, and the one that they have mostly attended in. Either may be blank.
    day_part: str
    usual_day_part: str
    fewer_days: bool
    # The term's first day as the institution states it, and a last day to propose for a calendar file.
    first_day: date | None
    last_day: date | None

    @property
    def days(self) -> list[Day]:
        """Monday to Friday, and any other day that has a class."""
        return [
            Day(day, [m for m in self.meetings if m.weekday == day], [b for b in self.blocked if b.weekday == day])
            for day in sorted({*range(5), *(meeting.weekday for meeting in self.meetings)})
        ]

    @property
    def to_register(self) -> list[tuple[str, str, str]]:
        """The course id, kind and name of each section that the student has yet to register for."""
        return [
            (course.course.course_id, choice.kind, choice.chosen.name)
            for course in self.courses
            for choice in course.sections
            if choice.chosen and not choice.registered
        ]

    @property
    def codes(self) -> str:
        """A line for each course to register for: its id, and then its sections."""
        lines = {course.course.course_id: course.course.course_id for course in self.courses if not course.registered}
        labelled = {course.course.course_id for course in self.courses if course.kinds_share_names}
        for course_id, kind, name in self.to_register:
            code = f"{kind} {name}".strip() if course_id in labelled else name
            lines[course_id] = f"{lines.get(course_id, course_id)} {code}"
        return "\n".join(lines.values())

    @property
    def has_pins(self) -> bool:
        return any(choice.pinned for course in self.courses for choice in course.sections)
