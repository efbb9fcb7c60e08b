"""The `sections` cell of a record, as registrars write it."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from recommendations.engine.timetable.section_codes import named_in
from tests.support.timetables import timetable_of

PLAIN = ["lecture 01", "lecture 02", "lab L1"]
ALIKE = ["lecture 1", "lecture 2", "lab 1", "lab 2", "lab 3"]


def read(sections, cell):
    timetable = timetable_of([("A", *section.split(" ", 1), "", "", "") for section in sections])
    found = named_in(timetable, "A", cell)
    return sorted(f"{section.kind} {section.name}" for section in found.sections), found.is_clear


@pytest.mark.parametrize(
    ("sections", "cell", "meant", "is_clear"),
    [
        (PLAIN, "", [], True),
        (PLAIN, "02/L1", ["lab L1", "lecture 02"], True),
        (PLAIN, "2 l1", ["lab L1", "lecture 02"], True),
        (PLAIN, "99 L1", ["lab L1"], False),
        ([" 1", " 01"], "01", [" 01"], True),
        ([" 01", " 001"], "1", [], False),
        ([" Group A", " Group B", " A"], "group a", [" Group A"], True),
        (["lecture 1", "lecture 2", "lab Lab 1"], "2 Lab 1", ["lab Lab 1", "lecture 2"], True),
        (ALIKE, "1", ["lab 1", "lecture 1"], True),
        (ALIKE, "3 1", ["lab 3", "lecture 1"], True),
        (ALIKE, "Lecture 2 lab 1", ["lab 1", "lecture 2"], True),
        (ALIKE, "2 1", [], False),
    ],
)
def test_a_cell_names_the_sections_that_were_meant_or_is_unclear(sections, cell, meant, is_clear):
    assert read(sections, cell) == (meant, is_clear)


@given(st.lists(st.from_regex(r"[A-C0-2]{1,2}( [A-C0-2])?", fullmatch=True), min_size=1, unique=True), st.data())
def test_a_kind_before_each_name_is_always_clear(names, data):
    sections = [f"{kind} {name}" for kind in ("lab", "lecture") for name in names]
    meant = [f"{kind} {data.draw(st.sampled_from(names))}" for kind in ("lab", "lecture")]
    assert read(sections, " ".join(meant)) == (meant, True)
