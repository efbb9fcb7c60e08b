"""What the views in `views/plans.py` take and give."""

from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from recommendations.advising.plans.actions import Action
from recommendations.advising.plans.boards import Board, board_of
from recommendations.advising.plans.candidates import MAX_QUERY
from recommendations.advising.plans.models import Plan
from recommendations.api.inputs import (
    ChoiceField,
    InputSerializer,
    NumberField,
    TextField,
    VersionField,
)


class PlanReviewSerializer(serializers.Serializer):
    approved = serializers.BooleanField()
    comment = serializers.CharField()
    advisor_name = serializers.CharField()
    created_at = serializers.DateTimeField()


class RepeatsField(serializers.ListField):
    def __init__(self, **options: Any) -> None:
        pair = serializers.ListField(child=TextField(), min_length=2, max_length=2)
        help_text = "The further passes of courses that are repeated for credit, each as a course id and a term."
        super().__init__(child=pair, help_text=help_text, **options)


class PlanRowSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    student_id = serializers.CharField()
    name = serializers.CharField()
    is_main = serializers.BooleanField()
    version = serializers.IntegerField()
    status = serializers.ChoiceField(choices=Plan.Status.values)
    courses = serializers.DictField(child=serializers.CharField(), source="content.courses")
    repeats = RepeatsField()
    terms_off = serializers.ListField(child=serializers.CharField())
    max_credits = serializers.FloatField(allow_null=True)
    last_review = PlanReviewSerializer(allow_null=True)
    sent_at = serializers.DateTimeField(allow_null=True)
    changed_at = serializers.DateTimeField()


class PlansPostSerializer(InputSerializer):
    name = TextField(default="")
    copy_of = serializers.IntegerField(allow_null=True, default=None)
    fastest = serializers.BooleanField(default=False)


class EntrySerializer(serializers.Serializer):
    course_id = serializers.CharField()
    title = serializers.CharField()
    term = serializers.CharField()
    credits = serializers.FloatField(allow_null=True)
    requirement = serializers.CharField()
    pinned = serializers.BooleanField()
    registered = serializers.BooleanField()
    repeat = serializers.BooleanField()
    problems = serializers.ListField(child=serializers.CharField())
    notes = serializers.ListField(child=serializers.CharField())


class PlannedTermSerializer(serializers.Serializer):
    term = serializers.CharField()
    off = serializers.BooleanField()
    credits = serializers.FloatField()
    entries = EntrySerializer(many=True)
    problems = serializers.ListField(child=serializers.CharField())


class BoardSerializer(serializers.Serializer):
    limit = serializers.FloatField()
    terms = PlannedTermSerializer(many=True, source="columns")
    stranded = EntrySerializer(many=True)
    problems = serializers.SerializerMethodField()
    gaps = serializers.ListField(child=serializers.CharField())
    unconfirmed = serializers.ListField(child=serializers.CharField())
    suppositions = serializers.ListField(child=serializers.CharField())
    graduates = serializers.BooleanField()
    graduation = serializers.CharField(allow_null=True)
    broken = serializers.BooleanField()

    def get_problems(self, board: Board) -> list[str]:
        return [finding.text for finding in board.problems]


class CheckedPlanSerializer(PlanRowSerializer):
    board = serializers.SerializerMethodField()

    @extend_schema_field(BoardSerializer)
    def get_board(self, plan: Plan) -> dict[str, Any]:
        return BoardSerializer(board_of(plan)).data


class OnePlanPutSerializer(InputSerializer):
    courses = serializers.DictField(child=TextField())
    repeats = RepeatsField(default=list)
    version = VersionField()


class OnePlanDeleteQuerySerializer(InputSerializer):
    version = VersionField()


class PlanEditsPostSerializer(InputSerializer):
    action = ChoiceField(choices=list(map(str, Action)))
    course_id = TextField(default="")
    term = TextField(default="")
    name = TextField(default="")
    credits = NumberField(allow_null=True, default=None)


class PlanCandidatesQuerySerializer(InputSerializer):
    term = TextField()
    q = TextField(default="", max_length=MAX_QUERY)


class CandidatesSerializer(serializers.Serializer):
    entries = EntrySerializer(many=True)
    found = serializers.IntegerField()


class PlanProposalQuerySerializer(InputSerializer):
    repair = serializers.BooleanField(default=False)
    own_pace = serializers.BooleanField(
        default=False, help_text="Fills terms only up to the load that the student has managed."
    )


class ChangeSerializer(serializers.Serializer):
    course_id = serializers.CharField()
    title = serializers.CharField()
    before = serializers.CharField()
    after = serializers.CharField()
    was_pinned = serializers.BooleanField()


class ProposalSerializer(serializers.Serializer):
    version = serializers.IntegerField()
    courses = serializers.DictField(child=serializers.CharField())
    repeats = RepeatsField()
    board = BoardSerializer(allow_null=True)
    changes = ChangeSerializer(many=True)
    shortest = serializers.BooleanField()
    blockers = serializers.ListField(child=serializers.CharField())


class PlanReviewsPostSerializer(InputSerializer):
    approved = serializers.BooleanField()
    version = VersionField()
    comment = TextField(default="")
