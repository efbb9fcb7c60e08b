"""The forms of the upload pages."""

import hashlib
from collections.abc import Iterator
from dataclasses import asdict, replace
from typing import Any

from django import forms

from recommendations.engine.schema import TABLES
from recommendations.records.files.limits import GRADE_LENGTH, ID_LENGTH, NAME_LENGTH
from recommendations.records.files.problems import quoted
from recommendations.records.files.report import Report
from recommendations.records.files.words import MEANINGS, Entry
from recommendations.records.importing.options import Options

MAX_QUESTIONS = 200
_UNUSED = [("", "---------")]
_ENCODINGS = {
    "windows-1252": "Western European",
    "windows-1250": "Central European",
    "windows-1254": "Turkish",
    "windows-1257": "Baltic",
    "windows-1251": "Cyrillic",
    "windows-1253": "Greek",
    "windows-1255": "Hebrew",
    "windows-1256": "Arabic",
    "windows-1258": "Vietnamese",
    "cp874": "Thai",
    "cp932": "Japanese",
    "cp949": "Korean",
    "gb18030": "Chinese, simplified",
    "big5": "Chinese, traditional",
    "macroman": "Western European, from an old Mac",
    "cp850": "Western European, from MS-DOS",
}


class MoodleForm(forms.Form):
    course = forms.CharField(required=False, max_length=ID_LENGTH, help_text="Its id in the catalogue.")
    term = forms.CharField(required=False, max_length=ID_LENGTH)
    maximum = forms.FloatField(required=False, min_value=0.01, help_text="The points of a full course total.")
    totals = forms.ChoiceField(
        required=False,
        choices=[
            ("", "Tell from the term's dates"),
            ("final", "Final"),
            ("complete", "Final, with every item marked"),
            ("running", "Running: the course has not ended"),
        ],
    )
    id_number_locked = forms.BooleanField(
        required=False,
        label="Students cannot edit their ID number",
        help_text="In Moodle, “Lock value (ID number)” is “Locked” for every authentication method in use.",
    )
    id_column = forms.CharField(
        required=False, label="Or a safe column", help_text="One that students cannot edit, such as Username."
    )
    total_column = forms.CharField(required=False, help_text="Only if it is not “Course total”.")
    moodle_course = forms.CharField(
        required=False,
        label="Moodle course",
        help_text="The short name of the one course to take from a report of many.",
    )


class ChoicesForm(MoodleForm):
    """What a preview leaves to decide: the meanings of unknown words, and the options that apply."""

    encoding = forms.ChoiceField(
        required=False,
        label="Encoding of the files",
        choices=_UNUSED + [(name, f"{region} ({name})") for name, region in _ENCODINGS.items()],
        help_text="Afterwards, check the accented letters under “How the files were read”.",
    )
    keep_grades = forms.BooleanField(required=False, label="Stored grades are meant on the new scale as they stand")
    clear_values = forms.BooleanField(required=False, label="The blank cells are meant to clear the stored values")
    appointments = forms.ChoiceField(
        required=False,
        label="Appointments that the file lacks",
        choices=[*_UNUSED, ("end", "End them"), ("keep", "Keep them: the file lists only some advisors")],
    )
    remove_missing = forms.BooleanField(required=False, label="Remove the stored rows that are not in the files")

    def __init__(self, data: Any, report: Report | None, options: Options) -> None:
        super().__init__(data, initial=asdict(options))
        self.options, report = options, report or Report()
        wanted = {name for name, value in asdict(options).items() if value}
        if report.from_moodle or wanted & set(MoodleForm.base_fields):
            wanted |= set(MoodleForm.base_fields)
        wanted |= {problem.unmapped for problem in report.findings.problems}
        if any(change.table == "appointments" and change.dropped for change in report.changes):
            wanted.add("appointments")
        if report.removable:
            wanted.add("remove_missing")
            removal = self.fields["remove_missing"]
            removal.label = f"{removal.label} ({report.removable:,})"
        self.fields = {name: field for name, field in self.fields.items() if name in wanted}
        self.option_names = list(self.fields)
        # By the names of their fields: the words that need a meaning, and the grades that can be given a value.
        self.questions: dict[str, Entry] = {}
        self.letters: dict[str, str] = {}
        for letter, value in options.letters.items():
            self._ask_value(letter, value)
        for entry, label, meanings in list({asked[0].key: asked for asked in _questions(report)}.values())[
            :MAX_QUESTIONS
        ]:
            if entry.kind == "marks":
                self._ask_value(entry.theirs)
            name = _field_name("word", entry.key)
            self.questions[name] = entry
            choices = _UNUSED + [(meaning, meaning) for meaning in meanings]
            self.fields[name] = forms.ChoiceField(label=label, choices=choices, required=False)

    def _ask_value(self, letter: str, value: float | None = None) -> None:
        name = _field_name("letter", letter)
        self.letters[name] = letter
        label = f"The value of {quoted(letter)} on the grade scale"
        hint = (
            "" if value is not None else "For a letter grade. A mark without a value, such as W, has a meaning instead."
        )
        self.fields[name] = forms.FloatField(label=label, required=False, initial=value, help_text=hint)

    def chosen(self) -> Options:
        data = self.cleaned_data
        letters = {letter: data[name] for name, letter in self.letters.items() if data[name] is not None}
        return replace(self.options, letters=letters, **{name: data[name] for name in self.option_names})

    def entries(self) -> list[Entry]:
        answers = ((entry, self.cleaned_data[name]) for name, entry in self.questions.items())
        return [entry._replace(ours=meaning).checked() for entry, meaning in answers if meaning]


def _field_name(prefix: str, about: object) -> str:
    """Follows from what is asked and not from its position, so that an answer can never reach another question."""
    return f"{prefix}_{hashlib.sha256(repr(about).encode()).hexdigest()[:12]}"


def _questions(report: Report) -> Iterator[tuple[Entry, str, list[str]]]:
    """Each word that has no meaning yet, with its label and the meanings to choose from."""
    for problem in report.findings.problems:
        kind = problem.unmapped
        if kind in MEANINGS and 0 < len(problem.value) <= (GRADE_LENGTH if kind == "marks" else NAME_LENGTH):
            yield Entry(kind, problem.value, ""), f"{quoted(problem.value)} in {problem.column} means", MEANINGS[kind]
    lacking = {problem.file for problem in report.findings.problems if problem.unmapped == "columns"}
    for file in [] if report.from_moodle else report.files:
        if not file.table or file.name in lacking:
            yield Entry("tables", file.title, ""), f"{file.name} holds the table", MEANINGS["tables"]
        if file.table or file.name in lacking:
            columns = TABLES[file.table].to_fill if file.table else MEANINGS["columns"]
            free = [column for column in columns if column not in file.columns]
            for heading in file.ignored if free else []:
                yield Entry("columns", heading, "", file.table), f"Column {quoted(heading)} of {file.name} is", free
