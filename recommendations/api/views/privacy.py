"""A student's rights over their data."""

from datetime import datetime
from typing import Annotated, Any

from django.http import Http404, HttpResponse

from recommendations.advising.audit import log
from recommendations.advising.privacy import files, rights
from recommendations.advising.privacy.views import as_download
from recommendations.api.callers import Audience
from recommendations.api.endpoints import Endpoint, operation
from recommendations.records.models import Student


class Rights:
    no_estimates: Annotated[bool, {"help_text": "Opted out of estimates of whether they might leave."}]
    no_training: Annotated[bool, {"help_text": "Opted out of being used to advise others."}]
    full_file_requested_at: datetime | None
    full_file_available_until: datetime | None


class Privacy(Endpoint):
    @operation(Audience.STUDENT, Rights)
    def get(self, student: Student) -> Any:
        """The student's opt-outs, and where their request for the full file stands."""
        return _rights(student)

    @operation(Audience.STUDENT, Rights, cost=5)
    def put(self, student: Student, no_estimates: bool, no_training: bool) -> Any:
        """Set both opt-outs."""
        rights.set_opt_outs(student, no_estimates, no_training)
        return _rights(student)


class Download(Endpoint):
    @operation(Audience.STUDENT, bytes, cost=10)
    def get(self, student: Student) -> HttpResponse:
        """Records, advice, plans and shared notes, as one JSON file."""
        log.record(self.viewer, "own data download", [student.pk])
        # The opt-out goes by the name that students know it by.
        return as_download(files.own_file(student), "my-data")


class FullFile(Endpoint):
    @operation(Audience.STUDENT, bytes, cost=10)
    def get(self, student: Student) -> HttpResponse:
        """Everything that is held about the student, once staff have released it."""
        if (released := rights.released_file(student)) is None:
            raise Http404
        log.record(self.viewer, "full file download", [student.pk])
        return as_download(released.content, "my-full-file")

    @operation(Audience.STUDENT, Rights, status=202)
    def post(self, student: Student) -> Any:
        """Ask staff for the full file."""
        rights.request_full_file(student)
        return _rights(student)


def _rights(student: Student) -> dict[str, Any]:
    waiting, released = rights.open_request(student), rights.released_file(student)
    return {
        "no_estimates": student.no_risk,
        "no_training": student.no_training,
        "full_file_requested_at": waiting and waiting.requested_at,
        "full_file_available_until": released
        and released.released_at
        and released.released_at + released.AVAILABLE_FOR,
    }
