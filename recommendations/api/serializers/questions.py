"""What the views in `views/questions.py` take and give."""

from rest_framework import serializers

from recommendations.api.inputs import InputSerializer, TextField
from recommendations.records.models import Advisor


class ContactSerializer(serializers.Serializer):
    name = serializers.CharField()
    email = serializers.CharField()
    booking_url = serializers.SerializerMethodField()

    def get_booking_url(self, advisor: Advisor) -> str:
        return advisor.mail_preference.booking_url if hasattr(advisor, "mail_preference") else ""


class QuestionRowSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    student_id = serializers.CharField()
    course_id = serializers.CharField(allow_null=True)
    text = serializers.CharField()
    asked_at = serializers.DateTimeField()
    answer = serializers.CharField()
    answered_by = serializers.CharField()
    answered_at = serializers.DateTimeField(allow_null=True)


class QuestionsPostSerializer(InputSerializer):
    text = TextField()
    course_id = TextField(default="")


class AnswerPostSerializer(InputSerializer):
    text = TextField()


class SharedNoteSerializer(serializers.Serializer):
    text = serializers.CharField()
    author_name = serializers.CharField(source="signed_by")
    created_at = serializers.DateTimeField()
