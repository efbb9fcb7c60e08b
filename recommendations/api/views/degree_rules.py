"""The registrar's degree rules."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from recommendations.advising.audit import log
from recommendations.advising.degrees import rule_editing
from recommendations.advising.degrees.rule_editing import RuleRow, RuleSet
from recommendations.api.callers import Audience
from recommendations.api.inputs import read_body
from recommendations.api.serializers.degree_rules import (
    ReviewSerializer,
    RuleSetPutSerializer,
    StoredRuleSetSerializer,
    TypedRuleSetSerializer,
)
from recommendations.api.views.base import CallerView
from recommendations.runs import histories


class DegreeRules(CallerView):
    audiences = {"GET": Audience.REGISTRAR, "PUT": Audience.REGISTRAR}
    costs = {"PUT": 5}

    @extend_schema(responses=StoredRuleSetSerializer(many=True))
    def get(self, request: Request) -> Response:
        """Each version of each programme's rules, as written and in plain words."""
        versions = self.get_page(rule_editing.read_backs(histories.catalogue()))
        rows = [
            one._asdict() | {"stored": rule_editing.stored_rule_set(one.programme, one.from_term)} for one in versions
        ]
        return self.get_paginated_response(StoredRuleSetSerializer(rows, many=True).data)

    @extend_schema(request=RuleSetPutSerializer, responses={204: None})
    def put(self, request: Request) -> Response:
        """Replace one version of a programme's rules, or add one. No rows remove it."""
        body = read_body(request, RuleSetPutSerializer)
        rule_editing.save(_rule_set(body), body["version"])
        return Response(status=204)


class DegreeRulesCheck(CallerView):
    audiences = {"POST": Audience.REGISTRAR}
    costs = {"POST": 20}

    @extend_schema(request=TypedRuleSetSerializer, responses=ReviewSerializer)
    def post(self, request: Request) -> Response:
        """Rules in plain words, those that nobody could meet, and whose audit they would alter. Nothing is saved."""
        review = rule_editing.review(_rule_set(read_body(request, TypedRuleSetSerializer)))
        if altered := review.alterations.changed:
            log.record(self.viewer, "API: POST degree-rules-check", [one.student_id for one in altered])
        return Response(ReviewSerializer(review).data)


def _rule_set(body: dict[str, Any]) -> RuleSet:
    return rule_editing.read_rule_set(body["programme"], body["from_term"], [RuleRow(**row) for row in body["rows"]])
