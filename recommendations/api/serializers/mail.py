"""What the views in `views/mail.py` take and give."""

from rest_framework import serializers

from recommendations.advising.casework.models import Mail
from recommendations.api.inputs import InputSerializer, TextField


class MessageSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    student_id = serializers.CharField()
    advisor_name = serializers.CharField()
    to = serializers.CharField()
    subject = serializers.CharField()
    body = serializers.CharField()
    state = serializers.ChoiceField(choices=Mail.State.values)
    error = serializers.CharField()
    created_at = serializers.DateTimeField()
    finished_at = serializers.DateTimeField(allow_null=True)


class MessagesPostSerializer(InputSerializer):
    subject = TextField()
    body = TextField()
    mark_contacted = serializers.BooleanField(default=True)


class MailDraftQuerySerializer(InputSerializer):
    key = TextField()


class DraftSerializer(serializers.Serializer):
    subject = serializers.CharField()
    body = serializers.CharField()
    obstacle = serializers.CharField(help_text="Why nothing can be sent to this student. Blank if it can.")


class PreferenceSerializer(serializers.Serializer):
    address = serializers.CharField()
    digest = serializers.BooleanField()
    can_send = serializers.BooleanField()


class MailSettingsPutSerializer(InputSerializer):
    address = TextField()
    digest = serializers.BooleanField()


class MailTemplateSerializer(serializers.Serializer):
    key = serializers.CharField()
    own = serializers.BooleanField(help_text="Only the advisor's own can be changed. Their `key` is their id.")
    name = serializers.CharField()
    subject = serializers.CharField()
    body = serializers.CharField()


class MailTemplatesPostSerializer(InputSerializer):
    name = TextField()
    subject = TextField()
    body = TextField()
