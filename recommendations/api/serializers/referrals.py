"""What the views in `views/referrals.py` take and give. None of it names a student's id in the records."""

from rest_framework import serializers

from recommendations.advising.referrals.models import Referral
from recommendations.api.inputs import InputSerializer, TextField


class TaughtStudentSerializer(serializers.Serializer):
    enrolment_id = serializers.IntegerField(source="pk")
    course_id = serializers.CharField(source="activity.course_id")
    course_title = serializers.CharField()
    moodle_user_id = serializers.IntegerField(source="account_id")
    student_name = serializers.CharField()


class ReferralSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    student_name = serializers.CharField()
    course_title = serializers.CharField()
    reason = serializers.CharField()
    stage = serializers.ChoiceField(Referral.Stage.values)
    created_at = serializers.DateTimeField()


class ReferralsPostSerializer(InputSerializer):
    enrolment_id = serializers.IntegerField()
    reason = TextField()
