"""What the views in `views/mail.py` take and give."""

from rest_framework import serializers

from recommendations.advising.casework.models import Mail
from recommendations.api.inputs import InputSerializer, TextField
from recommendations.api.serializers.caseload import CaseloadFiltersSerializer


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
    booking_url = serializers.CharField()
    can_send = serializers.BooleanField()


class MailSettingsPutSerializer(InputSerializer):
    address = TextField()
    digest = serializers.BooleanField()
    booking_url = TextField(required=False, help_text="Where students book a meeting. If left out, it stays as it is.")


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


class GroupPreviewPostSerializer(CaseloadFiltersSerializer):
    subject = TextField()
    body = TextField()


class MessagePreviewSerializer(serializers.Serializer):
    to = serializers.CharField()
    subject = serializers.CharField()
    body = serializers.CharField()


class GroupPreviewSerializer(serializers.Serializer):
    messages = serializers.IntegerField(help_text="How many students would get the message.")
    first = MessagePreviewSerializer(allow_null=True)
    without_address = serializers.ListField(child=serializers.CharField(), help_text="Student ids.")
    sent_before = serializers.ListField(child=serializers.CharField(), help_text="Student ids.")
    fingerprint = serializers.CharField(help_text="Give it back to send exactly this.")


class GroupMessagePostSerializer(GroupPreviewPostSerializer):
    fingerprint = TextField()
    mark_contacted = serializers.BooleanField(default=False)


class GroupSentSerializer(serializers.Serializer):
    messages = serializers.IntegerField()
