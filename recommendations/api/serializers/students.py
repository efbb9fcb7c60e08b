"""What the views in `views/students.py` take and give."""

from rest_framework import serializers

from recommendations.api.inputs import InputSerializer, TextField
from recommendations.engine.vocabulary import Status
from recommendations.records.models import NAME_LENGTH


class IdentitySerializer(serializers.Serializer):
    student_id = serializers.CharField(allow_null=True)
    is_advisor = serializers.BooleanField()
    name = serializers.CharField()
    token_expires_at = serializers.DateTimeField(allow_null=True)


class FreshnessSerializer(serializers.Serializer):
    institution = serializers.CharField(allow_null=True, source="name")
    records_changed_at = serializers.DateTimeField(allow_null=True, source="changed_at")
    synced_at = serializers.DateTimeField(allow_null=True)
    stale = serializers.BooleanField(allow_null=True)
    term = serializers.CharField(allow_null=True, source="run.term")
    computed_at = serializers.DateTimeField(allow_null=True, source="run.finished_at")


class StudentsQuerySerializer(InputSerializer):
    q = TextField(default="", max_length=NAME_LENGTH)
    programme = TextField(default="", max_length=NAME_LENGTH)


class StudentRowSerializer(serializers.Serializer):
    student_id = serializers.CharField()
    name = serializers.CharField()
    email = serializers.CharField()
    programme = serializers.CharField()
    start_term = serializers.CharField()
    outcome = serializers.CharField()
    outcome_term = serializers.CharField()
    credits_earned = serializers.FloatField(allow_null=True)


class AttemptSerializer(serializers.Serializer):
    term = serializers.CharField()
    course_id = serializers.CharField(source="course")
    title = serializers.CharField(source="course__title")
    grade = serializers.CharField()
    status = serializers.ChoiceField(choices=list(map(str, Status)))


class StudentRecordSerializer(StudentRowSerializer):
    transcript = AttemptSerializer(many=True)
