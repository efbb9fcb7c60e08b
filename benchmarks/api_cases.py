"""Students with something behind every address of the API, and a valid body for every change."""

import random
from collections.abc import Callable
from datetime import timedelta
from functools import partial
from typing import NamedTuple

from django.core.files.uploadedfile import SimpleUploadedFile
from django.db.models import Model
from django.http import HttpResponse
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from recommendations.advising.casework.models import Flag, Mail, Note
from recommendations.advising.degrees import approvals, changing, rule_editing
from recommendations.advising.guidance.advice import advice_for
from recommendations.advising.guidance.week.timetable import week_for
from recommendations.advising.intentions.context import required_context_of
from recommendations.advising.people.access import students_of
from recommendations.advising.plans import editing, proposals, services
from recommendations.api.models import Token
from recommendations.api.urls import urlpatterns
from recommendations.jobs import running
from recommendations.records.models import Advisor, Appointment, Record, Student
from recommendations.records.moodle.models import Teaching
from recommendations.records.uploads.models import Upload
from recommendations.runs import lifecycle, published
from recommendations.runs.models import Run, StudentAdvice
from tests.support.people import appoint, launched
from tests.support.teachers import launched_teacher

HOST = {"HTTP_HOST": "localhost"}
KEYS = {pattern.name: list(pattern.pattern.converters) for pattern in urlpatterns}
# The key of an address, with who makes its subject and where.
MADE = {
    "question_id": ("student", "questions"),
    "flag_id": ("advisor", "new-flag"),
    "note_id": ("advisor", "notes"),
    "view_id": ("advisor", "saved-views"),
    "template_id": ("advisor", "mail-templates"),
    "mail_id": ("advisor", "messages"),
}


class Case(NamedTuple):
    """One student: what fills an address, who asks, and what is sent, by method and name.

    A body that depends on earlier changes is a function. `rows` are put back as they were before each change.
    """

    keys: dict[str, object]
    clients: dict[str, Client]
    bodies: dict[tuple[str, str], dict | Callable[[], dict]]
    rows: list[Model]

    def prepare(self, caller: str, method: str, name: str) -> Callable[[], HttpResponse]:
        if method != "get":
            for row in self.rows:
                fields = {field.attname: getattr(row, field.attname) for field in row._meta.concrete_fields}
                type(row).objects.filter(pk=row.pk).update(**fields)
        keys = self.keys
        if (method, caller) == ("post", "token") and name in ("runs", "cancel-run"):
            for run in Run.objects.filter(state=Run.State.QUEUED):
                lifecycle.stop(run)
            if name == "cancel-run":
                keys = keys | {"run_id": lifecycle.start("Benchmark").pk}
        path = reverse(f"api:{name}", kwargs={key: keys[key] for key in KEYS[name]})
        send, body = getattr(self.clients[caller], method), self.bodies.get((method, name), {})
        body = body() if callable(body) else body
        if method in ("get", "delete"):
            return partial(send, path, query_params=body)
        if name == "uploads":
            return partial(send, path, {"files": a_file()})
        return partial(send, path, body, "application/json")

    def send(self, caller: str, method: str, name: str) -> dict:
        if (response := self.prepare(caller, method, name)()).status_code >= 300:
            raise RuntimeError(f"{method.upper()} {name}: {response.text}")
        return response.json()


def a_file() -> SimpleUploadedFile:
    return SimpleUploadedFile("courses.csv", b"course_id,title\nNEW1,A new course")


def make_cases(count: int) -> list[Case]:
    """The advisor is appointed for every programme, which is the worst case."""
    first, *programmes = Student.objects.exclude(programme="").values_list("programme", flat=True).distinct()
    dean, colleague = appoint("Dean", programme=first), appoint("Colleague", programme=first)
    Appointment.objects.bulk_create(
        Appointment(advisor=advisor, programme=name) for name in programmes for advisor in (dean, colleague)
    )
    rights = dict.fromkeys(("uploads_records", "starts_runs", "publishes_runs", "reads_students", "reads_report"), True)
    token = Client(HTTP_AUTHORIZATION=f"Bearer {Token(name='Benchmark', **rights).issue()}", **HOST)
    staff = {"advisor": launched(advisor=dean, **HOST), "token": token}
    advised = published.current_run().advice.exclude(course_set=[]).filter(student__in=students_of(dean))
    unplanned = advised.filter(student__plans=None, student__course_choices=None).order_by("student")
    chosen = random.Random(2).sample(list(unplanned.values_list("pk", flat=True)), count)
    # One upload serves them all, since its preview reads every record.
    running.execute(
        upload := Upload.objects.get(pk=token.post(reverse("api:uploads"), {"files": a_file()}).json()["id"])
    )
    upload.refresh_from_db()
    return [make_case(advice, staff, colleague, upload) for advice in advised.filter(pk__in=chosen)]


def make_case(advice: StudentAdvice, staff: dict[str, Client], colleague: Advisor, upload: Upload) -> Case:
    student, course, term = advice.student, advice.course_set[0], advice.run.term
    Student.objects.filter(pk=student.pk).update(email="student@example.edu")
    plan = editing.create(student)
    proposals.fill(plan)
    editing.place(plan, course, term)
    services.send(plan)
    plan.refresh_from_db()
    text, today = "A few words.", timezone.localdate()
    template = {"name": f"For {student.pk}", "subject": text, "body": text}
    bodies = {
        ("post", "choices"): {"action": "pin", "course_id": course},
        ("put", "steering"): {"load": "fuller"},
        ("post", "accept"): lambda: {"course_ids": required_context_of(student).suggestion},
        ("post", "blocked-hours"): {"weekdays": [4], "starts": "13:00", "ends": "18:00"},
        ("put", "week-preferences"): {"day_part": "morning"},
        ("post", "section-pins"): partial(a_section, student),
        ("get", "calendar-file"): {"first_day": today, "last_day": today + timedelta(weeks=15)},
        ("post", "feedback"): lambda: {"course_id": [*advice_for(student).course_ids, course][0], "helpful": True},
        ("post", "plans"): {"fastest": True},
        ("put", "plan"): {"courses": plan.content()["courses"], "version": plan.version},
        ("delete", "plan"): {"version": plan.version},
        ("post", "plan-edits"): {"action": "pin", "course_id": course},
        ("get", "plan-candidates"): {"term": term},
        ("post", "plan-reviews"): {"approved": True, "version": plan.version},
        ("post", "questions"): {"text": text},
        ("post", "answer"): {"text": text},
        ("put", "privacy"): {"no_estimates": True, "no_training": True},
        ("post", "new-flag"): {"reason": text},
        ("post", "decisions"): {"action": "recommended", "course_id": course, "reason": text},
        ("delete", "decisions"): {"course_id": course},
        ("post", "notes"): {"text": text, "follow_up_on": today},
        ("post", "saved-views"): {"name": f"Around {student.pk}", "flag": "any"},
        ("post", "hand-overs"): {"student_ids": [student.pk], "advisor_id": colleague.pk},
        ("post", "messages"): {"subject": text, "body": text},
        ("put", "mail-settings"): {"address": "dean@example.edu", "digest": True},
        ("post", "mail-templates"): template,
        ("put", "mail-template"): template,
    }
    keys = {"student_id": student.pk, "course_id": course, "plan_id": plan.pk, "run_id": advice.run_id}
    keys |= {"programme": advice.programme, "file_format": "csv", "upload_id": upload.pk}
    case = Case(keys, {"student": launched(student.pk, **HOST)} | staff, bodies | degree_bodies(student), [])
    made = {key: case.send(caller, "post", name) for key, (caller, name) in MADE.items()}
    keys |= {key: row.get("id") or row["key"] for key, row in made.items()}
    case.send("advisor", "post", "decisions")
    taught_in = Record.objects.exclude(term=None).latest("pk").term_id
    case.clients["teacher"] = launched_teacher(student.pk, course, taught_in, **HOST)
    group = {"q": student.pk, "subject": text, "body": "To all."}
    note = {"text": "More.", "shared": True, "follow_up_on": None, "version": made["note_id"]["version"]}
    case.bodies.update(
        {
            ("post", "referrals"): {"enrolment_id": Teaching.objects.latest("pk").pk, "reason": text},
            ("post", "flag-state"): {"state": "contacted", "version": made["flag_id"]["version"]},
            ("put", "note"): note,
            ("post", "group-message-preview"): group,
            ("post", "group-messages"): lambda: (
                group | {"fingerprint": case.send("advisor", "post", "group-message-preview")["fingerprint"]}
            ),
            ("get", "mail-draft"): {"key": keys["template_id"]},
        }
    )
    (mail := Mail.objects.get(pk=keys["mail_id"])).state = Mail.State.FAILED
    case.rows.extend([plan, upload, mail, Flag.objects.get(pk=keys["flag_id"]), Note.objects.get(pk=keys["note_id"])])
    return case


def a_section(student: Student) -> dict:
    week = week_for(student)
    if not week or not week.meetings:
        return {}
    first = week.meetings[0]
    return {"course_id": first.course.course_id, "kind": first.kind, "section": first.section}


def degree_bodies(student: Student) -> dict:
    """What the student's records have no subject for is left out, and so refused."""
    context, bodies = required_context_of(student), {}
    for course_id in list(context.records.expectations.current)[:1]:
        bodies["post", "expectations"] = {"course_id": course_id, "expects_to_pass": False}
    for choice in changing.programme_choices(context)[:1]:
        bodies["get", "programme-change"] = {"programme": choice.programme}
    for one in approvals.approvable(student)[:1]:
        bodies["delete", "approvals"] = named = {"programme": one.programme, "requirement": one.requirement}
        bodies["post", "approvals"] = named | {"reason": "Seen."}

    def rules() -> dict:
        stored = rule_editing.stored_rule_set(context.records.programme, "")
        rows = [row._asdict() | {"note": f"For {student.pk}"} for row in stored.rows]
        return {"programme": stored.programme, "rows": rows, "version": stored.version}

    bodies["put", "degree-rules"] = rules
    bodies["post", "degree-rules-check"] = lambda: {key: value for key, value in rules().items() if key != "version"}
    return bodies
