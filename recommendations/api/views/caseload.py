"""An advisor's students as a list, who looks after whom, and figures about their programmes."""

from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import status
from rest_framework.request import Request
from rest_framework.response import Response

from recommendations.advising.casework.caseload import exporting, handing_over, listing
from recommendations.advising.casework.effect.report import effect_report
from recommendations.advising.casework.models import SavedView
from recommendations.advising.casework.programme import report
from recommendations.advising.paging import Pageable
from recommendations.advising.spreadsheet_downloads import FORMATS
from recommendations.api.callers import Audience
from recommendations.api.inputs import read_body, read_query
from recommendations.api.schema import FILE
from recommendations.api.serializers.caseload import (
    CaseloadFiltersSerializer,
    CaseloadRowSerializer,
    ColleagueSerializer,
    EffectReportSerializer,
    GroupsSerializer,
    HandedOverSerializer,
    HandOversPostSerializer,
    ProgrammeFiguresSerializer,
    ProgrammeSerializer,
    SavedViewsPostSerializer,
    ViewSerializer,
)
from recommendations.api.views.base import CallerView


class Caseload(CallerView):
    audiences = {"GET": Audience.ADVISOR}

    @extend_schema(parameters=[CaseloadFiltersSerializer], responses=CaseloadRowSerializer(many=True))
    def get(self, request: Request) -> Response:
        """The advisor's students with their risk and flags. Unless asked otherwise: the current ones, flagged first."""
        query = read_query(request, CaseloadFiltersSerializer)
        rows = listing.rows_of(self.get_page(Pageable(listing.ordered_ids(self.viewer, listing.Filters(**query)))))
        return self.get_paginated_response(CaseloadRowSerializer(rows, many=True).data)


class CaseloadExport(CallerView):
    audiences = {"GET": Audience.ADVISOR}
    costs = {"GET": 30}

    @extend_schema(parameters=[CaseloadFiltersSerializer], responses=FILE)
    def get(self, request: Request, file_format: str) -> HttpResponse:
        """Every matching student, as `csv` or `xlsx`."""
        query = read_query(request, CaseloadFiltersSerializer)
        if file_format not in FORMATS:
            raise Http404
        return exporting.export(self.viewer, listing.Filters(**query), file_format)


class CaseloadGroups(CallerView):
    audiences = {"GET": Audience.ADVISOR}

    @extend_schema(responses=GroupsSerializer)
    def get(self, request: Request) -> Response:
        """The values that the filters `programme` and `cohort` can take."""
        programmes, cohorts = listing.groups_of(self.viewer)
        groups = {"programmes": programmes, "cohorts": cohorts}
        return Response(GroupsSerializer(groups).data)


class SavedViews(CallerView):
    audiences = {"GET": Audience.ADVISOR, "POST": Audience.ACTING_ADVISOR}

    @extend_schema(responses=ViewSerializer(many=True))
    def get(self, request: Request) -> Response:
        """The advisor's saved filters."""
        return self.paginated(ViewSerializer, SavedView.objects.filter(advisor=self.viewer.advisor))

    @extend_schema(request=SavedViewsPostSerializer, responses={201: ViewSerializer})
    def post(self, request: Request) -> Response:
        """Save filters of the caseload under a name. A view of that name is replaced."""
        body = read_body(request, SavedViewsPostSerializer)
        view = listing.save_view(self.viewer, body.pop("name"), listing.Filters(**body))
        return Response(ViewSerializer(view).data, status.HTTP_201_CREATED)


class OneSavedView(CallerView):
    audiences = {"DELETE": Audience.ACTING_ADVISOR}

    @extend_schema(responses={204: None})
    def delete(self, request: Request, view_id: int) -> Response:
        """Delete a saved view."""
        view = get_object_or_404(SavedView, advisor=self.viewer.advisor, pk=view_id)
        view.delete()
        return Response(status=status.HTTP_204_NO_CONTENT)


class Colleagues(CallerView):
    audiences = {"GET": Audience.ADVISOR}

    @extend_schema(responses=ColleagueSerializer(many=True))
    def get(self, request: Request) -> Response:
        """The advisors to whom students can be handed over."""
        return self.paginated(ColleagueSerializer, handing_over.colleagues())


class HandOvers(CallerView):
    audiences = {"POST": Audience.ACTING_ADVISOR}
    costs = {"POST": 5}

    @extend_schema(request=HandOversPostSerializer, responses=HandedOverSerializer)
    def post(self, request: Request) -> Response:
        """Assign students, with their flags and follow-ups, to an advisor or to nobody.

        A colleague who could not see a student before can until the day `until`.
        """
        body = read_body(request, HandOversPostSerializer)
        lent = handing_over.assign(self.viewer, body["student_ids"], body["advisor_id"], body["until"])
        handed_over = {"students": len(set(body["student_ids"])), "lent": lent}
        return Response(HandedOverSerializer(handed_over).data)


class Programmes(CallerView):
    audiences = {"GET": Audience.ADVISOR}

    @extend_schema(responses=ProgrammeSerializer(many=True))
    def get(self, request: Request) -> Response:
        """The programmes for which the advisor is appointed."""
        return self.paginated(ProgrammeSerializer, [{"programme": name} for name in report.programmes_of(self.viewer)])


class OneProgramme(CallerView):
    audiences = {"GET": Audience.ADVISOR}

    @extend_schema(responses=ProgrammeFiguresSerializer)
    def get(self, request: Request, programme: str) -> Response:
        """Retention, blocking courses, planned seats and flags reached. Small groups are left out."""
        programme_figures = report.report(self.viewer, programme)
        return Response(ProgrammeFiguresSerializer(programme_figures).data)


class Effect(CallerView):
    audiences = {"GET": Audience.ADVISOR}
    costs = {"GET": 5}

    @extend_schema(responses=EffectReportSerializer)
    def get(self, request: Request) -> Response:
        """Whether outreach and advice helped, for any programme's advisors. A comparison with too few is null."""
        if not report.programmes_of(self.viewer):
            raise Http404
        return Response(EffectReportSerializer(effect_report()).data)
