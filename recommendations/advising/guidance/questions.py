"""A student's questions to their advisors."""

from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from recommendations.advising.guidance.inputs import known_course, lock, written
from recommendations.advising.guidance.models import Question
from recommendations.engine.errors import InputError
from recommendations.records.models import Student

QUESTIONS_PER_DAY = 5


@transaction.atomic
def ask(student: Student, text: str, course_id: str = "") -> Question:
    """Sending an open question again, as a double click does, adds nothing."""
    text = written(text, _("Write your question first."))
    course = known_course(course_id) if course_id else None
    lock(student)
    if same := student.questions.filter(text=text, course=course, answered_at=None).first():
        return same
    if student.questions.filter(asked_at__gt=timezone.now() - timedelta(days=1)).count() >= QUESTIONS_PER_DAY:
        raise InputError(
            _("You can send %(limit)d questions a day. Please send this one tomorrow.") % {"limit": QUESTIONS_PER_DAY}
        )
    return student.questions.create(text=text, course=course)


@transaction.atomic
def answer(student: Student, question_id: int, text: str, by: str) -> Question:
    """An answer is never overwritten: of two advisors who answer at once, the second is told."""
    text = written(text, _("Write your answer first."))
    question = student.questions.select_for_update().filter(pk=question_id).first()
    if question is None:
        raise InputError(_("This student has no such question."))
    if not question.answered_at:
        question.answer, question.answered_by, question.answered_at = text, by, timezone.now()
        question.save()
    elif question.answer != text:
        raise InputError(_("%(name)s has already answered this question.") % {"name": question.answered_by})
    return question


def unanswered(students: QuerySet[Student]) -> QuerySet[Question]:
    """The oldest first."""
    waiting = Question.objects.filter(answered_at=None, student__in=students)
    return waiting.select_related("student", "course").order_by("asked_at", "pk")
