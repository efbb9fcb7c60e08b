"""A teacher, for tests that are not about the sync."""

from django.test import Client
from django.utils import timezone

from recommendations.advising.people import sessions
from recommendations.advising.people.models import Person, Site
from recommendations.records.moodle.models import Account, Activity, Teaching

TEACHER_USER_ID = 900_000_000


def launched_teacher(student_id, course_id, term, **options):
    """A test client with the session of someone who teaches this student, as a sync would have stored it."""
    key = {"student_id": student_id, "course_id": course_id, "term_id": term}
    activity, _ = Activity.objects.update_or_create(**key, defaults={"synced_at": timezone.now()})
    account, _ = Account.objects.get_or_create(
        student_id=student_id, defaults={"id": 10**9 + activity.pk, "name": "Name in Moodle"}
    )
    Teaching.objects.get_or_create(activity=activity, account=account, teacher_user_id=TEACHER_USER_ID)
    site, _ = Site.objects.get_or_create(owns_ids=True, defaults={"issuer": "https://moodle.example.edu"})
    person, _ = Person.objects.get_or_create(issuer=site.issuer, sub=TEACHER_USER_ID, is_teacher=True)
    client = Client(**options)
    client.cookies[sessions.COOKIE] = sessions.open_visit(person)
    return client
