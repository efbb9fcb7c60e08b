import pytest

from recommendations.advising.casework.flags.actions import raise_flag
from recommendations.advising.casework.notes.actions import add_note
from recommendations.advising.guidance import choices, questions
from recommendations.advising.people.access import Viewer
from recommendations.advising.people.models import Person
from recommendations.demo.synthetic import generate
from recommendations.records.models import Student
from tests.support.people import appoint
from tests.support.runs import publish
from tests.support.university import store


@pytest.fixture(scope="session")
def tables():
    return generate(300, seed=1)


@pytest.fixture
def student(db, tables, django_capture_on_commit_callbacks):
    """Someone with advice, a risk figure, a plan, a question, a flag and two notes."""
    store(tables)
    with django_capture_on_commit_callbacks(execute=True):
        run = publish(method="popular")
    with_set = [advice.student_id for advice in run.advice.filter(semester__gt=2) if advice.course_set]
    student = Student.objects.filter(pk__in=with_set, risks__isnull=False).earliest("pk")
    student.name, student.moodle_user_id = "Zoë Quillfeather", "4711"
    student.save()
    viewer = Viewer.of(Person.objects.create(issuer="x", sub="1", advisor=appoint(student_id=student.pk)))
    choices.accept(student)
    questions.ask(student, "May I take five?")
    raise_flag(viewer, student.pk, "Seems tired")
    add_note(viewer, student.pk, "See you on Monday", shared=True)
    add_note(viewer, student.pk, "Trouble at home", shared=False)
    return student
