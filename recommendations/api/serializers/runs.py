"""What the views in `views/runs.py` take and give."""

from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from recommendations.api.inputs import ChoiceField, InputSerializer, TextField
from recommendations.records.models import ID_LENGTH
from recommendations.runs import lifecycle
from recommendations.runs.models import Run


class RunsQuerySerializer(InputSerializer):
    state = ChoiceField(choices=Run.State.values, allow_null=True, default=None)
    term = TextField(default="")


class RunRowSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    term = serializers.CharField()
    state = serializers.ChoiceField(choices=Run.State.values)
    started_by = serializers.CharField()
    error = serializers.CharField()
    student_count = serializers.IntegerField(allow_null=True)
    model_version = serializers.CharField()
    fingerprint = serializers.CharField()
    created_at = serializers.DateTimeField()
    finished_at = serializers.DateTimeField(allow_null=True)
    published_at = serializers.DateTimeField(allow_null=True)


class RunsPostSerializer(InputSerializer):
    term = TextField(default="", max_length=ID_LENGTH)
    retrain = serializers.BooleanField(default=False, help_text="Train the models afresh even if little has changed.")


class RunProgressSerializer(serializers.Serializer):
    stage = serializers.CharField()
    share = serializers.FloatField()


class RunDetailSerializer(RunRowSerializer):
    progress = serializers.SerializerMethodField()
    messages = serializers.ListField(child=serializers.CharField())
    options = serializers.DictField(child=serializers.JSONField())
    comparison = serializers.DictField(child=serializers.JSONField(), help_text="How it differs from the run before.")

    @extend_schema_field(RunProgressSerializer(allow_null=True))
    def get_progress(self, run: Run) -> dict[str, Any] | None:
        if run.state not in Run.ACTIVE:
            return None
        stage, share = lifecycle.progress_of(run)
        return {"stage": stage, "share": share}
