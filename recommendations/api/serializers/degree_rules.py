"""What the views in `views/degree_rules.py` take and give."""

from rest_framework import serializers

from recommendations.api.inputs import InputSerializer, TextField


class RuleRowSerializer(InputSerializer):
    requirement = TextField()
    rule = TextField()
    note = TextField(default="")


class PlainLineSerializer(serializers.Serializer):
    depth = serializers.IntegerField(help_text="0 for a requirement that is not part of another.")
    name = serializers.CharField()
    text = serializers.CharField()


class StoredRuleSetSerializer(serializers.Serializer):
    programme = serializers.CharField()
    title = serializers.CharField()
    from_term = serializers.CharField()
    version = serializers.CharField(source="stored.version")
    rows = RuleRowSerializer(many=True, source="stored.rows")
    plain_words = PlainLineSerializer(many=True, source="lines")


class TypedRuleSetSerializer(InputSerializer):
    programme = TextField()
    from_term = TextField(default="")
    rows = RuleRowSerializer(many=True)


class RuleSetPutSerializer(TypedRuleSetSerializer):
    version = TextField(default="", help_text="The version that was read, or blank for new rules.")


class AlterationSerializer(serializers.Serializer):
    student_id = serializers.CharField()
    was_complete = serializers.BooleanField()
    is_complete = serializers.BooleanField()
    missing_before = serializers.FloatField()
    missing_after = serializers.FloatField()
    standing_before = serializers.CharField()
    standing_after = serializers.CharField()
    open_before = serializers.IntegerField(help_text="How many requirements stay open if all that is ahead is passed.")
    open_after = serializers.IntegerField()


class ReviewSerializer(serializers.Serializer):
    plain_words = PlainLineSerializer(many=True, source="lines")
    impossible = serializers.ListField(child=serializers.CharField())
    students = serializers.IntegerField(source="alterations.total", help_text="The programme's current students.")
    compared = serializers.IntegerField(source="alterations.checked", help_text="Fewer where they were sampled.")
    altered = AlterationSerializer(many=True, source="alterations.changed")
