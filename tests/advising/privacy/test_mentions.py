import pytest
from django.apps import apps

from recommendations.advising.casework.models import Flag, Note
from recommendations.advising.privacy.erasure import erase
from recommendations.advising.privacy.free_text import NOT_FREE_TEXT, free_text_columns, mentions_of, strike_out
from recommendations.records.models import Course, Rule, Student

TEXTS = {
    "Liam Popescu": {
        "Ask Popescu, Liam about it": "Ask [erased] about it",
        "POPESCU LIAM and liam popescu": "[erased] and [erased]",
        "L. Popescu's group, with Liam P.": "[erased]'s group, with [erased].",
        "Mr Popescu rang": "Mr [erased] rang",
        "0054321, 54321, lp@example.edu, lpopescu": "[erased], [erased], [erased], [erased]",
        "Liam Berg, Liam B. and Liam, in room 543210": "Liam Berg, Liam B. and Liam, in room 543210",
    },
    "Bo Li": {
        "Bo Li, or Li, Bo, or just Bo": "[erased], or [erased], or just [erased]",
        "Bob likes Lima": "Bob likes Lima",
    },
    "Ana": {"Ana is her flatmate": "[erased] is her flatmate", "Analysis": "Analysis"},
    "李娜": {"Works with 李娜.": "Works with [erased]."},
    "José O’Neill-Álvarez": {"Jose O'Neill-Alvarez called": "[erased] called", "O well": "O well"},
    "May Law": {"May Law takes Law in May": "[erased] takes Law in May"},
    "Will Young": {"Will will be young": "[erased] will be young"},
}


@pytest.mark.parametrize("name", TEXTS)
def test_a_name_goes_however_it_is_written_and_other_words_stay(db, name):
    Course.objects.create(pk="L1", title="Contract Law")
    Student.objects.create(pk="0054321", name=name, email="lp@example.edu", username="lpopescu")
    other = Student.objects.create(pk="S2", name="Liam Berg")
    notes = Note.objects.bulk_create([Note(student=other, text=text) for text in TEXTS[name]])
    erase(["0054321"], by="test")
    assert {note.text: Note.objects.get(pk=note.pk).text for note in notes} == TEXTS[name]


def test_text_columns_are_searched_without_being_listed():
    columns = {f"{table._meta.label}.{column.name}" for table, column in free_text_columns()}
    assert {"casework.Note.text", "casework.Flag.reason", "plans.Plan.name", "admin.LogEntry.object_repr"} <= columns
    assert not {"casework.Flag.state", "records.Course.title"} & columns


def test_every_exemption_names_a_table():
    assert {name for table in apps.get_models() for name in (table._meta.label, table._meta.app_label)} >= NOT_FREE_TEXT


def test_a_name_that_is_also_a_code_or_a_requirement_damages_neither(student):
    Student.objects.filter(pk=student.pk).update(name="Thesis Manual")
    Rule.objects.create(programme="Other", requirement="Thesis", rule="approval", position=1)
    other = Student.objects.exclude(pk=student.pk).first()
    reason = {"code": "manual", "values": {"text": "Thesis is late, says Thesis Manual"}}
    flag = Flag.objects.create(student=other, kind="manual", reason=reason)
    strike_out(mentions_of(Student.objects.filter(pk=student.pk)))
    flag.refresh_from_db()
    assert flag.sentence == "Thesis is late, says [erased]"
