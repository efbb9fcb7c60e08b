"""Sections for the recent terms, and the section that each student attended.

Students choose their courses first, without the timetable. About one in eight of their past weeks therefore clashes.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from recommendations.demo.synthetic.catalogue import CALCULUS, Course, SyntheticCatalogue
from recommendations.demo.synthetic.simulation import UNRECORDED_TERMS, Records, Simulation
from recommendations.engine.arrays import places
from recommendations.engine.vocabulary import Status

TERMS_WITH_SECTIONS = 5
# The days, start and end of each slot. No two overlap.
_PAIRS = ("Mon Wed", "Tue Thu")
_HOURS = (("08:00", "09:30"), ("10:00", "11:30"), ("13:00", "14:30"), ("15:00", "16:30"))
DAY_SLOTS = [(days, *hours) for hours in _HOURS for days in _PAIRS]
DAY_SLOTS += [("Fri", "09:00", "12:00"), ("Fri", "13:00", "16:00")]
EVENING_SLOTS = [(days, *hours) for hours in (("17:30", "19:00"), ("19:30", "21:00")) for days in _PAIRS]
EVENING_SLOTS += [("Fri", "18:00", "21:00")]
SLOTS = DAY_SLOTS + EVENING_SLOTS
USUAL_SIZE, MOST_SECTIONS, FEWEST_SEATS = 40, 10, 10
# The second kind of section that Calculus has.
TUTORIAL = "tutorial"


class Section(NamedTuple):
    course: int
    section: str
    kind: str
    slot: int
    room: str


def timetables(
    catalogue: SyntheticCatalogue, simulation: Simulation, records: Records
) -> tuple[pd.DataFrame, pd.Series]:
    """The sections table, with positions for terms and courses, and the `sections` cell of each record."""
    random, size = simulation.random, len(catalogue.courses)
    studies_at_night = random.random(len(simulation.fate)) < np.where(simulation.part_time, 0.8, 0.03)
    enrolled = np.zeros((catalogue.terms, size))
    np.add.at(enrolled, (records.term, records.course), ~records.has(Status.TRANSFER))
    # The term to advise is planned from the year before it.
    enrolled[-1] = np.maximum(enrolled[-1], enrolled[-3:-1].max(axis=0))
    # A core course has seats to spare. An elective may have too few.
    spare = np.where([course.theme < 0 for course in catalogue.courses], 1.8, random.uniform(1.0, 2.5, size))
    attended, tables = np.full(len(records.term), "", object), []
    for term in range(max(catalogue.terms - TERMS_WITH_SECTIONS, UNRECORDED_TERMS), catalogue.terms):
        sections = pd.DataFrame(
            section
            for number, course in enumerate(catalogue.courses)
            if course.offered[term]
            for section in _sections_of(course, number, enrolled[term, number])
        )
        rows = np.flatnonzero((records.term == term) & ~records.has(Status.TRANSFER))
        attended[rows], taken = _attend(sections, records.student[rows], records.course[rows], studies_at_night, random)
        share = (spare * enrolled[term])[sections.course] / sections.groupby(["course", "kind"]).slot.transform("size")
        seats = np.maximum(5 * np.ceil(share.clip(lower=FEWEST_SEATS) / 5), taken).astype(int)
        if term == catalogue.terms - 1 and taken.any():
            # Registration has only just opened, and one section is full already.
            seats[taken.argmax()] = taken.max()
        hours = pd.DataFrame([SLOTS[slot] for slot in sections.slot], columns=["days", "starts", "ends"])
        tables.append(pd.concat([sections.assign(term=term, seats=seats), hours], axis=1))
    columns = ["term", "course", "section", "kind", "seats", "days", "starts", "ends", "room"]
    return pd.concat(tables, ignore_index=True)[columns], pd.Series(attended, dtype="str")


def _sections_of(course: Course, number: int, enrolled: float) -> Iterator[Section]:
    """Courses that are neighbours in the catalogue are taken together, so they get different slots."""
    is_core = course.theme < 0
    by_day = int(np.clip(enrolled // USUAL_SIZE + is_core, 1, MOST_SECTIONS))
    for offset, kind in enumerate(["lecture", TUTORIAL] if course.course_id == CALCULUS else [""]):
        slots = [(number + 5 * offset + 3 * place) % len(DAY_SLOTS) for place in range(by_day)]
        evening = len(DAY_SLOTS) + (number + 2 * offset) % len(EVENING_SLOTS)
        if is_core or by_day > 1:
            slots.append(evening)
        elif number % 3 == 0:
            slots = [evening]
        for place, slot in enumerate(slots, 1):
            name = f"T{place}" if kind == TUTORIAL else f"{place:03}"
            yield Section(number, name, kind, slot, f"{'ABCDE'[number % 5]}{100 + number // 5 + 100 * place}")


def _attend(
    sections: pd.DataFrame, student: np.ndarray, course: np.ndarray, at_night: np.ndarray, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """For each record the names of its sections, and for each section the number of its students.

    A student takes a free slot at their time of day, beginning with the course that has the fewest sections.
    """
    names, taken = np.full(len(student), "", object), np.zeros(len(sections), int)
    busy, slot_of = np.zeros((len(at_night), len(SLOTS)), bool), sections.slot.to_numpy()
    for is_tutorial, own in sections.groupby(sections.kind == TUTORIAL):
        # Courses × their sections, filled up with -1.
        choices = np.full((max(sections.course) + 1, MOST_SECTIONS + 1), -1)
        choices[own.course, places(own.course.to_numpy())] = own.index
        count = (choices[course] >= 0).sum(axis=1)
        order = np.lexsort((count, student))
        order = order[count[order] > 0]
        turn = places(student[order])
        for rows in (order[turn == number] for number in np.unique(turn)):
            options, who = choices[course[rows]], student[rows, None]
            wrong_hours = (slot_of[options] >= len(DAY_SLOTS)) != at_night[who]
            cost = random.random(options.shape) + wrong_hours + 2 * busy[who, slot_of[options]] + 4 * (options < 0)
            chosen = options[np.arange(len(rows)), cost.argmin(axis=1)]
            busy[student[rows], slot_of[chosen]] = True
            np.add.at(taken, chosen, 1)
            names[rows] += (" " if is_tutorial else "") + sections.section.to_numpy(object)[chosen]
    return names, taken
