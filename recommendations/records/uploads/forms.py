"""The forms of the upload pages."""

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

    keep_grades = forms.BooleanField(required=False, label="Stored grades are meant on the new scale as they stand")
    remove_missing = forms.BooleanField(required=False)

    def __init__(self, data: Any, report: Report | None, options: Options) -> None:
        super().__init__(data, initial=asdict(options))
        self.options = options
        wanted = {name for name, value in asdict(options).items() if value}
        if (report and report.from_moodle) or wanted & set(MoodleForm.base_fields):
            wanted |= set(MoodleForm.base_fields)
        if report and any(problem.unmapped == "keep_grades" for problem in report.findings.problems):
            wanted.add("keep_grades")
        self.fields["remove_missing"].label = "Remove the stored rows that are not in the files"
        if report and report.removable:
            wanted.add("remove_missing")
            self.fields["remove_missing"].label += f" ({report.removable:,})"
        self.fields = {name: field for name, field in self.fields.items() if name in wanted}
        self.questions: dict[str, Entry] = {}
        asked = {question[0].key: question for question in _questions(report)} if report else {}
        for number, (entry, label, meanings) in enumerate(list(asked.values())[:MAX_QUESTIONS]):
            self.questions[f"word_{number}"] = entry
            choices = _UNUSED + [(meaning, meaning) for meaning in meanings]
            self.fields[f"word_{number}"] = forms.ChoiceField(label=label, choices=choices, required=False)

    def chosen(self) -> Options:
        return replace(self.options, **{name: v for name, v in self.cleaned_data.items() if name not in self.questions})

    def entries(self) -> list[Entry]:
        answers = ((entry, self.cleaned_data[name]) for name, entry in self.questions.items())
        return [entry._replace(ours=meaning).checked() for entry, meaning in answers if meaning]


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
