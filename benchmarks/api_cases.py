"""Students with something behind every address of the API, and a valid body for every change."""

import random
from typing import NamedTuple

from django.core.files.uploadedfile import SimpleUploadedFile
from django.http import HttpResponse
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from recommendations.advising.casework.models import Mail
from recommendations.advising.plans import editing, proposals, services
from recommendations.api.models import Token
from recommendations.api.urls import urlpatterns
from recommendations.jobs import running
from recommendations.records.models import Advisor, Appointment, Student
from recommendations.records.moodle.models import Teaching
from recommendations.records.uploads.models import Upload
from recommendations.runs import published
from recommendations.runs.models import StudentAdvice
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
    "upload_id": ("token", "uploads"),
    "run_id": ("token", "runs"),
}


class Case(NamedTuple):
    """One student: what fills an address, who asks, and what is sent, by method and name."""

    keys: dict[str, object]
    clients: dict[str, Client]
    bodies: dict[tuple[str, str], dict]

    def send(self, caller: str, method: str, name: str) -> HttpResponse:
        # Only a run that is under way can be cancelled, and only a whole one has figures or can be published.
        keys = self.keys if name == "cancel-run" else self.keys | {"run_id": self.keys["published"]}
        path = reverse(f"api:{name}", kwargs={key: keys[key] for key in KEYS[name]})
        send, body = getattr(self.clients[caller], method), self.bodies.get((method, name), {})
        if method in ("get", "delete"):
            return send(path, query_params=body)
        if name == "uploads":
            return send(path, {"files": SimpleUploadedFile("courses.csv", b"course_id,title\nNEW1,A new course")})
        return send(path, body, "application/json")


def make_cases(count: int) -> list[Case]:
    """The advisor is appointed for every programme, which is the worst case."""
    first, *programmes = Student.objects.exclude(programme="").values_list("programme", flat=True).distinct()
    dean, colleague = appoint("Dean", programme=first), appoint("Colleague", programme=first)
    Appointment.objects.bulk_create(
        Appointment(advisor=advisor, programme=name) for name in programmes for advisor in (dean, colleague)
    )
    rights = dict.fromkeys(("uploads_records", "starts_runs", "publishes_runs", "reads_students"), True)
    token = Client(HTTP_AUTHORIZATION=f"Bearer {Token(name='Benchmark', **rights).issue()}", **HOST)
    staff = {"advisor": launched(advisor=dean, **HOST), "token": token}
    advised = published.current_run().advice.exclude(course_set=[])
    unplanned = advised.filter(student__plans=None, student__course_choices=None).order_by("student")
    chosen = random.Random(2).sample(list(unplanned.values_list("pk", flat=True)), count)
    return [make_case(advice, staff, colleague) for advice in advised.filter(pk__in=chosen)]


def make_case(advice: StudentAdvice, staff: dict[str, Client], colleague: Advisor) -> Case:
    student, course, term = advice.student, advice.course_set[0], advice.run.term
    Student.objects.filter(pk=student.pk).update(email="student@example.edu")
    plan = editing.create(student)
    proposals.fill(plan)
    editing.place(plan, course, term)
    services.send(plan)
    plan.refresh_from_db()
    text, today = "A few words.", timezone.localdate().isoformat()
    template = {"name": f"For {student.pk}", "subject": text, "body": text}
    bodies = {
        ("post", "choices"): {"action": "pin", "course_id": course},
        ("put", "steering"): {"load": "fuller"},
        ("post", "accept"): {"course_ids": advice.course_set},
        ("post", "feedback"): {"course_id": course, "helpful": True},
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
    keys = {"student_id": student.pk, "course_id": course, "plan_id": plan.pk, "published": advice.run_id}
    keys |= {"programme": advice.programme, "file_format": "csv"}
    case, made = Case(keys, {"student": launched(student.pk, **HOST)} | staff, bodies), {}
    for key, (caller, name) in MADE.items():
        if (response := case.send(caller, "post", name)).status_code >= 300:
            raise RuntimeError(f"POST {name}: {response.text}")
        made[key] = response.json()
        keys[key] = made[key].get("id") or made[key]["key"]
    case.send("advisor", "post", "decisions")
    case.clients["teacher"] = launched_teacher(student.pk, course, student.records.last().term_id, **HOST)
    bodies["post", "referrals"] = {"enrolment_id": Teaching.objects.latest("pk").pk, "reason": text}
    Mail.objects.filter(pk=keys["mail_id"]).update(state=Mail.State.FAILED)
    running.execute(Upload.objects.get(pk=keys["upload_id"]))
    bodies["post", "flag-state"] = {"state": "contacted", "version": made["flag_id"]["version"]}
    bodies["put", "note"] = {
        "text": "More.",
        "shared": True,
        "follow_up_on": None,
        "version": made["note_id"]["version"],
    }
    bodies["post", "group-message-preview"] = group = {"q": student.pk, "subject": text, "body": "To all."}
    fingerprint = case.send("advisor", "post", "group-message-preview").json()["fingerprint"]
    bodies["post", "group-messages"] = group | {"fingerprint": fingerprint}
    bodies["get", "mail-draft"] = {"key": keys["template_id"]}
    return case
