"""Runs, for scripts. Nothing here names a student."""

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import status
from rest_framework.request import Request
from rest_framework.response import Response

from recommendations.api.callers import Audience
from recommendations.api.inputs import read_body, read_query, require_empty_body
from recommendations.api.serializers.runs import (
    RunDetailSerializer,
    RunRowSerializer,
    RunsPostSerializer,
    RunsQuerySerializer,
)
from recommendations.api.views.base import CallerView
from recommendations.runs import lifecycle
from recommendations.runs.models import Run


class Runs(CallerView):
    audiences = {"GET": Audience.RUN_WATCHER, "POST": Audience.RUN_STARTER}
    costs = {"POST": 300}

    @extend_schema(parameters=[RunsQuerySerializer], responses=RunRowSerializer(many=True))
    def get(self, request: Request) -> Response:
        """The runs, the newest first."""
        query = read_query(request, RunsQuerySerializer)
        filters = {name: value for name, value in (("state", query["state"]), ("term", query["term"])) if value}
        return self.paginated(
            RunRowSerializer, Run.objects.filter(**filters).defer("card", "comparison").order_by("-pk")
        )

    @extend_schema(request=RunsPostSerializer, responses={202: RunDetailSerializer})
    def post(self, request: Request) -> Response:
        """Queue a run, or join the same one that is still waiting. Without `term` it is for the next one."""
        body = read_body(request, RunsPostSerializer)
        run = _afresh(lifecycle.start(self.caller.signature, body["term"], retrain=body["retrain"]))
        return Response(RunDetailSerializer(run).data, status.HTTP_202_ACCEPTED)


class OneRun(CallerView):
    audiences = {"GET": Audience.RUN_WATCHER}

    @extend_schema(responses=RunDetailSerializer)
    def get(self, request: Request, run_id: int) -> Response:
        """A run. Ask again while `state` is `queued` or `running`."""
        run = get_object_or_404(Run, pk=run_id)
        return Response(RunDetailSerializer(run).data)


class CancelRun(CallerView):
    audiences = {"POST": Audience.RUN_STARTER}

    @extend_schema(request=None, responses=RunDetailSerializer)
    def post(self, request: Request, run_id: int) -> Response:
        """Stop a run that is under way. One that has ended stays as it is."""
        run = get_object_or_404(Run, pk=run_id)
        require_empty_body(request)
        lifecycle.stop(run)
        return Response(RunDetailSerializer(_afresh(run)).data)


class PublishRun(CallerView):
    audiences = {"POST": Audience.PUBLISHER}
    costs = {"POST": 300}

    @extend_schema(request=None, responses=RunDetailSerializer)
    def post(self, request: Request, run_id: int) -> Response:
        """Publish a run that is held for review, or roll back to an earlier one."""
        run = get_object_or_404(Run, pk=run_id)
        require_empty_body(request)
        lifecycle.publish(run)
        return Response(RunDetailSerializer(_afresh(run)).data)


def _afresh(run: Run) -> Run:
    return Run.objects.defer("card").get(pk=run.pk)
