"""What all views of the API share: who may call them, finding a student within the caller's scope, and the audit log."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any, Protocol, TypeVar, cast

from django.db.models import Model, QuerySet
from django.http import Http404, HttpRequest
from django.http.response import HttpResponseBase
from django.utils.cache import add_never_cache_headers
from rest_framework.generics import GenericAPIView
from rest_framework.pagination import PageNumberPagination
from rest_framework.permissions import IsAuthenticated
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import Serializer
from rest_framework.throttling import BaseThrottle

from recommendations.advising.audit import log
from recommendations.advising.casework.converters import AnyText
from recommendations.advising.people.access import Viewer
from recommendations.advising.throttling import limits
from recommendations.api.callers import Audience, Caller
from recommendations.records.models import Student


class AboutStudent(Protocol):
    @property
    def student_id(self) -> str | None: ...


_Row = TypeVar("_Row", bound=Model)
_AboutStudent = TypeVar("_AboutStudent", bound=AboutStudent)


class Pagination(PageNumberPagination):
    page_size = 25
    max_page_size = 200
    page_size_query_param = "page_size"
    page_size_query_description = f"{page_size} unless given, and at most {max_page_size}."


class InAudience(IsAuthenticated):
    def has_permission(self, request: Request, view: Any) -> bool:
        if not super().has_permission(request, view):
            return False
        # A method that the view lacks has no audience. It gets its 405 afterwards.
        if view.operation in view.audiences:
            view.caller.admit(view.audience)
        return True


class CallerThrottle(BaseThrottle):
    def allow_request(self, request: Request, view: Any) -> bool:
        token, cost = view.caller.token, view.costs.get(view.operation, 1)
        if token:
            self.seconds_left = limits.charge_token(token.pk, cost)
        else:
            self.seconds_left = limits.charge_person(view.viewer.person.pk, cost)
        return not self.seconds_left

    def wait(self) -> float:
        return self.seconds_left


class CallerView(GenericAPIView):
    """`audiences` says whom each HTTP method is for, and `costs` how many requests it counts as, if more than one."""

    audiences: dict[str, Audience]
    costs: dict[str, int] = {}

    # OPTIONS is left out, because it would describe to a student what is for advisors.
    http_method_names = ["get", "head", "post", "put", "patch", "delete"]
    permission_classes = [InAudience]
    throttle_classes = [CallerThrottle]
    pagination_class = Pagination

    @property
    def caller(self) -> Caller:
        return cast(Caller, self.request.user)

    @property
    def viewer(self) -> Viewer:
        return self.caller.viewer

    @property
    def operation(self) -> str:
        """The request's method. HEAD is answered by the handler for GET."""
        return "GET" if self.request.method == "HEAD" else str(self.request.method)

    @property
    def audience(self) -> Audience:
        return self.audiences[self.operation]

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        response = super().dispatch(request, *args, **kwargs)
        add_never_cache_headers(response)
        return response

    def get_student(self, student_id: str) -> Student:
        """The student, if the caller may name them in this operation. Anyone else is a 404."""
        return self.audited(find_by_id(self.caller.students(self.audience), student_id))

    def audited(self, found: _AboutStudent) -> _AboutStudent:
        """Writes to the audit log that the caller has reached this student's flag, note or other row."""
        self._log_access([found.student_id])
        return found

    def get_page(self, rows: Any) -> list[Any]:
        return list(self.paginate_queryset(rows) or [])

    def paginated(self, serializer_class: type[Serializer], rows: Any) -> Response:
        """The page of a list or queryset that was asked for."""
        return self.get_paginated_response(serializer_class(self.get_page(rows), many=True).data)

    def get_paginated_response(self, data: Any) -> Response:
        # Where the address names a student, the access has been logged already.
        if not self.kwargs:
            self._log_access(row.get("student_id") for row in data)
        return super().get_paginated_response(data)

    def _log_access(self, student_ids: Iterable[str | None]) -> None:
        own_id = self.caller.student and self.caller.student.pk
        if others := {student_id for student_id in student_ids if student_id and student_id != own_id}:
            route = self.request.resolver_match.url_name if self.request.resolver_match else ""
            log.record(self.viewer, f"API: {self.request.method} {route}", others)


def find_by_id(rows: QuerySet[_Row], text: str) -> _Row:
    """The row with this id, or a 404. An id that no address can hold, such as `..`, comes escaped as on the pages."""
    spellings = [text]
    with suppress(ValueError):
        spellings.append(AnyText().to_python(text))
    for spelling in dict.fromkeys(spellings):
        if found := rows.filter(pk=spelling).first():
            return found
    raise Http404
