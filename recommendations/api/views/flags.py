"""What an advisor should do today, and why."""

from drf_spectacular.utils import extend_schema
from rest_framework import status
from rest_framework.request import Request
from rest_framework.response import Response

from recommendations.advising.casework.flags import actions
from recommendations.advising.casework.models import Flag
from recommendations.advising.casework.queue.items import Queue
from recommendations.advising.paging import Pageable
from recommendations.api.callers import Audience
from recommendations.api.inputs import read_body, read_query
from recommendations.api.serializers.flags import (
    FlagHistorySerializer,
    FlagRowSerializer,
    FlagsQuerySerializer,
    FlagStatePostSerializer,
    NewFlagPostSerializer,
    QueueEntrySerializer,
    TodayQuerySerializer,
)
from recommendations.api.views.base import CallerView


class Today(CallerView):
    audiences = {"GET": Audience.ADVISOR}

    @extend_schema(parameters=[TodayQuerySerializer], responses=QueueEntrySerializer(many=True))
    def get(self, request: Request) -> Response:
        """The queue: what waits for the advisor, by student, the most urgent first.

        With `everyones`, it also holds what colleagues own.
        """
        query = read_query(request, TodayQuerySerializer)
        queue = Queue(self.viewer, query["everyones"])
        entries = queue.entries(self.get_page(queue.student_ids(query["section"])), query["section"])
        rows = [{"student_id": student.pk, "name": student.name, "items": items} for student, items in entries]
        return self.get_paginated_response(QueueEntrySerializer(rows, many=True).data)


class Flags(CallerView):
    audiences = {"GET": Audience.ADVISOR}

    @extend_schema(parameters=[FlagsQuerySerializer], responses=FlagRowSerializer(many=True))
    def get(self, request: Request) -> Response:
        """The flags on the advisor's students, the most urgent first.

        Those that are closed, or whose cause has gone, come only with `past` or a closed `state`.
        """
        query = read_query(request, FlagsQuerySerializer)
        filters = {"student": query["student_id"], "kind": query["kind"], "state": query["state"]}
        flags = Flag.objects.visible_to(self.viewer).filter(**{name: value for name, value in filters.items() if value})
        if not query["past"] and query["state"] in (None, *Flag.UNCLOSED):
            flags = flags.live()
        order = ("-urgency", "pk")
        page = Flag.objects.filter(pk__in=self.get_page(Pageable(flags.order_by(*order)))).select_related("owner")
        return self.get_paginated_response(FlagRowSerializer(page.order_by(*order), many=True).data)


class NewFlag(CallerView):
    audiences = {"POST": Audience.ACTING_ADVISOR}

    @extend_schema(request=NewFlagPostSerializer, responses={201: FlagHistorySerializer})
    def post(self, request: Request, student_id: str) -> Response:
        """Raise a flag. The same reason again names the same flag."""
        student = self.get_student(student_id)
        body = read_body(request, NewFlagPostSerializer)
        flag = actions.raise_flag(self.viewer, student.pk, body["reason"])
        return Response(FlagHistorySerializer(flag).data, status.HTTP_201_CREATED)


class OneFlag(CallerView):
    audiences = {"GET": Audience.ADVISOR}

    @extend_schema(responses=FlagHistorySerializer)
    def get(self, request: Request, flag_id: int) -> Response:
        """A flag, with its history."""
        flag = self.audited(actions.flag_or_404(self.viewer, flag_id))
        return Response(FlagHistorySerializer(flag).data)


class FlagState(CallerView):
    audiences = {"POST": Audience.ACTING_ADVISOR}

    @extend_schema(request=FlagStatePostSerializer, responses=FlagHistorySerializer)
    def post(self, request: Request, flag_id: int) -> Response:
        """Say what has happened.

        `resolved` needs an `outcome`. `due_on` is when a contacted or snoozed flag comes back. `note` stays private.
        """
        flag = self.audited(actions.flag_or_404(self.viewer, flag_id))
        body = read_body(request, FlagStatePostSerializer)
        flag = actions.change_state(
            self.viewer, flag.pk, body["state"], body["outcome"] or "", body["due_on"], body["note"], body["version"]
        )
        return Response(FlagHistorySerializer(flag).data)
