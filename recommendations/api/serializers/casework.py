"""What the views in `views/casework.py` take and give."""

from rest_framework import serializers

from recommendations.advising.casework.student.models import Decision
from recommendations.api.inputs import ChoiceField, InputSerializer, TextField, VersionField


class StandingSerializer(serializers.Serializer):
    current = serializers.BooleanField()
    on_leave = serializers.BooleanField()
    programme = serializers.CharField()
    cohort = serializers.CharField()
    semester = serializers.IntegerField()


class AssignedToSerializer(serializers.Serializer):
    advisor_id = serializers.IntegerField()
    name = serializers.CharField(source="advisor")
    until = serializers.DateField(allow_null=True)


class RiskPointSerializer(serializers.Serializer):
    day = serializers.DateField()
    term = serializers.CharField()
    percent = serializers.IntegerField()


class RiskSerializer(serializers.Serializer):
    percent = serializers.IntegerField()
    term = serializers.CharField()
    reasons = serializers.ListField(child=serializers.CharField())
    reliability = serializers.CharField()
    if_passed = serializers.IntegerField(allow_null=True)
    points = RiskPointSerializer(many=True)


class CohortCreditsSerializer(serializers.Serializer):
    students = serializers.IntegerField()
    quartiles = serializers.ListField(child=serializers.FloatField())


class MoodleActivitySerializer(serializers.Serializer):
    course_id = serializers.CharField()
    term = serializers.CharField(source="term_id")
    last_access = serializers.DateTimeField(allow_null=True)
    last_access_known = serializers.BooleanField(help_text="False where Moodle hides the last access.")
    running_total = serializers.FloatField(allow_null=True)
    hidden_from_student = serializers.BooleanField()
    missed_items = serializers.IntegerField(allow_null=True)
    synced_at = serializers.DateTimeField()
    fresh = serializers.BooleanField()


class OverviewSerializer(serializers.Serializer):
    student_id = serializers.CharField()
    standing = StandingSerializer(allow_null=True)
    assigned_to = AssignedToSerializer(allow_null=True)
    risk = RiskSerializer(allow_null=True)
    cohort_credits = CohortCreditsSerializer(allow_null=True)
    activity = MoodleActivitySerializer(many=True)


class MomentSerializer(serializers.Serializer):
    at = serializers.DateTimeField()
    title = serializers.CharField()
    by = serializers.CharField()
    text = serializers.CharField()


class DecisionRowSerializer(serializers.Serializer):
    action = serializers.ChoiceField(choices=Decision.Action.values)
    course = serializers.CharField()
    reason = serializers.CharField()
    by = serializers.CharField(source="actor_name")
    at = serializers.DateTimeField()


class DecisionsPostSerializer(InputSerializer):
    action = ChoiceField(choices=[action for action in Decision.Action if action != Decision.Action.WITHDRAWN])
    course_id = TextField()
    reason = TextField()
    replaces = TextField(default="")


class DecisionsDeleteQuerySerializer(InputSerializer):
    course_id = TextField(default="")
    waiver_id = serializers.IntegerField(allow_null=True, default=None)


class NoteRowSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    student_id = serializers.CharField()
    flag_id = serializers.IntegerField(allow_null=True)
    author_name = serializers.CharField()
    text = serializers.CharField()
    shared = serializers.BooleanField()
    follow_up_on = serializers.DateField(allow_null=True)
    followed_up_at = serializers.DateTimeField(allow_null=True)
    created_at = serializers.DateTimeField()
    version = serializers.IntegerField()


class NotesPostSerializer(InputSerializer):
    text = TextField()
    shared = serializers.BooleanField(default=False)
    follow_up_on = serializers.DateField(allow_null=True, default=None)
    flag_id = serializers.IntegerField(allow_null=True, default=None)


class NoteVersionSerializer(serializers.Serializer):
    editor_name = serializers.CharField()
    text = serializers.CharField()
    shared = serializers.BooleanField()
    follow_up_on = serializers.DateField(allow_null=True)
    at = serializers.DateTimeField()


class NoteHistorySerializer(NoteRowSerializer):
    versions = NoteVersionSerializer(many=True, source="versions.all")


class OneNotePutSerializer(InputSerializer):
    version = VersionField()
    text = TextField()
    shared = serializers.BooleanField()
    follow_up_on = serializers.DateField(allow_null=True)
