"""The demand forecast, for programme advisors."""

from dataclasses import asdict

from django.http import Http404
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from recommendations.advising.casework.programme import report as programme_report
from recommendations.advising.demand import accuracy, report
from recommendations.api.callers import Audience
from recommendations.api.serializers.demand import CourseDemandSerializer, CoursePairSerializer, PastForecastSerializer
from recommendations.api.views.base import CallerView
from recommendations.runs.published import current_run


class Demand(CallerView):
    audiences = {"GET": Audience.ADVISOR}

    @extend_schema(responses=CourseDemandSerializer(many=True))
    def get(self, request: Request, programme: str) -> Response:
        """Next term's expected enrolment in the courses that the programme's students take. The fullest come first."""
        if programme not in programme_report.programmes_of(self.viewer):
            raise Http404
        if not (run := current_run()):
            return self.paginated(CourseDemandSerializer, [])
        seats = programme_report.planned_courses(self.viewer, programme, run.term)
        planned = {row["course_id"]: row["students"] for row in seats}
        page = report.with_registrations(run, self.get_page(report.courses_of(run, programme)))
        rows = [asdict(row) | {"term": run.term, "planned": planned.get(row.course_id)} for row in page]
        return self.get_paginated_response(CourseDemandSerializer(rows, many=True).data)


class CoursePairs(CallerView):
    audiences = {"GET": Audience.ADVISOR}

    @extend_schema(responses=CoursePairSerializer(many=True))
    def get(self, request: Request, programme: str) -> Response:
        """Courses that the programme's students need or want together, and that a timetable should keep apart."""
        if programme not in programme_report.programmes_of(self.viewer):
            raise Http404
        run = current_run()
        return self.paginated(CoursePairSerializer, report.pairs_of(run, programme) if run else [])


class PastForecasts(CallerView):
    audiences = {"GET": Audience.ADVISOR}

    @extend_schema(responses=PastForecastSerializer(many=True))
    def get(self, request: Request) -> Response:
        """How good the first forecast for each recent term was, over the whole institution."""
        if not programme_report.programmes_of(self.viewer):
            raise Http404
        return self.paginated(PastForecastSerializer, accuracy.past_forecasts())
