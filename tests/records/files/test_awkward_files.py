"""Files that could be dropped, garbled, or take the machine's memory."""

import pytest
import xlsxwriter

from recommendations.engine.errors import InputError
from recommendations.records.files import read_tables
from recommendations.records.files.known import Known
from recommendations.records.files.reading import read
from tests.support.folders import CLEAN, SCALE, as_xlsx, as_zip, problems, sources, write

NAMES = [("Tomáš Němec", "windows-1250"), ("Çağla Doğan", "windows-1254"), ("Jānis Bērziņš", "windows-1257")]
NAMES += [("Иван Петров", "windows-1251"), ("João Conceição", "windows-1252"), ("Kovač", "windows-1250")]


@pytest.mark.parametrize("pack", [dict, lambda files: {"all.zip": as_zip(files)}], ids=["folder", "zip"])
def test_every_file_is_read_or_listed_as_passed_over(pack):
    files = {name: text for name, text in CLEAN.items() if name != "records.csv"}
    files["Grades 2024.txt"] = CLEAN["records.csv"].replace(",", "\t").encode("utf-16")
    reading = read(sources(pack(files | {"notes.txt": "Ask Dana about these.", "scan.pdf": b""})), Known())
    assert (len(reading.tables["records"]), reading.findings.problems) == (5, [])
    assert sorted(note.partition(" is passed over")[0] for note in reading.findings.notes) == ["notes.txt", "scan.pdf"]


@pytest.mark.parametrize("others", [0, 300])
@pytest.mark.parametrize(("name", "encoding"), NAMES)
def test_a_name_is_right_or_its_encoding_is_asked_for(name, encoding, others):
    text = f"student_id,name\nS,{name}\n" + "".join(f"S{number},John Smith\n" for number in range(others))
    files = sources({"institution.toml": SCALE, "students.csv": text.encode(encoding)})
    guessed = read(files, Known())
    asked = [problem.unmapped for problem in guessed.findings.problems]
    assert asked == ["encoding"] or name in set(guessed.tables["students"].name)
    assert name in set(read(files, Known(), encoding).tables["students"].name)


def test_letters_that_the_usual_encodings_share_need_no_question():
    files = {"institution.toml": SCALE, "students.csv": "student_id,name\nS,José Müller".encode("cp1252")}
    assert read(sources(files), Known()).tables["students"].name.tolist() == ["José Müller"]


def test_a_long_quoted_cell_is_read(tmp_path):
    description = ", ".join(["word"] * 35_000)
    files = CLEAN | {"courses.csv": f'course_id,description\nMAT1,"{description}"\n'}
    assert read_tables(write(tmp_path, files)).courses.description[0] == description


def test_a_small_workbook_that_repeats_a_long_text_is_refused():
    book = as_xlsx({"courses": [["course_id", "title"], *[["x" * 32_000] * 2] * 15_000]})
    assert len(book) < 300_000
    with pytest.raises(InputError, match=r"courses\.xlsx would take far more memory"):
        problems({"courses.xlsx": book})


def test_a_workbook_with_a_stray_cell_far_below_is_refused(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "courses.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "course_id")
        sheet.write("AC1000000", "x")
    with pytest.raises(InputError, match="stray cell"):
        problems({path.name: path.read_bytes()})


@pytest.mark.parametrize(
    ("rule", "cause"),
    [("mat1>=6", ""), ("MAT1 >= C-", "C-"), ("MAT1 >= 11", "11"), ("MAT1 with a C or better", "MAT1")],
)
def test_a_prerequisite_with_a_grade_is_understood_or_refused(rule, cause):
    found = problems({"courses.csv": f"course_id,prerequisites\nMAT1,\nMAT2,{rule}"})
    assert len(found) == bool(cause)
    assert all("line 3, column prerequisites" in problem and cause in problem.rpartition("”: ")[2] for problem in found)


@pytest.mark.parametrize("seats", ["1200", "1200.0", "1,200", "1.200", "1 200"])
def test_seats_with_a_thousands_separator(seats):
    files = {"institution.toml": SCALE, "sections.csv": f"term;course_id;section;seats\n2024.1;A;1;{seats}"}
    assert read(sources(files), Known()).tables["sections"].seats.tolist() == [1200]


def test_rules_keep_their_order_where_a_programme_has_two_spellings():
    files = {"institution.toml": SCALE, "rules.csv": "programme,requirement,rule\ncs,B,approval\nCS,A,approval"}
    rules = read(sources(files), Known()).tables["rules"]
    assert dict(zip(rules.requirement, rules.position, strict=True)) == {"B": 1, "A": 2}
