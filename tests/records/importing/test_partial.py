"""An import that names few students reads only their rows, and comes to the same result."""

import pytest
from django.db import transaction

from recommendations.records.importing import current
from recommendations.records.importing.current import Current
from recommendations.records.importing.options import Options
from recommendations.records.importing.planning import plan
from recommendations.records.models import Appointment, Student
from recommendations.records.stored import load_tables
from tests.support.folders import CLEAN, EVERYTHING, load, sources

pytestmark = pytest.mark.django_db
RECORDS = "student_id,term,course_id,grade,status\n"


@pytest.fixture(autouse=True)
def stored(monkeypatch):
    load(EVERYTHING)
    monkeypatch.setattr(current, "PARTIAL_SHARE", 0.7)


def outcome(files):
    with transaction.atomic():
        report = load(files)
        people = sorted(Student.objects.values_list("pk", "name", "moodle_user_id")), Appointment.objects.count()
        changes = [(c.table, c.added, c.changed, c.removed, c.dropped) for c in report.changes]
        found = load_tables(demographics=True).fingerprint(), people, changes, report.findings
        transaction.set_rollback(True)
    return found


@pytest.mark.parametrize(
    "files",
    [
        {"records.csv": f"{RECORDS}007,2024.1,MAT1,9,"},
        {"records.csv": f"{RECORDS}s2,2024.1,mat1,8,"},
        {"records.csv": f"{RECORDS}NEW,2025.1,UNLISTED,,registered"},
        {"records.csv": f"{RECORDS}7,2024.1,MAT1,9,"},
        {"students.csv": "student_id,name,moodle_user_id\nS3,Cem,11"},
        {"running_totals.csv": "student_id,term,course_id,as_of,grade\nS2,2024.2,MAT1,2024-09-01,6"},
        {"courses.csv": "course_id,title\nMAT1,Renamed"},
        {"advisors.csv": CLEAN["advisors.csv"].replace("S2", "S3")},
    ],
    ids=lambda files: next(iter(files.values())).rpartition("\n")[2],
)
def test_a_partial_import_stores_what_a_whole_one_would(files, monkeypatch):
    whole = outcome(files)
    monkeypatch.setattr(current, "FEWEST_FOR_PARTIAL", 1)
    assert outcome(files) == whole


def test_only_the_named_students_are_read_unless_rows_are_to_be_removed(monkeypatch):
    monkeypatch.setattr(current, "FEWEST_FOR_PARTIAL", 1)
    files = sources({"records.csv": f"{RECORDS}007,2024.1,MAT1,9,"})
    for removing, students in ((False, {"007"}), (True, {"007", "S2", "S3"})):
        planned = plan(files, loaded := Current.load(), Options(remove_missing=removing), lambda *_: None)
        assert (set(loaded.tables["records"].student_id), planned.report.removable) == (students, 4)
