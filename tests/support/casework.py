"""A small synthetic university for the advisors' workspace: twelve students of CS, and one of Art."""

import email
import email.policy

from recommendations.advising.casework.screening.screen import screen_students
from recommendations.advising.people.access import Viewer
from recommendations.advising.people.models import Person
from recommendations.records.models import Student
from recommendations.runs import lifecycle
from recommendations.runs.models import Run, StudentRisk
from tests.support.university import make_tables, store

CS = [f"S{number:02}" for number in range(1, 13)]
TERMS = ["2025.1", "2025.2", "2026.1"]
# The study plan has two required courses in each semester.
PLAN = {f"C{semester}{letter}": semester for semester in (1, 2, 3, 4) for letter in "AB"}


def open_university(more_students=()):
    """Everyone is on plan, with 2026.1 in progress."""
    students = dict.fromkeys([*CS, *more_students], "CS") | {"ART1": "Art"}
    records = [
        f'"{student}",{TERMS[semester - 1]},{course},{"7,passed" if semester < 3 else ",in_progress"}'
        for student in students
        for course, semester in PLAN.items()
        if semester < 4
    ]
    courses = [f"{course},Course {course},6,{'C3A' if course == 'C4A' else ''}" for course in [*PLAN, "FREE"]]
    tables = {
        "terms": ["term", *TERMS, "2026.2"],
        "courses": ["course_id,title,credits,prerequisites", *courses],
        "students": ["student_id,programme,start_term", *(f'"{pk}",{name},2025.1' for pk, name in students.items())],
        "records": ["student_id,term,course_id,grade,status", *records],
        "curriculum": ["programme,course_id,group,semester", *(f"CS,{c},core,{n}" for c, n in PLAN.items())],
        "requirements": ["programme,group,credits", "CS,core,all"],
    }
    store(make_tables(max_attempts=3, max_credits=18, **{name: "\n".join(rows) for name, rows in tables.items()}))
    for pk in [*CS, "ART1"]:
        Student.objects.filter(pk=pk).update(name=f"Student {pk}", email=f"{pk.lower()}@example.edu")
    screen_students()


def viewer_for(advisor, student_id=None):
    person = Person.objects.create(
        issuer="https://moodle.example.edu", sub=advisor.moodle_user_id, advisor=advisor, student_id=student_id
    )
    return Viewer.of(person)


def publish_risks(risks, term="2026.2", flagged_from=0.5, first_reasons=None):
    """Publish a run that holds nothing but these figures. Those from `flagged_from` up are flagged."""
    card = {"coverage": None, "risk": {"usual_risk": 0.1, "flags_enrolled": True}}
    run = Run.objects.create(term=term, state=Run.State.KEPT, read_at="2026-01-01T00:00Z", card=card)
    reasons = [{"code": "not_passed_lately", "values": {"count": 1, "of": 2}}]
    for student_id, risk in risks.items():
        own = [first_reasons[student_id], *reasons] if student_id in (first_reasons or ()) else reasons
        values = {"risk": risk, "flagged": risk >= flagged_from, "reasons": own, "risk_if_passed": risk / 2}
        StudentRisk.objects.create(run=run, student_id=student_id, programme="CS", **values)
    lifecycle.publish(run)
    return run


class Mailbox:
    """The handler of an SMTP server. It gives the `answers` put there, and then accepts."""

    def __init__(self):
        self.messages, self.recipients, self.answers = [], [], []

    async def handle_DATA(self, server, session, envelope):
        if self.answers and self.answers[0] != "hang up":
            return self.answers.pop(0)
        self.messages.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        self.recipients += envelope.rcpt_tos
        if self.answers:
            self.answers.pop(0)
            server.transport.abort()
        return "250 OK"
