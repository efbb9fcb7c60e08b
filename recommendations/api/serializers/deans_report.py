"""What `views/deans_report.py` gives."""

from rest_framework import serializers

from recommendations.api.serializers.caseload import RetentionSerializer, SeatsSerializer


class CohortSerializer(RetentionSerializer):
    plan_semesters = serializers.IntegerField(allow_null=True, help_text="Null for programmes of different lengths.")
    graduated_on_time = serializers.IntegerField(allow_null=True, help_text="Null until that much time has passed.")
    graduated_in_extra_time = serializers.IntegerField(allow_null=True, help_text="Within 1.5 times the plan's length.")
    median_semesters = serializers.FloatField(allow_null=True, help_text="Of those who have graduated so far.")


class ProgrammeCohortsSerializer(serializers.Serializer):
    programme = serializers.CharField()
    length_is_assumed = serializers.BooleanField()
    cohorts = CohortSerializer(many=True)


class DemandAgainstSeatsSerializer(serializers.Serializer):
    course_id = serializers.CharField()
    title = serializers.CharField()
    expected = serializers.FloatField()
    low = serializers.IntegerField()
    high = serializers.IntegerField()
    seats = serializers.IntegerField(allow_null=True)


class StudentsReachedSerializer(serializers.Serializer):
    programme = serializers.CharField()
    flagged = serializers.IntegerField()
    reached = serializers.IntegerField()


class DeansReportSerializer(serializers.Serializer):
    institution = serializers.CharField()
    term = serializers.CharField()
    read_at = serializers.DateTimeField(allow_null=True)
    cohorts = CohortSerializer(many=True, help_text="The sum of `programmes` and `pooled_cohorts`.")
    programmes = ProgrammeCohortsSerializer(many=True)
    pooled_cohorts = CohortSerializer(many=True, help_text="The cohorts that are too small to show alone.")
    blockers = SeatsSerializer(many=True)
    demand = DemandAgainstSeatsSerializer(many=True)
    reach = StudentsReachedSerializer(allow_null=True)
    reach_by_programme = StudentsReachedSerializer(many=True)
    pooled_reach = StudentsReachedSerializer(allow_null=True)
