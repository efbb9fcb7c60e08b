"""What the views in `views/flags.py` take and give."""

from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from recommendations.advising.casework.flags.episodes import episodes_of
from recommendations.advising.casework.flags.models import Flag, FlagEvent
from recommendations.advising.casework.queue.items import SECTIONS
from recommendations.api.inputs import ChoiceField, InputSerializer, TextField, VersionField


class TodayQuerySerializer(InputSerializer):
    section = ChoiceField(default="", choices=["", *SECTIONS])
    everyones = serializers.BooleanField(default=False)


class QueueItemSerializer(serializers.Serializer):
    source = serializers.CharField(help_text="`flag`, `due_flag`, `note`, `question`, `plan` or `mail`.")  # type: ignore[assignment]
    id = serializers.IntegerField(source="pk")
    urgency = serializers.FloatField()
    label = serializers.CharField()  # type: ignore[assignment]
    reason = serializers.CharField()
    since = serializers.DateField()
    news = serializers.CharField()
    owner = serializers.CharField()


class QueueEntrySerializer(serializers.Serializer):
    student_id = serializers.CharField()
    name = serializers.CharField()
    items = QueueItemSerializer(many=True)


class FlagsQuerySerializer(InputSerializer):
    student_id = TextField(default="")
    kind = ChoiceField(choices=Flag.Kind.values, allow_null=True, default=None)
    state = ChoiceField(choices=Flag.State.values, allow_null=True, default=None)
    past = serializers.BooleanField(default=False)


class FlagSummarySerializer(serializers.Serializer):
    id = serializers.IntegerField()
    kind = serializers.ChoiceField(choices=Flag.Kind.values)
    reason = serializers.CharField(source="sentence")
    state = serializers.ChoiceField(choices=Flag.State.values)
    urgency = serializers.FloatField()


class FlagRowSerializer(FlagSummarySerializer):
    student_id = serializers.CharField()
    live = serializers.BooleanField(source="is_live")
    news = serializers.CharField()
    outcome = serializers.CharField()
    owner = serializers.CharField(allow_null=True)
    due_on = serializers.DateField(allow_null=True)
    raised_at = serializers.DateTimeField()
    contacted_at = serializers.DateTimeField(allow_null=True)
    version = serializers.IntegerField()


class NewFlagPostSerializer(InputSerializer):
    reason = TextField()


class FlagChangeSerializer(serializers.Serializer):
    action = serializers.ChoiceField(choices=FlagEvent.Action.values)
    by = serializers.CharField(source="actor_name")
    detail = serializers.CharField()
    at = serializers.DateTimeField()


class FlagEpisodeSerializer(serializers.Serializer):
    term = serializers.CharField()
    risk = serializers.FloatField(allow_null=True, help_text="From 0 to 1, before the student was reached.")
    raised_at = serializers.DateTimeField()
    contacted_at = serializers.DateTimeField(allow_null=True)
    closed_at = serializers.DateTimeField(allow_null=True)
    outcome = serializers.CharField()
    came_back = serializers.BooleanField(allow_null=True, help_text="Null until the records can tell.")


class FlagHistorySerializer(FlagRowSerializer):
    events = FlagChangeSerializer(many=True, source="events.all")
    episodes = serializers.SerializerMethodField()

    @extend_schema_field(FlagEpisodeSerializer(many=True))
    def get_episodes(self, flag: Flag) -> list[dict[str, Any]]:
        return list(FlagEpisodeSerializer(episodes_of(flag), many=True).data)


class FlagStatePostSerializer(InputSerializer):
    state = ChoiceField(choices=Flag.State.values)
    version = VersionField()
    outcome = ChoiceField(choices=Flag.Outcome.values, allow_null=True, default=None)
    due_on = serializers.DateField(allow_null=True, default=None)
    note = TextField(default="")
