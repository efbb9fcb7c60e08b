"""What the views in `views/clearance.py` take and give."""

from rest_framework import serializers

from recommendations.advising.clearance.lists import ClearanceList
from recommendations.api.inputs import ChoiceField, InputSerializer, TextField


class ClearanceQuerySerializer(InputSerializer):
    list = ChoiceField(choices=ClearanceList.values, default=ClearanceList.IF_PASSED.value)
    programme = TextField(default="")
    q = TextField(default="", help_text="Each word is looked for in the id and the name.")


class SignOffSerializer(serializers.Serializer):
    completion = serializers.CharField(help_text="`complete`, or `if_passed`.")
    comment = serializers.CharField()
    signed_by = serializers.CharField()
    signed_at = serializers.DateTimeField()
    withdrawn_by = serializers.CharField()
    withdrawn_at = serializers.DateTimeField(allow_null=True)


class StoredSignOffSerializer(SignOffSerializer):
    audit = serializers.DictField(help_text="The audit as it was signed.")


class ClearanceRowSerializer(serializers.Serializer):
    student_id = serializers.CharField()
    name = serializers.CharField()
    programme = serializers.CharField()
    current = serializers.BooleanField()
    credits = serializers.FloatField()
    average = serializers.FloatField(allow_null=True)
    completion = serializers.CharField(help_text="`complete`, `if_passed`, `short`, or blank for further off.")
    lacking = serializers.ListField(child=serializers.CharField())
    sign_off = SignOffSerializer(allow_null=True)
    holds = serializers.BooleanField(allow_null=True, help_text="Null without a sign-off.")


class StudentClearanceSerializer(serializers.Serializer):
    audit = serializers.DictField(source="audit.content", help_text="Today's.")
    version = serializers.CharField(source="audit.version")
    can_be_signed = serializers.BooleanField(source="audit.can_be_signed")
    holds = serializers.BooleanField(allow_null=True, help_text="Null without a sign-off in force.")
    sign_offs = StoredSignOffSerializer(many=True, help_text="The newest first.")


class SignOffPostSerializer(InputSerializer):
    version = TextField(help_text="That of the audit that was read. If it has changed, nothing is signed.")
    comment = TextField(default="")
