"""A student's rights over their data."""

from datetime import datetime
from typing import Annotated, Any

from django.http import HttpResponse

from recommendations.advising.privacy import downloads, rights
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
        return downloads.own_data(self.viewer, student)


class FullFile(Endpoint):
    @operation(Audience.STUDENT, bytes, cost=10)
    def get(self, student: Student) -> HttpResponse:
        """Everything that is held about the student, once staff have released it."""
        return downloads.released_file(self.viewer, student)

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
        "full_file_available_until": released and released.available_until,
    }
