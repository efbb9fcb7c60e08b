"""Sections for the synthetic college, in which the student "steady" has so far attended at night."""

from recommendations.records.changes import announce
from recommendations.records.models import Record, Section, Student, Term
from tests.support.college import ODD_ID, college_tables
from tests.support.runs import publish
from tests.support.university import store

TERM = "2024.1"
# The term, course, kind, section, seats, days, start, end and room. X9 clashes with Logic.
SECTIONS = [
    ("2023.2", "M1", "", "N", 40, "Mon Wed", "19:00", "20:30", ""),
    (TERM, "M2", "", "A", 40, "Mon Wed", "09:00", "10:30", "Hall 1"),
    (TERM, "M2", "", "N", 2, "Mon Wed", "19:00", "20:30", "Hall 2; east, <b>upstairs</b>"),
    (TERM, "P2", "lecture", "A", 40, "Tue Thu", "09:00", "10:30", ""),
    (TERM, "P2", "lecture", "N", 40, "Tue Thu", "19:00", "20:30", ""),
    (TERM, "P2", "lab", "L1", 40, "Mon", "09:30", "11:00", ""),
    (TERM, "P2", "lab", "L2", 40, "Fri", "19:00", "20:30", ""),
    (TERM, "L2", "", "A", 10, "Mon Wed", "11:00", "12:30", ""),
    (TERM, "X9", "", "A", None, "Mon", "11:00", "12:00", ""),
    (TERM, ODD_ID, "", "S", None, "Sat", "22:00", "24:00", ""),
    (TERM, "PHY", "", "A", 40, "Thu", "14:00", "16:00", ""),
]


def open_college_with_sections(method="popular"):
    store(college_tables())
    columns = ("term_id", "course_id", "kind", "section", "seats", "days", "starts", "ends", "room")
    Section.objects.bulk_create(Section(**dict(zip(columns, row, strict=True))) for row in SECTIONS)
    Record.objects.filter(student="steady", course="M1").update(sections="N")
    for term in Term.objects.values_list("name", flat=True):
        Term.objects.filter(pk=term).update(starts_on=f"{term[:4]}-{'02' if term.endswith('1') else '08'}-07")
    return publish(TERM, method=method, risk=False, run_after_changes=False)


def fill(course_id, section, count):
    """Other students register, and no run has seen it."""
    others = Student.objects.filter(pk__startswith="past").exclude(records__term=TERM, records__course=course_id)
    Record.objects.bulk_create(
        Record(student=student, term_id=TERM, course_id=course_id, status="registered", sections=section)
        for student in others[:count]
    )
    announce("import", None, False)
