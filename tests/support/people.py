"""Sessions for tests that are not about the launch itself."""

import uuid

from django.test import Client

from recommendations.advising.people import sessions
from recommendations.advising.people.models import Person
from recommendations.records.models import Advisor, Appointment


def appoint(name="Ada Advisor", programme="", student_id=None):
    advisor = Advisor.objects.create(moodle_user_id=uuid.uuid4().hex, name=name)
    Appointment.objects.create(advisor=advisor, programme=programme, student_id=student_id)
    return advisor


def session_cookie(student_id=None, advisor=None, locale="en"):
    person = Person.objects.create(
        issuer="https://moodle.example.edu", sub=uuid.uuid4().hex, student_id=student_id, advisor=advisor, locale=locale
    )
    return sessions.COOKIE, sessions.open_visit(person)


def launched(student_id=None, advisor=None, locale="en", **options):
    """A test client with the session of that student or advisor; with neither, of someone who is nobody here."""
    client = Client(**options)
    name, value = session_cookie(student_id, advisor, locale)
    client.cookies[name] = value
    return client
