"""An advisor's students as a list, who looks after whom, and figures about their programmes."""

from datetime import date
from typing import Annotated, Any, TypedDict, Unpack

from django.http import Http404, HttpResponse

from recommendations.advising.casework.caseload import exporting, handing_over, listing
from recommendations.advising.casework.models import SavedView
from recommendations.advising.casework.programme import report
from recommendations.api.callers import Audience
from recommendations.api.endpoints import Endpoint, operation
from recommendations.api.serializing import one_of
from recommendations.api.views.flags import FlagSummary


class CaseloadFilters(TypedDict, total=False):
    q: str
    programme: str
    cohort: str
    status: Annotated[str, one_of(listing.CHOICES["status"])]
    flag: Annotated[str, one_of(listing.CHOICES["flag"])]
    assigned: Annotated[str, one_of(listing.CHOICES["assigned"])]
    sort: Annotated[str, one_of(listing.CHOICES["sort"])]


class CaseloadRow:
    student_id: str
    name: str
    email: str
    programme: Annotated[str, lambda row: row["main_programme"] or row["programme"]]
    cohort: str | None
    semester: int | None
    credits_earned: Annotated[float | None, {"source": "credits"}]
    current: bool | None
    on_leave: bool | None
    assigned_to: Annotated[str | None, {"source": "advisor"}]
    risk_percent: Annotated[int | None, {"source": "risk"}]
    flags: list[FlagSummary]


class Groups:
    programmes: list[str]
    cohorts: list[str]


class View:
    id: int
    name: str
    filters: dict[str, str]


class Colleague:
    id: int
    name: str


class HandedOver:
    students: int
    lent: Annotated[int, {"help_text": "How many of them the colleague could not see before, and now can for a time."}]


class Programme:
    programme: str


class Retention:
    cohort: str
    students: int
    stayed: list[int]


class Seats:
    course_id: str
    title: str
    students: int


class Blocker(Seats):
    unlocks: int


class Reach:
    label: str
    flags: int
    reached: int
    days: float | None


class ProgrammeFigures(Programme):
    term: str
    retention: list[Retention]
    blockers: list[Blocker]
    seats: list[Seats]
    reach: list[Reach]


class Caseload(Endpoint):
    @operation(Audience.ADVISOR, CaseloadRow, paged=True)
    def get(self, **filters: Unpack[CaseloadFilters]) -> Any:
        """The advisor's students with their risk and flags. Unless asked otherwise: the current ones, flagged first."""
        return listing.rows_of(self.page(listing.Pageable(self.viewer, listing.Filters(**filters))))


class CaseloadExport(Endpoint):
    @operation(Audience.ADVISOR, bytes, cost=30)
    def get(self, file_format: str, **filters: Unpack[CaseloadFilters]) -> HttpResponse:
        """Every matching student, as `csv` or `xlsx`."""
        if file_format not in exporting.FORMATS:
            raise Http404
        return exporting.export(self.viewer, listing.Filters(**filters), file_format)


class CaseloadGroups(Endpoint):
    @operation(Audience.ADVISOR, Groups)
    def get(self) -> Any:
        """The values that the filters `programme` and `cohort` can take."""
        programmes, cohorts = listing.groups_of(self.viewer)
        return {"programmes": programmes, "cohorts": cohorts}


class SavedViews(Endpoint):
    @operation(Audience.ADVISOR, View, paged=True)
    def get(self) -> Any:
        """The advisor's saved filters."""
        return self.page(SavedView.objects.filter(advisor=self.viewer.advisor))

    @operation(Audience.ACTING_ADVISOR, View, status=201)
    def post(self, name: str, **filters: Unpack[CaseloadFilters]) -> Any:
        """Save filters of the caseload under a name. A view of that name is replaced."""
        return listing.save_view(self.viewer, name, listing.Filters(**filters))


class OneSavedView(Endpoint):
    @operation(Audience.ACTING_ADVISOR)
    def delete(self, view: SavedView) -> None:
        """Delete a saved view."""
        view.delete()


class Colleagues(Endpoint):
    @operation(Audience.ADVISOR, Colleague, paged=True)
    def get(self) -> Any:
        """The advisors to whom students can be handed over."""
        return self.page(handing_over.colleagues())


class HandOvers(Endpoint):
    @operation(Audience.ACTING_ADVISOR, HandedOver, cost=5)
    def post(self, student_ids: list[str], advisor_id: int | None, until: date | None = None) -> Any:
        """Assign students, with their flags and follow-ups, to an advisor or to nobody.

        A colleague who could not see a student before can until the day `until`.
        """
        lent = handing_over.assign(self.viewer, student_ids, advisor_id, until)
        return {"students": len(set(student_ids)), "lent": lent}


class Programmes(Endpoint):
    @operation(Audience.ADVISOR, Programme, paged=True)
    def get(self) -> Any:
        """The programmes for which the advisor is appointed."""
        return self.page([{"programme": name} for name in report.programmes_of(self.viewer)])


class OneProgramme(Endpoint):
    @operation(Audience.ADVISOR, ProgrammeFigures)
    def get(self, programme: str) -> Any:
        """Retention, blocking courses, planned seats and flags reached. Small groups are left out."""
        return report.report(self.viewer, programme)
