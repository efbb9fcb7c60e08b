"""What a student can ask for and decide. The page, the API and the admin all come here."""

from django.db import transaction
from django.utils import timezone

from recommendations.advising.audit import log
from recommendations.advising.casework.flags.from_risk import forget_opted_out
from recommendations.advising.privacy.files import full_file
from recommendations.advising.privacy.locks import runs_and_flags
from recommendations.advising.privacy.models import FileRequest
from recommendations.records import changes
from recommendations.records.models import Student
from recommendations.runs.models import StudentRisk


def set_opt_outs(student: Student, no_risk: bool, no_training: bool) -> None:
    """Risk figures go at once. The models forget a student at the next run."""
    if (student.no_risk, student.no_training) == (no_risk, no_training):
        return
    student.no_risk, student.no_training = no_risk, no_training
    with runs_and_flags():
        student.save(update_fields=["no_risk", "no_training"])
        if no_risk:
            StudentRisk.objects.filter(student=student).delete()
            forget_opted_out([student.pk])
        changes.announce("edit", [student.pk], catalogue=False)


def request_full_file(student: Student) -> FileRequest:
    return FileRequest.objects.get_or_create(student=student, released_at=None)[0]


def open_request(student: Student) -> FileRequest | None:
    return student.file_requests.filter(released_at=None).first()


def released_file(student: Student) -> FileRequest | None:
    """The newest release that can still be downloaded."""
    since = timezone.now() - FileRequest.AVAILABLE_FOR
    return student.file_requests.filter(released_at__gt=since).defer("content").first()


@transaction.atomic
def release(request: FileRequest, staff: log.Actor) -> None:
    waiting = FileRequest.objects.filter(pk=request.pk, released_at=None)
    if waiting.update(content=full_file(request.student), released_at=timezone.now(), released_by=str(staff)):
        log.record(staff, "full file released", [request.student_id])
