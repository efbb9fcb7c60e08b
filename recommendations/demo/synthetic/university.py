"""A simulated university as the tables of a records folder."""

from dataclasses import dataclass, replace
from datetime import date

import numpy as np
import pandas as pd

from recommendations.demo.synthetic import catalogue as courses_of
from recommendations.demo.synthetic.catalogue import OLD_STATISTICS, STATISTICS, SyntheticCatalogue
from recommendations.demo.synthetic.rules import AVERAGE, degree_rules
from recommendations.demo.synthetic.simulation import (
    BEST,
    MAX_ATTEMPTS,
    MAX_CREDITS,
    PASS_MARK,
    STATUSES,
    UNRECORDED_TERMS,
    Fate,
    Simulation,
)
from recommendations.demo.synthetic.subjects import FAMILY_NAMES, GIVEN_NAMES
from recommendations.demo.synthetic.timetables import timetables
from recommendations.demo.synthetic.totals import running_totals
from recommendations.engine.errors import InputError
from recommendations.engine.scale import GradeScale
from recommendations.engine.tables import Institution, Tables
from recommendations.engine.vocabulary import Outcome

# The fall of this year is in progress. It is fixed so that a seed always gives the same records.
THIS_YEAR = 2026
FIRST_ADVISOR_ID, FIRST_STUDENT_ID = 101, 10_001
LIMITS = {
    "students": (1, 500_000),
    "seed": (0, 2**63),
    "programmes": (1, 2_000),
    "courses": (courses_of.SHARED_COURSES + courses_of.SMALLEST_DEPARTMENT, 20_000),
    "years": (1, 50),
}
INSTITUTION = Institution("Synthetic University", GradeScale(BEST, 0, PASS_MARK), MAX_ATTEMPTS, MAX_CREDITS)


@dataclass(frozen=True, eq=False)
class University:
    """`frames` has each table of a records folder by name, with the people's names and `advisors`."""

    institution: Institution
    frames: dict[str, pd.DataFrame]

    def tables(self) -> Tables:
        return Tables.build(self.institution, self.frames)


def simulate(
    students: int = 600,
    seed: int = 0,
    programmes: int | None = None,
    courses: int | None = None,
    years: int = 6,
    plain: bool = True,
) -> University:
    """Unless given, the programmes and courses grow with the students. `years` have results; one more term has begun.

    A `plain` university has the same people and results, without sections, running totals or degree rules.
    """
    if programmes is None:
        programmes = max(4, round(abs(students) ** 0.5 / 7.5))
    if courses is None:
        courses = min(50 * programmes, 8_000)
    shape = {"students": students, "seed": seed, "programmes": programmes, "courses": courses, "years": years}
    for name, (least, most) in LIMITS.items():
        if not least <= shape[name] <= most:
            raise InputError(f"--{name} must be from {least:,} to {most:,}, not {shape[name]:,}.")

    random = np.random.default_rng(seed)
    terms = _terms(UNRECORDED_TERMS + 2 * years + 2)
    catalogue = SyntheticCatalogue(programmes, courses, len(terms), random)
    simulation = Simulation(catalogue, students, random)
    records = simulation.run()

    people = _people(simulation, catalogue, terms.term.to_numpy(object))
    term, course = np.nonzero(np.array([course.offered for course in catalogue.courses]).T[UNRECORDED_TERMS:])
    numbered = {
        "records": pd.DataFrame(records._asdict()).assign(
            grade=pd.array([*map(str, range(BEST + 1)), ""], "str").take(records.grade),
            status=pd.array([status.value for status in STATUSES], "str").take(records.status),
        ),
        "offerings": pd.DataFrame({"term": term + UNRECORDED_TERMS, "course": course}),
    }
    if not plain:
        numbered["sections"], numbered["records"]["sections"] = timetables(catalogue, simulation, records)
        numbered["running_totals"] = running_totals(simulation, records, terms.starts_on)
    student_ids = people["students"].student_id
    frames = {name: _with_ids(frame, student_ids, terms.term, catalogue) for name, frame in numbered.items()}
    frames |= {"terms": terms} | _catalogue(catalogue) | people
    if plain:
        return University(INSTITUTION, frames)
    return University(replace(INSTITUTION, average=AVERAGE), frames | degree_rules(catalogue, frames))


def generate(
    students: int = 600, seed: int = 0, programmes: int | None = None, courses: int | None = None, years: int = 6
) -> Tables:
    """The engine's input for the plain university that `simulate` makes."""
    return simulate(students, seed, programmes, courses, years).tables()


def _terms(count: int) -> pd.DataFrame:
    """Falls and springs, ending with the spring to advise."""
    years = range(THIS_YEAR + 1 - count // 2, THIS_YEAR + 1)
    starts = [start for year in years for start in (date(year, 9, 15), date(year + 1, 2, 15))]
    names = [f"{'Fall' if start.month == 9 else 'Spring'} {start.year}" for start in starts]
    return pd.DataFrame({"term": names, "starts_on": starts})


def _with_ids(
    frame: pd.DataFrame, student_ids: pd.Series, terms: pd.Series, catalogue: SyntheticCatalogue
) -> pd.DataFrame:
    """The table with ids and names in the place of the positions of its students, terms and courses."""
    term = frame.term.to_numpy()
    named = frame.assign(term=terms.array.take(term), course=_codes(catalogue, frame.course.to_numpy(), term))
    if "student" in frame:
        named["student"] = student_ids.array.take(frame.student.to_numpy())
    return named.rename(columns={"student": "student_id", "course": "course_id"})


def _codes(catalogue: SyntheticCatalogue, course: np.ndarray, term: np.ndarray) -> pd.api.extensions.ExtensionArray:
    """The code that each course had in each term."""
    codes = [course.course_id for course in catalogue.courses]
    before_renaming = (course == codes.index(STATISTICS)) & (term < catalogue.terms // 2)
    return pd.array([*codes, OLD_STATISTICS], "str").take(np.where(before_renaming, len(codes), course))


def _catalogue(catalogue: SyntheticCatalogue) -> dict[str, pd.DataFrame]:
    columns = ("course_id", "title", "department", "credits", "description", "prerequisites")
    rows = {
        course.course_id: {name: getattr(course, name) for name in columns}
        | {"corequisites": course.corequisite, "equivalents": ""}
        for course in catalogue.courses
    }
    rows[OLD_STATISTICS] = rows[STATISTICS] | {
        "course_id": OLD_STATISTICS,
        "title": "Statistics",
        "equivalents": STATISTICS,
    }
    rows[STATISTICS]["equivalents"] = OLD_STATISTICS
    curriculum = pd.DataFrame(
        [
            (programme.name, course.course_id, group, course.semester if group == "core" else None)
            for programme in catalogue.programmes
            for group, courses in programme.groups.items()
            for course in courses
        ],
        columns=["programme", "course_id", "group", "semester"],
    )
    requirements = curriculum[["programme", "group"]].drop_duplicates(ignore_index=True)
    requirements["credits"] = requirements.group.map(courses_of.GROUPS).replace(np.inf, np.nan)
    return {"courses": pd.DataFrame(rows.values()), "curriculum": curriculum, "requirements": requirements}


def _names(random: np.random.Generator, size: int) -> tuple[pd.Series, pd.Series, np.ndarray]:
    """Given names, family names and genders."""
    gender = random.choice(list(GIVEN_NAMES), size, p=[0.5, 0.485, 0.015])
    given = np.empty(size, object)
    for name, choices in GIVEN_NAMES.items():
        given[gender == name] = random.choice(choices.split(), (gender == name).sum())
    return pd.Series(given, dtype="str"), pd.Series(random.choice(FAMILY_NAMES.split(), size), dtype="str"), gender


def _people(simulation: Simulation, catalogue: SyntheticCatalogue, terms: np.ndarray) -> dict[str, pd.DataFrame]:
    random, fate, size = simulation.random, simulation.fate, len(simulation.fate)
    programmes = np.array([programme.name for programme in catalogue.programmes], object)
    # Many who leave never tell the registrar. The others do so in the term that they do not come back for.
    left = (fate == Fate.OUT_OF_ATTEMPTS) | (fate == Fate.LEFT) & (random.random(size) < 0.65)
    on_leave = (fate == Fate.STUDYING) & (simulation.back_in >= len(terms)) & (simulation.start < len(terms) - 1)
    outcome = np.select(
        [fate == Fate.GRADUATED, left, on_leave], [Outcome.GRADUATED, Outcome.LEFT, Outcome.ON_LEAVE], ""
    )
    given, family, gender = _names(random, size)
    number = pd.Series(np.arange(1, size + 1)).astype("str")
    username = given.str[0].str.lower() + family.str.lower() + number
    students = pd.DataFrame(
        {
            "student_id": "S" + number.str.zfill(6),
            "programme": programmes[simulation.programme],
            "start_term": terms[simulation.start],
            "outcome": outcome,
            "outcome_term": np.where(outcome != "", terms[simulation.last_term + (left | on_leave)], ""),
            "name": given + " " + family,
            "email": username + "@example.edu",
            "moodle_user_id": (FIRST_STUDENT_ID + np.arange(size)).astype(str),
            "username": username,
            "audit_gender": gender,
            "audit_first_generation": np.where(simulation.first_generation, "yes", "no"),
            "audit_age_at_entry": np.where(simulation.mature, "25 or older", "under 25"),
        }
    )

    changed = np.flatnonzero(simulation.changed_in >= 0)
    since = simulation.changed_in[changed]
    spells = {
        "student_id": np.tile(students.student_id.to_numpy()[changed], 2),
        "programme": programmes[np.r_[simulation.first_programme[changed], simulation.programme[changed]]],
        "from_term": terms[np.r_[simulation.start[changed], since]],
        "until_term": np.r_[terms[since - 1], [""] * len(changed)],
    }

    # An advisor for each programme, and a mentor for a few students across programmes.
    mentored = students.student_id[(fate == Fate.STUDYING) & simulation.first_generation].head(12).tolist()
    advisor = np.r_[np.arange(len(programmes)), np.full(len(mentored), len(programmes))]
    given, family, _ = _names(random, len(programmes) + 1)
    advisors = {
        "moodle_user_id": (FIRST_ADVISOR_ID + advisor).astype(str),
        "name": (given + " " + family).array.take(advisor),
        "programme": [*programmes, *[""] * len(mentored)],
        "student_id": [""] * len(programmes) + mentored,
    }
    return {"students": students, "programmes": pd.DataFrame(spells), "advisors": pd.DataFrame(advisors)}
