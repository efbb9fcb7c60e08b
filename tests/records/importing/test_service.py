import threading

import pytest
from django.db import connection

from recommendations.engine.errors import InputError
from recommendations.records import changes, models
from recommendations.records.files import read_tables
from recommendations.records.importing import service
from recommendations.records.models import Appointment, Course, Record, Student, Term, Waiver
from recommendations.records.pseudonyms import pseudonym
from recommendations.records.stored import load_tables
from tests.support.folders import CLEAN, SCALE, load, sources, write

pytestmark = pytest.mark.django_db
GRADES, WITH_STATUS = "student_id,term,course_id,grade\n", "student_id,term,course_id,grade,status\n"


@pytest.fixture
def stored():
    assert load().is_clean


@pytest.fixture
def announced(monkeypatch):
    calls = []
    monkeypatch.setattr(
        changes, "announce", lambda source, students, catalogue, *totals: calls.append((students, catalogue))
    )
    return calls


def result(student="007", course="MAT1", term="2024.1"):
    return Record.objects.values_list("grade", "status", "source").get(student=student, course=course, term=term)


def counts(report, table):
    return next((c.added, c.changed, c.removed, c.removable) for c in report.changes if c.table == table)


def test_files_and_database_give_the_same_input(stored, tmp_path):
    assert load_tables(demographics=True).fingerprint() == read_tables(write(tmp_path)).fingerprint()
    assert Student.objects.values_list("name", "moodle_user_id", "audit").get(pk="007") == (
        "Ada",
        "11",
        {"audit_gender": "f"},
    )
    assert set(Appointment.objects.values_list("advisor__name", "programme", "student")) == {
        ("Dana", "CS", None),
        ("Eli", "", "S2"),
    }


def test_a_second_import_changes_and_announces_nothing(stored, announced):
    before = list(Record.objects.values()), models.Institution.objects.values().get()
    assert not load().changes_anything
    assert (list(Record.objects.values()), models.Institution.objects.values().get()) == before
    assert not announced


def test_a_preview_stores_nothing():
    assert counts(load(dry_run=True), "records") == (5, 0, 0, 0)
    assert not models.Institution.objects.exists()


def test_one_bad_row_stops_everything(stored):
    report = load(
        {"courses.csv": "course_id,title\nMAT1,New", "records.csv": f"{GRADES}007,2024.1,MAT1,9\nS2,2024.1,NA,11"}
    )
    assert not report.is_clean
    assert (result()[0], Course.objects.filter(title="New").count()) == ("7.5", 0)


def test_a_failure_while_storing_leaves_nothing():
    def fail(stage, done):
        if stage.startswith("Storing records"):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        service.import_files(sources(CLEAN), progress=fail)
    assert not Student.objects.exists()


def test_a_corrected_grade_replaces_the_old_one_and_nothing_is_removed(stored, announced):
    report = load({"fix.csv": "student_id;term;course_id;grade\n007;2024.1;mat1;3,5"})
    assert counts(report, "records") == (0, 1, 0, 4)
    assert (result(), Record.objects.count()) == (("3.5", "failed", "registrar"), 5)
    assert announced == [({"007"}, False)]


def test_missing_columns_leave_stored_values_alone(stored):
    Record.objects.filter(student="007", course="MAT1").update(status="failed")
    files = {"records.csv": f"{GRADES}007,2024.1,MAT1,7.50\n007,2024.2,MAT2,\nS3,2024.1,NA,", "institution.toml": SCALE}
    assert not load(
        files | {"courses.csv": "course_id\nMAT2", "advisors.csv": "moodle_user_id,programme\n90,CS"},
        appointments="keep",
    ).changes_anything
    load({"students.csv": "student_id,username,audit_age\n007,,30\nS9,new,", "courses.csv": "course_id,credits\nMAT2,"})
    assert Student.objects.values_list("name", "username", "audit").get(pk="007") == (
        "Ada",
        "",
        {"audit_gender": "f", "audit_age": "30"},
    )
    assert Course.objects.values_list("credits", "prerequisites").get(pk="MAT2") == (None, "MAT1 OR 60 credits")


def test_whatever_is_named_gets_a_row(stored, announced):
    load({"records.csv": f"{GRADES}S9,2025.1,NEW,"})
    assert result("S9", "NEW", "2025.1") == ("", "unknown", "registrar")
    assert [
        model.objects.filter(pk=pk).count() for model, pk in ((Student, "S9"), (Course, "NEW"), (Term, "2025.1"))
    ] == [1, 1, 1]
    assert announced == [({"S9"}, True)]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"records.csv": f"{GRADES}S2,Lent,NA,5"}, "start date"),
        ({"records.csv": f"{GRADES}7,2024.1,NA,5"}, "dropped zeros"),
        ({"students.csv": "student_id,name\n7,Ada"}, "dropped zeros"),
    ],
)
def test_a_single_table_is_checked_against_what_is_stored(stored, files, expected):
    assert expected in str(load(files).findings.problems[0])


def test_mappings_are_remembered(stored):
    load({"institution.toml": '[marks]\nW = "withdrawn"\n[columns]\nNote = "grade"'})
    load({"records.csv": "student_id,term,course_id,Note\n007,2024.1,MAT1,w"})
    assert result() == ("W", "withdrawn", "registrar")
    load({"institution.toml": '[marks]\nw = "absent"'})
    assert list(models.Mapping.objects.filter(kind="marks").values_list("ours", flat=True)) == ["absent"]


def test_a_new_scale_does_not_reinterpret_stored_grades(stored):
    percent = {"institution.toml": "[grades]\nbest = 100\nworst = 0\npass = 50"}
    assert "meaning of 2 stored grades" in str(load(percent).findings.problems[0])
    german = {"institution.toml": "[grades]\nbest = 1\nworst = 5\npass = 4"}
    assert "off the new scale: “7.5”" in str(load(german, keep_grades=True).findings.problems[0])
    assert load({"institution.toml": "[grades.letters]\nA = 10"}).is_clean
    assert load({"institution.toml": "[grades]\npass = 8"}, keep_grades=True).is_clean
    assert result()[1] == "passed"
    assert load(percent | {"records.csv": f"{GRADES}007,2024.1,MAT1,7.5\nS2,2024.1,MAT1,60"}).is_clean
    assert (result()[1], result("S2")[1]) == ("failed", "passed")


def test_grades_from_moodle_are_converted_to_a_new_scale(stored):
    Record.objects.update(source="moodle")
    report = load({"institution.toml": "[grades]\nbest = 1\nworst = 5\npass = 4"})
    assert report.findings.notes == ["Grades from Moodle that are converted to the new scale: 2."]
    assert (result(), result("S2")) == (("2.5", "passed", "moodle"), ("4.6", "failed", "moodle"))


@pytest.mark.parametrize(
    ("moodle", "registrar", "expected"),
    [
        (("9", "passed"), "4,failed", ("4", "failed", "registrar")),
        (("9", "passed"), "9,passed", ("9", "passed", "registrar")),
        (("9", "passed"), ",withdrawn", ("", "withdrawn", "registrar")),
        (("9", "passed"), ",in_progress", ("9", "passed", "moodle")),
        (("", "in_progress"), ",registered", ("", "registered", "registrar")),
    ],
)
def test_the_registrars_result_wins(stored, moodle, registrar, expected):
    Record.objects.filter(student="007", course="MAT1").update(grade=moodle[0], status=moodle[1], source="moodle")
    files = {"records.csv": f"{WITH_STATUS}007,2024.1,MAT1,{registrar}"}
    load(files)
    assert result() == expected
    assert not load(files).changes_anything


def test_removal_leaves_what_the_files_alone_would_give(stored, tmp_path):
    load({"records.csv": f"{GRADES}S9,2042.1,TYPO,5"})
    files = {name: "\n".join(line for line in text.splitlines() if "S3" not in line) for name, text in CLEAN.items()}
    assert counts(load(files, dry_run=True), "records") == (0, 0, 0, 2)
    assert counts(load(files, remove_missing=True), "students") == (0, 0, 2, 2)
    assert load_tables(demographics=True).fingerprint() == read_tables(write(tmp_path, files)).fingerprint()
    load({"records.csv": f"{GRADES}S9,2042.1,TYPO,5"})
    load({"records.csv": files["records.csv"]}, remove_missing=True)
    assert load_tables(demographics=True).fingerprint() == read_tables(tmp_path).fingerprint()


def test_removal_spares_peoples_work(stored):
    from recommendations.advising.people.models import Person

    Waiver.objects.create(student_id="007", course_id="MAT2", kind="met")
    Person.objects.create(issuer="https://moodle.test", sub="5", student=Student.objects.create(pk="LINKED"))
    Student.objects.create(pk="PRIVATE", no_training=True)
    Appointment.objects.create(advisor=models.Advisor.objects.get(name="Dana"), student_id="S3")
    Record.objects.filter(student="S2", term="2024.2").update(source="moodle")
    empty = {name: text.splitlines()[0] for name, text in CLEAN.items() if name.endswith(".csv")}
    assert load(empty | {"waivers.csv": "student_id,course_id,kind"}, remove_missing=True).is_clean
    assert set(Student.objects.values_list("pk", flat=True)) == {"007", "S2", "S3", "LINKED", "PRIVATE"}
    assert set(Course.objects.values_list("pk", flat=True)) == {"MAT1", "MAT2"}
    assert (Waiver.objects.count(), Record.objects.get().source, Appointment.objects.get().student_id) == (
        1,
        "moodle",
        "S3",
    )


def test_a_registrar_ends_an_appointment(stored):
    load({"advisors.csv": "moodle_user_id,programme\n90,CS"}, remove_missing=True)
    assert (Appointment.objects.get().programme, models.Advisor.objects.count(), Record.objects.count()) == ("CS", 2, 5)


def test_no_more_is_removed_than_was_agreed(stored):
    with pytest.raises(InputError, match="5 rows would now be removed, not 4"):
        load({"records.csv": GRADES}, remove_missing=True, agreed_removals=4)
    assert Record.objects.count() == 5


def test_no_import_undoes_an_opt_out(stored):
    Student.objects.filter(pk="007").update(no_risk=True)
    load({"students.csv": "student_id,name,no_risk,no_training\n007,Ann,no,yes\nS2,Ben,,"})
    assert list(Student.objects.filter(no_risk=True, no_training=True).values_list("name", flat=True)) == ["Ann"]


def test_erased_people_do_not_come_back():
    models.Erased.objects.create(pseudonym=pseudonym("S2"))
    report = load()
    assert "Rows of people who were erased, and are passed over: 5." in report.findings.notes
    assert "S2" not in load_tables().students.student_id.tolist()
    assert "Ben" not in str(report.as_json())


def test_data_quality():
    courses = "course_id,prerequisites,corequisites\nA,B,\nB,A AND OLD1,\nC,,D\nD,,C\nE,F,\nF,,E\nG,G,"
    report = load(CLEAN | {"courses.csv": courses})
    assert report.is_clean
    assert report.quality == [
        "Prerequisite loop: A needs B needs A.",
        "Prerequisite loop: E needs F needs E.",
        "Prerequisite loop: G needs G.",
        "Unknown courses that rules name, which are not in the catalogue (1): OLD1 (in the prerequisites of B).",
        "Students without a Moodle link (no moodle_user_id or username) (1): S3.",
        "Students with a truncated history, who started before the first term with records (1): S2.",
    ]


@pytest.mark.django_db(transaction=True)
def test_imports_at_the_same_time_do_not_interleave(postgresql_url):
    changed = []

    def run():
        changed.append(load().changes_anything)
        connection.close()

    threads = [threading.Thread(target=run) for _ in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert (sorted(changed), Record.objects.count()) == ([False, False, True], 5)
