"""What the views in `views/degrees.py` take and give."""

from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from recommendations.advising.degrees.outline import RequirementLine
from recommendations.api.inputs import InputSerializer, TextField


class AuditedCourseSerializer(serializers.Serializer):
    course_id = serializers.CharField()
    title = serializers.CharField()
    stage = serializers.CharField()
    credits = serializers.FloatField()
    through = serializers.ListField(child=serializers.CharField())
    basis = serializers.CharField()
    remarks = serializers.ListField(child=serializers.CharField(), help_text="How it counts, or why it does not.")


class RequirementSerializer(serializers.Serializer):
    programme = serializers.CharField()
    name = serializers.CharField()
    note = serializers.CharField()
    rule = serializers.CharField(help_text="In plain words.")
    lacks = serializers.CharField(help_text="What is missing, in plain words.")
    conditions = serializers.ListField(child=serializers.CharField())
    unit = serializers.CharField(help_text="What the amounts count.")
    every_course = serializers.SerializerMethodField(help_text="Whether `unit` is courses.")
    needed = serializers.FloatField()
    done = serializers.FloatField()
    in_progress = serializers.FloatField()
    planned = serializers.FloatField()
    unconfirmed = serializers.FloatField()
    missing = serializers.FloatField()
    stage = serializers.CharField(help_text="The stage at which the requirement is met.")
    chosen = serializers.BooleanField(help_text="False for an alternative that is not being counted.")
    items = AuditedCourseSerializer(many=True)
    parts = serializers.SerializerMethodField(help_text="Requirements of the same shape.")

    def get_every_course(self, requirement: RequirementLine) -> bool:
        return requirement.unit == "courses"

    @extend_schema_field(serializers.ListField(child=serializers.DictField()))
    def get_parts(self, requirement: RequirementLine) -> list[Any]:
        return [self.to_representation(part) for part in requirement.parts]


class AuditedProgrammeSerializer(serializers.Serializer):
    programme = serializers.CharField()
    title = serializers.CharField()
    kind = serializers.CharField()
    complete = serializers.BooleanField()


class AlertSerializer(serializers.Serializer):
    kind = serializers.CharField()
    text = serializers.CharField()
    happened = serializers.BooleanField(help_text="False for a warning that comes ahead of the event.")


class DegreeProgressSerializer(serializers.Serializer):
    credits_earned = serializers.FloatField(source="credits")
    credits_in_progress = serializers.FloatField()
    average = serializers.FloatField(source="audit.average", allow_null=True)
    standing = serializers.CharField(help_text="good, probation or barred.")
    alerts = AlertSerializer(many=True)
    truncated = serializers.BooleanField()
    complete = serializers.BooleanField(source="audit.complete")
    exact = serializers.BooleanField(source="outline.exact", help_text="If false, less may be missing than is shown.")
    programmes = AuditedProgrammeSerializer(many=True, source="outline.programmes")
    requirements = RequirementSerializer(many=True, source="outline.requirements")
    others = AuditedCourseSerializer(many=True, source="outline.others")


class ProgrammeChoiceSerializer(serializers.Serializer):
    programme = serializers.CharField()
    title = serializers.CharField()
    kind = serializers.CharField()


class NearMinorSerializer(serializers.Serializer):
    programme = serializers.CharField()
    title = serializers.CharField()
    courses = serializers.IntegerField(help_text="How many more would complete it.")
    options = serializers.ListField(child=serializers.CharField(), help_text="The titles of courses that would count.")


class ProgrammeChoicesSerializer(serializers.Serializer):
    programmes = ProgrammeChoiceSerializer(many=True)
    near_minors = NearMinorSerializer(many=True)


class ProgrammeChangeQuerySerializer(InputSerializer):
    programme = TextField()
    replace = serializers.BooleanField(default=False, help_text="In place of the main degree. Otherwise it is added.")


class GraduationSerializer(serializers.Serializer):
    found = serializers.BooleanField()
    last_term = serializers.CharField(allow_null=True)
    terms = serializers.IntegerField()
    credits_missing = serializers.FloatField()
    blockers = serializers.ListField(child=serializers.CharField())


class ProgrammeChangeSerializer(serializers.Serializer):
    programme = serializers.CharField()
    title = serializers.CharField()
    replace = serializers.BooleanField()
    before = GraduationSerializer()
    after = GraduationSerializer()
    extra_terms = serializers.IntegerField(allow_null=True)
    counted = AuditedCourseSerializer(many=True)
    lost = AuditedCourseSerializer(many=True)
    requirements = RequirementSerializer(many=True, source="outline.requirements")


class ApprovalSerializer(serializers.Serializer):
    reason = serializers.CharField()
    granted_by = serializers.CharField()
    granted_at = serializers.DateTimeField()


class ApprovableSerializer(serializers.Serializer):
    programme = serializers.CharField()
    requirement = serializers.CharField()
    lifts_deadline = serializers.BooleanField()
    approval = ApprovalSerializer(allow_null=True)


class ApprovalsDeleteQuerySerializer(InputSerializer):
    programme = TextField()
    requirement = TextField()


class ApprovalsPostSerializer(ApprovalsDeleteQuerySerializer):
    reason = TextField()
