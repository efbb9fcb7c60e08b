from datetime import date

import pytest

from recommendations.records.bulk import store_rows
from recommendations.records.models import RunningTotal, Student

pytestmark = pytest.mark.django_db


def test_rows_come_back_as_they_were_given():
    audit = {"audit_note": 'a "quoted" \\ word', "nested": [1.5, None]}
    store_rows([Student("007", name="Zoë 100% O'Neil\n", audit=audit, no_risk=True, no_training=False)])
    assert Student.objects.values_list("pk", "name", "audit", "no_risk").get() == (
        "007",
        "Zoë 100% O'Neil\n",
        audit,
        True,
    )


def test_a_row_with_a_stored_key_changes_only_the_named_fields_and_keeps_its_number():
    def total(student_id, **values):
        return RunningTotal(student_id=student_id, term_id="T", course_id="C", as_of=date(2026, 3, 1), **values)

    store_rows([first := total("S2", grade="4", missed=1)])
    rows = [total("S1", grade="5"), total("S2", grade="6", missed=2)]
    store_rows(rows, key=["student", "term", "course", "as_of"], updated=["grade"])
    assert rows[1].pk == first.pk
    assert set(RunningTotal.objects.values_list("pk", "grade", "missed")) == {
        (rows[0].pk, "5", None),
        (first.pk, "6", 1),
    }
