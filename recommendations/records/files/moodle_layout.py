"""The headings of Moodle's gradebook exports and report downloads, in English and German."""

import re
from collections.abc import Sequence

from recommendations.records.files.cells import fold, fold_name

HEADINGS = {
    "id_number": ("ID number", "ID-Nummer"),
    "username": ("Username", "Anmeldename"),
    "moodle_user_id": ("moodle_user_id", "Moodle user id", "User ID"),
    "suspended": ("Suspended", "Gesperrt", "Inaktiv"),
    "downloaded": ("Last downloaded from this course", "Zuletzt aus diesem Kurs geladen"),
    # The rest is in reports alone.
    "course_number": ("Course ID number", "Kurs-ID"),
    "course_name": ("Course short name", "Kurzer Kursname"),
    "course_start": ("Course start date", "Kursbeginn"),
    "role": ("Short name", "Role short name", "Role", "Role name", "Kurzbezeichnung", "Rolle"),
    "status": ("Status",),
    "grade": ("Grade", "Bewertung"),
}
# Profile fields that users can change themselves, unless the site locks them.
EDITABLE = {"First name", "Last name", "Surname", "Full name", "Email address", "Email", "Institution", "Department"}
EDITABLE |= {"Phone", "Mobile phone", "City/town", "Country", "Address"}
EDITABLE |= {"Vorname", "Nachname", "E-Mail-Adresse", "Abteilung", "Telefon", "Stadt", "Land"}
TOTALS = ("course total", "kurs gesamt")
_DISPLAYS = {"real": "points", "punkte": "points", "percentage": "percent", "prozentsatz": "percent"}
_DISPLAYS |= {"letter": "letter", "note": "letter"}
_MEANING = {fold_name(heading): meaning for meaning, headings in HEADINGS.items() for heading in headings}


def meaning(heading: str) -> str:
    return _MEANING.get(fold_name(heading), "")


def grade_item(heading: str) -> tuple[str, str] | None:
    """The item and the way it is shown: `Exam (Real)` is ("exam", "points")."""
    found = re.fullmatch(r"(.+) \((\w+)\)", fold(heading)) if heading.rstrip().endswith((")", "）")) else None
    return (found[1], _DISPLAYS[found[2]]) if found and found[2] in _DISPLAYS else None


def is_heading(heading: str) -> bool:
    return bool(meaning(heading) or grade_item(heading))


def is_from_moodle(header: Sequence[str]) -> bool:
    meanings = set(map(meaning, header))
    is_report = "grade" in meanings and meanings & {"course_number", "course_name"}
    has_total = any(item[0] in TOTALS for item in map(grade_item, header) if item)
    return bool(is_report or has_total or "downloaded" in meanings)
