"""What the views in `views/advice.py` take and give."""

from typing import Any

from rest_framework import serializers

from recommendations.advising.guidance import lookup
from recommendations.advising.guidance.shapes import State
from recommendations.api.inputs import (
    ChoiceField,
    InputSerializer,
    NumberField,
    TextField,
)
from recommendations.api.serializers.courses import CourseFieldsSerializer, CourseNameSerializer
from recommendations.engine.steering.preferences import Load


class GradesQuerySerializer(InputSerializer):
    grades = serializers.BooleanField(
        default=False, help_text="Asks for grade estimates. They come only where the institution allows it."
    )


class StatementSerializer(serializers.Serializer):
    code = serializers.CharField()
    text = serializers.CharField()


class StaffWordSerializer(CourseFieldsSerializer):
    kind = serializers.CharField()
    text = serializers.CharField()
    reason = serializers.CharField()
    by = serializers.CharField()
    at = serializers.DateTimeField()
    waiver_id = serializers.IntegerField(allow_null=True)


class OutlookSerializer(serializers.Serializer):
    chance = serializers.CharField()
    grade_range = serializers.CharField()


class SeatWarningSerializer(serializers.Serializer):
    seats_left = serializers.IntegerField()
    fallback = CourseNameSerializer(allow_null=True, help_text="It could take the course's place in the same week.")
    text = serializers.CharField()


class CurrentCourseSerializer(CourseFieldsSerializer):
    expects_to_pass = serializers.BooleanField(allow_null=True, help_text="The student's word, if they have given it.")
    may_retake = serializers.BooleanField(help_text="The advice allows for a retake.")
    plan_b = serializers.CharField()


class CardSerializer(CourseFieldsSerializer):
    reasons = StatementSerializer(many=True)
    conditions = StatementSerializer(many=True)
    requirement = serializers.CharField()
    required = serializers.BooleanField()  # type: ignore[assignment]
    unlocks = CourseNameSerializer(many=True)
    attempts = serializers.IntegerField()
    last_attempt = serializers.BooleanField()
    pinned = serializers.BooleanField()
    newly_open = serializers.BooleanField()
    recommended = serializers.BooleanField()
    staff = StaffWordSerializer(many=True)
    outlook = OutlookSerializer(source="estimate", allow_null=True)
    url = serializers.CharField(help_text="The course in Moodle, or blank.")
    if_retake = serializers.BooleanField(help_text="It is in progress, and advised only if it has to be retaken.")
    seats = SeatWarningSerializer(allow_null=True, help_text="For a course of the set that is likely to fill.")


class WaitingSerializer(CourseFieldsSerializer):
    pinned = serializers.BooleanField()
    recommended = serializers.BooleanField()
    why = StatementSerializer(many=True)


class SetAsideSerializer(CourseFieldsSerializer):
    why = StatementSerializer()


class SemesterSerializer(serializers.Serializer):
    term = serializers.CharField()
    taken = serializers.FloatField()
    passed = serializers.FloatField()
    open = serializers.BooleanField()


class WorkloadSerializer(serializers.Serializer):
    credits = serializers.FloatField()
    registered_credits = serializers.FloatField()
    limit = serializers.FloatField()
    limit_stated = serializers.BooleanField()
    in_credits = serializers.BooleanField()
    estimated = serializers.BooleanField()
    comparison = StatementSerializer(allow_null=True)
    past = SemesterSerializer(many=True)


class PeerCourseSerializer(CourseFieldsSerializer):
    passed = serializers.IntegerField()
    took = serializers.IntegerField(allow_null=True)


class PeerGroupSerializer(serializers.Serializer):
    size = serializers.IntegerField()
    description = serializers.CharField()
    courses = PeerCourseSerializer(many=True)


class ControlsSerializer(serializers.Serializer):
    weights = serializers.DictField(child=serializers.IntegerField())
    departments = serializers.ListField(child=serializers.CharField())
    load = serializers.CharField()
    load_unmet = serializers.BooleanField()
    department_choices = serializers.ListField(child=serializers.CharField())
    changed = serializers.BooleanField()


class MainPlanSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    graduation = serializers.CharField(allow_null=True)
    term_off = serializers.BooleanField()
    problems = serializers.ListField(child=serializers.CharField())


class OfferSerializer(serializers.Serializer):
    course_ids = serializers.ListField(
        child=serializers.CharField(), help_text="Post these to `accept/` to take the offer."
    )
    credits = serializers.FloatField()
    joining = CourseNameSerializer(many=True)
    leaving = CourseNameSerializer(many=True)


class CourseChangeSerializer(CourseFieldsSerializer):
    why = StatementSerializer(many=True)


class SuggestionChangesSerializer(serializers.Serializer):
    cause = StatementSerializer()
    joined = CourseChangeSerializer(many=True)
    left = CourseChangeSerializer(many=True)


class AdviceSerializer(serializers.Serializer):
    state = serializers.ChoiceField(choices=list(map(str, State)))
    term = serializers.CharField()
    semester = serializers.IntegerField()
    computed_at = serializers.DateTimeField(allow_null=True)
    chosen = CardSerializer(many=True)
    others = CardSerializer(many=True)
    registered = CourseNameSerializer(many=True)
    waiting = WaitingSerializer(many=True)
    set_aside = SetAsideSerializer(many=True)
    staff = StaffWordSerializer(many=True)
    workload = WorkloadSerializer(allow_null=True)
    peers = PeerGroupSerializer(allow_null=True)
    controls = ControlsSerializer(allow_null=True)
    notices = StatementSerializer(many=True)
    grades_allowed = serializers.BooleanField()
    grades_shown = serializers.BooleanField()
    plan = MainPlanSerializer(allow_null=True, help_text="The main plan. The set is its first term.")
    offer = OfferSerializer(allow_null=True, help_text="What is suggested, where the main plan has something else.")
    changes = SuggestionChangesSerializer(
        allow_null=True, help_text="What has changed since the student last took note."
    )
    current = CurrentCourseSerializer(many=True, help_text="The courses in progress.")
    has_week = serializers.BooleanField(help_text="The term has sections, so `week/` gives a timetable.")
    course_ids = serializers.ListField(child=serializers.CharField())


class ExpectationsPostSerializer(InputSerializer):
    course_id = TextField()
    expects_to_pass = serializers.BooleanField(allow_null=True, help_text="Null takes the student's word back.")


class ChoicesPostSerializer(InputSerializer):
    action = ChoiceField(choices=["pin", "postpone", "dismiss", "swap", "undo"])
    course_id = TextField()
    for_course_id = TextField(default="", help_text="In a swap, the course that comes in.")


class ChangedAdviceSerializer(serializers.Serializer):
    displaced = CourseNameSerializer(many=True, help_text="The courses that made room for a pinned or swapped one.")
    advice = AdviceSerializer()


class SteeringPutSerializer(InputSerializer):
    weights = serializers.DictField(child=NumberField(), allow_null=True, default=None)
    departments = serializers.ListField(child=TextField(), allow_null=True, default=None)
    load = ChoiceField(choices=list(Load), default="usual")


class AcceptancePostSerializer(InputSerializer):
    course_ids = serializers.ListField(child=TextField())
    end_term_off = serializers.BooleanField(default=False, help_text="Needed if the plan has that term as a term off.")


class CatalogueQuerySerializer(InputSerializer):
    q = TextField(default="", max_length=lookup.MAX_QUERY)
    page = serializers.IntegerField(default=1)


class PlaceSerializer(CourseFieldsSerializer):
    status = serializers.CharField()
    why = StatementSerializer(many=True)


class MatchesSerializer(serializers.Serializer):
    count = serializers.IntegerField()
    next = serializers.CharField(allow_null=True)
    previous = serializers.CharField(allow_null=True)
    results = PlaceSerializer(many=True)


class RouteStepSerializer(serializers.Serializer):
    term = serializers.CharField()
    courses = CourseNameSerializer(many=True)

    def to_representation(self, step: tuple[str, list[Any]]) -> dict[str, Any]:
        term, courses = step
        return super().to_representation({"term": term, "courses": courses})


class RouteSerializer(serializers.Serializer):
    steps = RouteStepSerializer(many=True)
    blockers = serializers.ListField(child=serializers.CharField())


class CourseDetailSerializer(serializers.Serializer):
    place = PlaceSerializer()
    term = serializers.CharField()
    description = serializers.CharField()
    prerequisites = serializers.CharField()
    corequisites = serializers.CharField()
    equivalents = serializers.CharField()
    card = CardSerializer(allow_null=True)
    advised = serializers.BooleanField()
    staff = StaffWordSerializer(many=True)
    peers = PeerGroupSerializer(allow_null=True)
    route = RouteSerializer(allow_null=True)
    url = serializers.CharField(help_text="The course in Moodle, or blank.")
    grades_allowed = serializers.BooleanField()


class WhatIfQuerySerializer(GradesQuerySerializer):
    retake = TextField(default="")


class StepSerializer(serializers.Serializer):
    term = serializers.CharField()
    course_ids = serializers.ListField(child=serializers.CharField())


class WaySerializer(serializers.Serializer):
    term = serializers.CharField(allow_null=True)
    semesters = serializers.IntegerField()
    steps = StepSerializer(many=True)
    shortest = serializers.BooleanField()
    blockers = serializers.ListField(child=serializers.CharField())


class ScenarioSerializer(serializers.Serializer):
    name = serializers.CharField()
    is_current = serializers.BooleanField()
    courses = CourseNameSerializer(many=True)
    credits = serializers.FloatField()
    expected = serializers.ListField(
        child=serializers.IntegerField(),
        allow_null=True,
        help_text="The least and most credits to expect, with `grades`.",
    )
    graduation = WaySerializer(allow_null=True)
    last_attempts = CourseNameSerializer(many=True)


class FeedbackPostSerializer(InputSerializer):
    course_id = TextField()
    helpful = serializers.BooleanField()
    comment = TextField(default="")


class GivenFeedbackSerializer(serializers.Serializer):
    course_id = serializers.CharField()
    term = serializers.CharField()
    helpful = serializers.BooleanField()
    comment = serializers.CharField()
    given_at = serializers.DateTimeField()
