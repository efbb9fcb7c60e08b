"""Sections against those that are stored, and against the offerings and registrations."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import pandas as pd

from recommendations.engine.timetable.section_codes import loose_words, named_in
from recommendations.engine.timetable.sections import Timetable, plain_kind
from recommendations.engine.vocabulary import Status
from recommendations.records.files.problems import Findings, Problem, quoted
from recommendations.records.importing.positions import positions_among

_SECTION = ["term", "course_id", "section"]


def named_as_stored(given: pd.DataFrame, stored: pd.DataFrame, findings: Findings) -> pd.DataFrame:
    """A section is the stored one even if the file spells its code or its kind in another way, or states no kinds."""
    given = given.assign(section=pd.Series(_stored_codes(given, stored), given.index, "str"))
    kinds = _spelled_alike(given, stored) if (given.kind != "").any() else _taken_over(given, stored, findings)
    return given.assign(kind=pd.Series(kinds, given.index, "str"))


def now_with_a_kind(missing: pd.DataFrame, given: pd.DataFrame) -> np.ndarray:
    """Marks the stored meetings without a kind, of the sections that the file has at the same hours with one."""
    meeting = [column for column in (*_SECTION, "days", "starts") if column in given]
    without_kind = (missing.kind == "").to_numpy()
    restated = missing[without_kind & (positions_among(missing, given[given.kind != ""], meeting) >= 0)]
    return without_kind & (positions_among(missing, restated, _SECTION) >= 0)


def _stored_codes(given: pd.DataFrame, stored: pd.DataFrame) -> list[str]:
    """A spreadsheet turns 01 into 1. A file that has both means two sections."""
    spellings: dict[tuple, set[str]] = defaultdict(set)
    for term, course_id, name, _kind in _rows(stored):
        spellings[term, course_id, loose_words(name)].add(name)
    in_file, codes = {row[:3] for row in _rows(given)}, []
    for term, course_id, name, _kind in _rows(given):
        known, *others = spellings[term, course_id, loose_words(name)] or [name]
        codes.append(name if others or (term, course_id, known) in in_file else known)
    return codes


def _spelled_alike(given: pd.DataFrame, stored: pd.DataFrame) -> list[str]:
    """A stored section keeps its spelling. A new one gets that of its course."""
    spellings: dict[tuple, str] = {}
    for term, course_id, name, kind in _rows(stored):
        spellings[term, course_id, plain_kind(kind)] = spellings[term, course_id, plain_kind(kind), name] = kind
    kinds = []
    for term, course_id, name, kind in _rows(given):
        of_course = spellings.setdefault((term, course_id, plain_kind(kind)), kind)
        kinds.append(spellings.get((term, course_id, plain_kind(kind), name), of_course))
    return kinds


def _taken_over(given: pd.DataFrame, stored: pd.DataFrame, findings: Findings) -> list[str]:
    """The kind of the stored section or, for a new one, the only kind that its course has."""
    known: dict[tuple, set[str]] = defaultdict(set)
    for term, course_id, name, kind in _rows(stored):
        known[term, course_id].add(kind)
        known[term, course_id, name].add(kind)
    kinds = []
    for term, course_id, name, _blank in _rows(given):
        first, *others = sorted(known[term, course_id, name] or known[term, course_id] or [""])
        if first and others:
            options = " or ".join(map(quoted, [first, *others]))
            findings.add(Problem(f"Section {quoted(name)} of {course_id} in {term} may be {options}. State its kind."))
        kinds.append(first)
    return kinds


def _rows(sections: pd.DataFrame) -> Iterator[tuple[str, str, str, str]]:
    return zip(*(sections[column].tolist() for column in (*_SECTION, "kind")), strict=True)


def unclear_registrations(sections: pd.DataFrame, records: pd.DataFrame) -> list[str]:
    registered = records[(records.status == Status.REGISTERED) & (records.sections.fillna("") != "")]
    found = []
    for term, rows in sections.groupby("term"):
        timetable = Timetable(rows)
        own = registered[(registered.term == term) & registered.course_id.isin(list(timetable.courses))]
        for course_id, cell in sorted(own[["course_id", "sections"]].drop_duplicates().itertuples(index=False)):
            if not named_in(timetable, course_id, cell).is_clear:
                found.append(f"{term} / {course_id} / {quoted(cell)}")
    return found


def not_offered(sections: pd.DataFrame, offerings: pd.DataFrame, courses: pd.DataFrame) -> list[str]:
    """A course over several terms has sections in its later terms, in which nobody can begin it."""
    long_courses = courses.course_id[courses.spans_terms.astype(float) > 1]
    listed = sections[sections.term.isin(offerings.term) & ~sections.course_id.isin(long_courses)]
    pairs, offered = (set(zip(rows.term, rows.course_id, strict=True)) for rows in (listed, offerings))
    return [f"{term} / {course_id}" for term, course_id in sorted(pairs - offered)]


def with_and_without_kind(sections: pd.DataFrame) -> list[str]:
    without, with_kind = (
        set(sections.loc[rows, _SECTION].itertuples(index=False, name=None))
        for rows in (sections.kind == "", sections.kind != "")
    )
    return [" / ".join(section) for section in sorted(without & with_kind)]
