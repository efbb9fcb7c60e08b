import io

import pytest
from django.core.management import call_command
from django.db import transaction

from recommendations.engine.errors import InputError
from recommendations.records import models
from recommendations.records.files import read_tables
from recommendations.records.importing.current import STORES, Current
from recommendations.records.stored import load_tables
from tests.support.folders import CLEAN, load, write
from tests.support.installation import Installation

pytestmark = pytest.mark.django_db


def run(*arguments):
    call_command(*map(str, arguments), stdout=(out := io.StringIO()), stderr=io.StringIO())
    return out.getvalue()


def everything():
    (current := Current.load()).add_whole(*STORES)
    tables = current.tables
    return {name: sorted(map(str, t.drop(columns="pk").values.tolist())) for name, t in tables.items()}


@pytest.mark.parametrize("name", ["ufrn-full", "midfield", "synthetic"])
def test_files_database_and_export_agree(name, request, tmp_path):
    if name == "synthetic":
        run("generate_records", folder := tmp_path / name, "--students", 100, "--seed", 1)
    else:
        folder = request.getfixturevalue("shared") / "data" / name
    expected = read_tables(folder).fingerprint()
    with transaction.atomic():
        run("import_records", folder)
        assert load_tables(demographics=True).fingerprint() == expected
        run("export_records", tmp_path / "export")
        transaction.set_rollback(True)
    assert read_tables(tmp_path / "export").fingerprint() == expected
    run("import_records", tmp_path / "export")
    assert load_tables(demographics=True).fingerprint() == expected


def test_an_export_loses_nothing_and_holds_no_formula(tmp_path):
    with transaction.atomic():
        load(CLEAN | {"institution.toml": CLEAN["institution.toml"] + '[columns.courses]\n"Nr. 1" = "course_id"'})
        models.Course.objects.create(pk="=1+1", title="'=A1", description='-two\nlines, "quoted"', credits=0.1 + 0.2)
        models.Student.objects.filter(pk="007").update(name="@Ada", no_risk=True)
        models.Requirement.objects.filter(group="electives").update(credits=7.125)
        models.Waiver.objects.create(
            student_id="S2", course_id="=1+1", kind="substitute", replaces_id="NA", reason="+1"
        )
        models.Record.objects.filter(student="S3").update(source="moodle", grade="TR")
        before, fingerprint = everything(), load_tables(demographics=True).fingerprint()
        run("export_records", tmp_path)
        transaction.set_rollback(True)
    assert "\n'=1+1,''=A1," in (tmp_path / "courses.csv").read_text()
    run("import_records", tmp_path)
    assert (everything(), load_tables(demographics=True).fingerprint()) == (before, fingerprint)
    assert models.Mapping.objects.get(kind="columns").entry == ("columns", "Nr. 1", "course_id", "courses")


def test_an_export_writes_over_nothing_but_an_export(tmp_path):
    run("import_records", write(tmp_path / "own"))
    with pytest.raises(InputError, match="not an empty folder"):
        run("export_records", tmp_path / "own")
    run("export_records", tmp_path / "out")
    models.Offering.objects.all().delete()
    run("export_records", tmp_path / "out")
    assert read_tables(tmp_path / "out").offerings.empty


def test_a_dry_run_shows_the_changes(tmp_path):
    load()
    write(tmp_path, {"records.csv": "student_id,term,course_id,grade\n007,2024.1,MAT1,3"})
    shown = run("import_records", tmp_path / "records.csv", "--dry-run")
    assert "records: 0 added, 1 changed, 0 removed, 0 unchanged; 4 not in the files" in shown
    assert "change 007 / 2024.1 / MAT1: grade “7.5” → “3”, status “passed” → “failed”" in shown
    assert models.Record.objects.filter(grade="7.5").exists()


def test_removal_is_confirmed_after_its_count(tmp_path):
    load()
    write(tmp_path, {"offerings.csv": "term,course_id\n"})
    with pytest.raises(InputError, match="To remove these 2 rows, add --yes"):
        run("import_records", tmp_path, "--remove-missing")
    assert models.Offering.objects.count() == 2
    assert "2 removed" in run("import_records", tmp_path, "--remove-missing", "--yes")
    assert not models.Offering.objects.exists()


def test_a_bad_row_ends_the_command_with_a_message(tmp_path):
    folder = write(tmp_path / "records", CLEAN | {"records.csv": CLEAN["records.csv"].replace("7.5", "75")})
    done = Installation(tmp_path).manage("import_records", folder, check=False)
    assert done.returncode == 1
    assert "records.csv, line 2, column grade, “75”: it is off the grade scale, 0 to 10" in done.stderr
    assert "Traceback" not in done.stderr
