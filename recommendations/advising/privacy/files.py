"""A student's data as a file: the part that they can take at any time, and the whole, which staff release."""

import base64
import json
from dataclasses import asdict
from typing import Any

from django.core.serializers.json import DjangoJSONEncoder
from django.db.models import QuerySet
from django.utils import timezone

from recommendations.advising.audit import log
from recommendations.advising.casework.models import Note
from recommendations.advising.privacy.holdings import held_about
from recommendations.records.models import RunningTotal, Student
from recommendations.runs.models import StudentAdvice

FORMAT = 1
# The tables that a student may download at any time. Any other needs a release by staff.
_OWN = {
    *("records.student", "records.record", "records.programmeenrolment", "records.waiver", "records.approval"),
    *("guidance.choice", "guidance.steering", "guidance.advisorchoice", "guidance.question", "guidance.feedback"),
    *("guidance.lastseen", "guidance.expectation", "guidance.weekpreferences"),
    *("plans.plan", "plans.plannedcourse", "plans.review"),
}
# Columns that even the full file leaves out: a secret, its own earlier copies, and advice that it holds unpacked.
_NEVER = {"people.person": "form_secret", "privacy.filerequest": "content", "runs.studentadvice": "content"}


class _Encoder(DjangoJSONEncoder):
    def default(self, value: Any) -> Any:
        """A packed column is given as Base64, so that a new one neither stops the file nor is missing from it."""
        return base64.b64encode(value).decode() if isinstance(value, bytes | memoryview) else super().default(value)


def own_file(student: Student) -> str:
    """Records, advice, plans and shared notes. It holds no risk, flag or private note."""
    tables: dict[str, list[Any]] = {
        label: list(rows.order_by("pk").values()) for label, rows in _tables(student).items() if label in _OWN
    }
    # A shared note may belong to a flag, so only the columns that the student's page shows are given.
    tables["casework.note"] = [
        {"author_name": signed_by, "text": text, "created_at": created_at}
        for signed_by, text, created_at in Note.objects.shared_with(student)
        .order_by("pk")
        .values_list("signed_by", "text", "created_at")
    ]
    # What Moodle hides from the student stays hidden here too. Row numbers are left out, as their gaps would tell of it.
    totals = RunningTotal.objects.filter(student=student, hidden=False).order_by("term", "course", "as_of")
    tables["records.runningtotal"] = list(
        totals.values("term_id", "course_id", "as_of", "grade", "missed", "last_access")
    )
    # The opt-out goes by the name that the page and the API give it.
    for row in tables["records.student"]:
        row["no_estimates"] = row.pop("no_risk")
    return _as_json(student, tables)


def full_file(student: Student) -> str:
    # Imported here because it loads pandas, and the admin loads this module at start-up.
    from recommendations.runs.content import unpack

    tables: dict[str, Any] = {}
    for label, rows in (_tables(student) | {"people.person": student.people.all()}).items():
        columns = [field.attname for field in rows.model._meta.concrete_fields if field.name != _NEVER.get(label)]
        tables[label] = list(rows.order_by("pk").values(*columns))
    for row in tables[StudentAdvice._meta.label_lower]:
        courses = unpack([StudentAdvice.objects.get(pk=row["id"]).content])[1]
        row["courses"] = json.loads(courses.to_json(orient="records"))
    tables["audit.entry"] = list(log.entries_about(student.pk).values("at", "role", "action"))
    return _as_json(student, tables)


def _tables(student: Student) -> dict[str, QuerySet]:
    tables: dict[str, QuerySet] = {}
    for rows in held_about(Student.objects.filter(pk=student.pk)):
        # Several keys may lead to the same table.
        label = rows.model._meta.label_lower
        tables[label] = tables[label] | rows if label in tables else rows
    return tables


def _as_json(student: Student, tables: dict[str, Any]) -> str:
    # The admin loads this module, and advice needs pandas.
    from recommendations.advising.guidance.advice import advice_for

    content = {
        "format": FORMAT,
        "student_id": student.pk,
        "made_at": timezone.now(),
        "advice": asdict(advice_for(student)),
        "tables": dict(sorted(tables.items())),
    }
    return json.dumps(content, cls=_Encoder, ensure_ascii=False, indent=1)
