"""Files as people save them give the same result as clean ones."""

import re
import subprocess
import sys
import unicodedata
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from recommendations.engine import schema
from recommendations.records.files import blanks, read_tables
from recommendations.records.files.reading import Known, read
from tests.support.folders import CLEAN, SCALE, as_csv, as_ods, as_xlsx, as_zip, problems, rows, sources, write

TABLES = {name[:-4]: rows(text) for name, text in CLEAN.items() if name.endswith(".csv")}


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    return read_tables(write(tmp_path_factory.mktemp("clean")))


def each_cell(table, change):
    return [[change(cell) for cell in row] for row in table]


def typed(cell):
    if re.fullmatch(r"\d{4}-\d\d-\d\d", cell):
        return date.fromisoformat(cell)
    return float(cell) if re.fullmatch(r"[1-9][\d.]*", cell) else cell


def german(cell):
    return re.sub(r"^(\d{4})-(\d\d)-(\d\d)$", r"\3.\2.\1", re.sub(r"^(\d+)\.(\d+)$", r"\1,\2", cell))


WAYS = {
    "german excel": lambda t: as_csv(each_cell(t, german), delimiter=";").encode("cp1252"),
    "quoted decimal commas": lambda t: as_csv(each_cell(t, german)),
    "unicode text": lambda t: as_csv(t, delimiter="\t").encode("utf-16"),
    "bom": lambda t: as_csv(t).encode("utf-8-sig"),
    "pipes and old line ends": lambda t: as_csv(t, delimiter="|", lineterminator="\r"),
    "decomposed accents": lambda t: unicodedata.normalize("NFD", as_csv(t)),
    "stray spaces": lambda t: as_csv(each_cell(t, lambda cell: f" {cell}\u00a0")),
    "spaces around quotes": lambda t: "\n".join(
        " , ".join('"{}"'.format(cell.replace('"', '""')) if cell else " " for cell in row) for row in t
    ).replace('""" ,', '""",'),
    "empty rows": lambda t: as_csv([[], t[0], [], *t[1:], [""] * len(t[0]), [" "]]),
    "title": lambda t: 'sep=;\nExport, "term" by term\n\n' + as_csv(t, delimiter=";"),
    "headings as words": lambda t: as_csv([[name.replace("_", " ").title() for name in t[0]], *t[1:]]),
    "extra and reordered": lambda t: as_csv([["Remark", *row[::-1], ""] for row in t]),
    "ruled lines": lambda t: as_csv([["```"], t[0], ["---"] * len(t[0]), *t[1:], ["```"]]),
    "twice over": lambda t: as_csv(t + t),
    "xlsx": lambda t: as_xlsx({"Notes": [["Exported today"]], "Data": [["Title"], [], *each_cell(t, typed)]}),
    "ods": lambda t: as_ods({"Sheet1": each_cell(t, typed)}),
}


@pytest.mark.parametrize("way", WAYS)
def test_other_ways_of_saving(way, clean, tmp_path):
    suffix = way if way in ("xlsx", "ods") else "CSV"
    files = {f"{name.title()}.{suffix}": WAYS[way](table) for name, table in TABLES.items()}
    files["institution.toml"] = CLEAN["institution.toml"]
    assert read_tables(write(tmp_path, files)).fingerprint() == clean.fingerprint()


def test_the_clean_folder(clean):
    assert clean.records.values.tolist()[0][:5] == ["007", "2024.1", "MAT1", "7.5", "passed"]
    assert clean.courses.title.tolist()[1:] == ['Sums, and "more"', "Übungen zur höheren Numerik"]
    assert clean.requirements.credits.isna().tolist() == [True, False]
    assert clean.students.audit_gender.tolist() == ["f", "", "m"]


def test_letter_case_follows_the_table_that_lists_the_thing(clean, tmp_path):
    files = CLEAN | {
        "records.csv": CLEAN["records.csv"].lower().replace("passed", "PASSED").replace("in_progress", "In progress"),
        "courses.csv": CLEAN["courses.csv"].replace("MAT1 OR", "mat1 OR"),
        "programmes.csv": CLEAN["programmes.csv"].lower(),
    }
    assert read_tables(write(tmp_path, files)).fingerprint() == clean.fingerprint()


def test_ids_that_are_listed_apart_stay_apart(tmp_path):
    files = {
        "students.csv": "student_id\naB\nAb\n7\n007\n",
        "records.csv": "student_id,term,course_id,grade\nAb,T1,C,7",
    }
    tables = read_tables(write(tmp_path, files | {"institution.toml": SCALE}))
    assert tables.students.student_id.tolist() == ["007", "7", "Ab", "aB"]


@pytest.mark.parametrize("save", [as_xlsx, as_ods])
def test_one_workbook_with_a_sheet_for_each_table(save, clean, tmp_path):
    settings = [["setting", "value"], ["grades.best", 10], ["worst", 0], ["Pass", 5], ["max attempts", 3]]
    write(tmp_path, {"all.book": save({"Institution": settings, "Read me": [["Hello"]], **TABLES})})
    assert read_tables(tmp_path / "all.book").fingerprint() == clean.fingerprint()


@pytest.mark.parametrize(
    "text",
    [
        "Courses, 2024\ncourse_id\nA\nB",
        "course_id;Remark\nA;a, b, c\nB;d, e, f",
        "course_id,X,Y\nA\nB",
        "course_id\nA,\nB,",
    ],
)
def test_a_table_with_one_known_column(text):
    reading = read(sources({"institution.toml": SCALE, "courses.csv": text}), Known())
    assert reading.tables["courses"].course_id.tolist() == ["A", "B"]


def test_a_zip_of_a_folder(clean, tmp_path):
    files = {f"export/{name}": text for name, text in CLEAN.items()}
    files |= {"__MACOSX/export/._records.csv": "\0", "export/old/records.csv": "old", "export/README.txt": 'a "b'}
    write(tmp_path, {"all.zip": as_zip(files)})
    assert read_tables(tmp_path / "all.zip").fingerprint() == clean.fingerprint()


def test_a_table_is_known_by_its_columns_unless_a_file_has_its_name(clean, tmp_path):
    header, *body = TABLES["records"]
    parts = {"2024 a.csv": as_csv([header, *body[:2]]), "2024 b.csv": as_csv([header, *body[2:]])}
    others = {name: text for name, text in CLEAN.items() if name != "records.csv"}
    assert read_tables(write(tmp_path / "parts", others | parts)).fingerprint() == clean.fingerprint()
    backup = {"records_old.csv": CLEAN["records.csv"].replace("7.5", "1.0"), "risk.csv": "student_id,risk\nS9,1"}
    assert read_tables(write(tmp_path / "backup", CLEAN | backup)).fingerprint() == clean.fingerprint()


def test_the_institutions_own_words(tmp_path):
    settings = """
        [grades]
        best = 1.0
        worst = 5.0
        pass = "4,0"
        letters = {"B+" = 1.7}
        [tables]
        Noten = "records"
        [columns]
        Matrikel = "student_id"
        course_id = "Modul"
        [columns.records]
        Semester = "term"
        Note = "grade"
        [statuses]
        bestanden = "passed"
        [marks]
        W = "withdrawn"
        99 = "absent"
    """
    records = "Matrikel;Semester;Modul;Note;Status\n007;T1;A;4,0;\n007;T1;B;4,3;\n007;T1;C;w;\n007;T1;D;;Bestanden\n"
    records += "007;T1;E;bestanden;\n007;T1;F;;\n007;T1;G;b+;\n007;T1;H;99;\n"
    tables = read_tables(write(tmp_path, {"institution.toml": settings, "Noten.csv": records}))
    assert tables.records[["grade", "status"]].values.tolist() == [
        ["4.0", "passed"],
        ["4.3", "failed"],
        ["W", "withdrawn"],
        ["", "passed"],
        ["", "passed"],
        ["", "unknown"],
        ["B+", "passed"],
        ["", "absent"],
    ]


def test_a_stated_encoding_settles_what_a_guess_cannot():
    def name(content):
        files = {"institution.toml": 'encoding = "windows-1252"\n' + SCALE, "students.csv": content}
        return read(sources(files), Known()).tables["students"].name[0]

    text = "student_id,name\nS1,José Núñez\n"
    assert name(text.encode("cp1252")) == name(text.encode()) == name(text.encode("utf-16")) == "José Núñez"


@pytest.mark.parametrize("name", [blanks.ZIP, blanks.WORKBOOK])
def test_the_empty_templates_are_read(name, clean):
    reading = read(sources({name: blanks.blank(name)}), Known(read(sources(CLEAN), Known()).settings))
    assert (reading.findings.problems, reading.findings.notes) == ([], [])
    assert (len(reading.tables), reading.institution) == (len(schema.TABLES), clean.institution)


@given(st.lists(st.text("ab ,;\"\n'=ü", min_size=1, max_size=8), min_size=1, max_size=4), st.sampled_from(",;\t"))
def test_any_text_comes_through(texts, separator):
    table = [["course_id", "description"], *([f"C{n}", f"x{text}x"] for n, text in enumerate(texts))]
    reading = read(sources({"institution.toml": SCALE, "courses.csv": as_csv(table, delimiter=separator)}), Known())
    assert reading.tables["courses"].values.tolist() == table[1:]


def test_reading_needs_no_django(tmp_path):
    code = "import sys; from recommendations.records.files import read_tables; read_tables(sys.argv[1]);"
    code += "print('django' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code, write(tmp_path)], text=True) == "False\n"


def test_percent_signs_and_placeholders_are_read_where_they_leave_no_doubt():
    header = "student_id,term,course_id,grade,status\n"
    files = {
        "institution.toml": "[grades]\nbest = 100\nworst = 0\npass = 50\n",
        "records.csv": header + 'S1,1,A,"49,5 %",\nS2,1,A,–,in_progress\nS3,1,A,NULL,withdrawn\nS4,1,A,-,',
    }
    reading = read(sources(files), Known())
    found = reading.tables["records"][["grade", "status"]].to_numpy().tolist()
    assert found == [["49.5", "failed"], ["", "in_progress"], ["", "withdrawn"]]
    assert [(problem.rows, problem.value) for problem in reading.findings.problems] == [([5], "-")]
    assert "5%" in problems({"records.csv": header + "S1,1,A,5%,"})[0]


@pytest.mark.parametrize(("name", "saved", "shown"), [("Ada", "ascii", "utf-8"), ("José", "cp1252", "Windows-1252")])
def test_only_a_file_that_is_not_utf8_is_shown_with_a_legacy_encoding(name, saved, shown):
    content = f"student_id,name\nS1,{name}\n".encode(saved)
    files = {"institution.toml": 'encoding = "windows-1252"\n' + SCALE, "students.csv": content}
    assert [file.encoding for file in read(sources(files), Known()).files] == [shown]
