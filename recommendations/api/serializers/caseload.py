"""What the views in `views/caseload.py` take and give."""

from typing import Any

from rest_framework import serializers

from recommendations.advising.casework.caseload import listing
from recommendations.api.inputs import ChoiceField, InputSerializer, TextField
from recommendations.api.serializers.flags import FlagSummarySerializer


class CaseloadFiltersSerializer(InputSerializer):
    q = TextField(required=False)
    programme = TextField(required=False)
    cohort = TextField(required=False)
    status = ChoiceField(choices=listing.CHOICES["status"], required=False)
    flag = ChoiceField(choices=listing.CHOICES["flag"], required=False)
    assigned = ChoiceField(choices=listing.CHOICES["assigned"], required=False)
    sort = ChoiceField(choices=listing.CHOICES["sort"], required=False)


class CaseloadRowSerializer(serializers.Serializer):
    student_id = serializers.CharField()
    name = serializers.CharField()
    email = serializers.CharField()
    programme = serializers.SerializerMethodField()
    cohort = serializers.CharField(allow_null=True)
    semester = serializers.IntegerField(allow_null=True)
    credits_earned = serializers.FloatField(allow_null=True, source="credits")
    average = serializers.FloatField(allow_null=True)
    standing = serializers.CharField(allow_null=True, help_text="`good`, `probation` or `barred`. Blank after leaving.")
    credits_missing = serializers.FloatField(
        allow_null=True, help_text="Once the courses in progress and registered are passed. Null without degree rules."
    )
    expected_graduation = serializers.CharField(
        allow_null=True,
        help_text="A term, estimated from the missing credits and the student's pace. Blank if unknown.",
    )
    current = serializers.BooleanField(allow_null=True)
    on_leave = serializers.BooleanField(allow_null=True)
    assigned_to = serializers.CharField(allow_null=True, source="advisor")
    risk_percent = serializers.IntegerField(allow_null=True, source="risk")
    flags = FlagSummarySerializer(many=True)

    def get_programme(self, row: dict[str, Any]) -> str:
        return row["main_programme"] or row["programme"]


class GroupsSerializer(serializers.Serializer):
    programmes = serializers.ListField(child=serializers.CharField())
    cohorts = serializers.ListField(child=serializers.CharField())


class ViewSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    name = serializers.CharField()
    filters = serializers.DictField(child=serializers.CharField())


class SavedViewsPostSerializer(CaseloadFiltersSerializer):
    name = TextField()


class ColleagueSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    name = serializers.CharField()


class HandOversPostSerializer(InputSerializer):
    student_ids = serializers.ListField(child=TextField())
    advisor_id = serializers.IntegerField(allow_null=True)
    until = serializers.DateField(allow_null=True, default=None)


class HandedOverSerializer(serializers.Serializer):
    students = serializers.IntegerField()
    lent = serializers.IntegerField(
        help_text="How many of them the colleague could not see before, and now can for a time."
    )


class ProgrammeSerializer(serializers.Serializer):
    programme = serializers.CharField()


class RetentionSerializer(serializers.Serializer):
    cohort = serializers.CharField()
    students = serializers.IntegerField()
    stayed = serializers.ListField(child=serializers.IntegerField())


class SeatsSerializer(serializers.Serializer):
    course_id = serializers.CharField()
    title = serializers.CharField()
    students = serializers.IntegerField()


class BlockerSerializer(SeatsSerializer):
    unlocks = serializers.IntegerField()


class ReachSerializer(serializers.Serializer):
    label = serializers.CharField()  # type: ignore[assignment]
    flags = serializers.IntegerField()
    reached = serializers.IntegerField()
    days = serializers.FloatField(allow_null=True)


class ProgrammeFiguresSerializer(ProgrammeSerializer):
    term = serializers.CharField()
    retention = RetentionSerializer(many=True)
    blockers = BlockerSerializer(many=True)
    seats = SeatsSerializer(many=True)
    reach = ReachSerializer(many=True)


class IntervalSerializer(serializers.Serializer):
    value = serializers.FloatField()
    low = serializers.FloatField(help_text="The lower end of the 95% interval.")
    high = serializers.FloatField()


class ComparedGroupSerializer(serializers.Serializer):
    students = serializers.IntegerField()
    came_back = IntervalSerializer()
    predicted = serializers.FloatField(allow_null=True, help_text="The share that risk figures expected to come back.")
    reached = serializers.FloatField(allow_null=True)
    passed = IntervalSerializer(allow_null=True)


class ComparisonSerializer(serializers.Serializer):
    first = ComparedGroupSerializer(help_text="Those who were flagged by lot, were reached, or followed the set.")
    second = ComparedGroupSerializer()
    difference = IntervalSerializer()


class EffectReportSerializer(serializers.Serializer):
    verdict = serializers.CharField(help_text="`too_few`, `unclear`, `helped` or `harmed`, by the lottery alone.")
    lottery_enabled = serializers.BooleanField()
    lottery = ComparisonSerializer(allow_null=True)
    outreach = ComparisonSerializer(allow_null=True, help_text="Not proof: advisors choose whom to reach.")
    advice = ComparisonSerializer(allow_null=True, help_text="Not proof: students choose whether to follow the set.")
