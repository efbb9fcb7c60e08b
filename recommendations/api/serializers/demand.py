"""What the views in `views/demand.py` give."""

from rest_framework import serializers


class CourseDemandSerializer(serializers.Serializer):
    term = serializers.CharField()
    course_id = serializers.CharField()
    title = serializers.CharField()
    expected = serializers.FloatField(
        help_text="Enrolments from all programmes, as are `low`, `high` and `registered`."
    )
    low = serializers.IntegerField(help_text="The lower end of the 80% interval.")
    high = serializers.IntegerField()
    seats = serializers.IntegerField(allow_null=True)
    registered = serializers.IntegerField()
    expected_in_programme = serializers.FloatField()
    needed_by = serializers.IntegerField(help_text="The programme's students who graduate later without it this term.")
    planned = serializers.IntegerField(
        allow_null=True, help_text="The programme's students who have it in their main plan. Null for a small group."
    )


class CoursePairSerializer(serializers.Serializer):
    first_id = serializers.CharField()
    second_id = serializers.CharField()
    needed_by = serializers.IntegerField()
    expected = serializers.FloatField()
    clashes = serializers.BooleanField()


class PastForecastSerializer(serializers.Serializer):
    term = serializers.CharField()
    made_at = serializers.DateTimeField()
    expected = serializers.FloatField()
    enrolled = serializers.IntegerField()
    error = serializers.FloatField(help_text="The courses' absolute errors, added up, as a share of `enrolled`.")
    courses = serializers.IntegerField()
    within_interval = serializers.IntegerField()
