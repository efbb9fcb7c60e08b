"""What the views in `views/week.py` take and give."""

from rest_framework import serializers

from recommendations.api.inputs import ChoiceField, InputSerializer, TextField
from recommendations.api.serializers.advice import SeatWarningSerializer, StatementSerializer
from recommendations.api.serializers.courses import CourseFieldsSerializer
from recommendations.engine.timetable.sections import DayPart


class WeekQuerySerializer(InputSerializer):
    option = serializers.IntegerField(default=1, help_text="Which of the week's `options`, from 1.")


class CalendarQuerySerializer(WeekQuerySerializer):
    first_day = serializers.DateField(default=None, help_text="Needed where the week has no `first_day`.")
    last_day = serializers.DateField(default=None, help_text="Needed where the week has no `last_day`.")


class HoursSerializer(serializers.Serializer):
    weekday = serializers.IntegerField(help_text="0 for Monday.")
    starts = serializers.TimeField()
    ends = serializers.TimeField(help_text="00:00 is the end of the day.")


class ClassMeetingSerializer(CourseFieldsSerializer, HoursSerializer):
    section = serializers.CharField()
    kind = serializers.CharField()
    room = serializers.CharField()
    first_day = serializers.DateField(allow_null=True)
    last_day = serializers.DateField(allow_null=True)


class SectionOptionSerializer(serializers.Serializer):
    name = serializers.CharField()
    times = serializers.CharField()
    seats_left = serializers.IntegerField(allow_null=True)
    chosen = serializers.BooleanField()
    obstacle = StatementSerializer(allow_null=True, help_text="Why it cannot be pinned.")


class SectionChoiceSerializer(serializers.Serializer):
    kind = serializers.CharField()
    options = SectionOptionSerializer(many=True)
    pinned = serializers.BooleanField()
    registered = serializers.BooleanField()


class WeekCourseSerializer(CourseFieldsSerializer):
    registered = serializers.BooleanField()
    sections = SectionChoiceSerializer(many=True)
    seats = SeatWarningSerializer(allow_null=True)


class LeftOutSerializer(CourseFieldsSerializer):
    planned = serializers.BooleanField(help_text="The main plan holds it all the same.")
    why = StatementSerializer()


class WeekSerializer(serializers.Serializer):
    term = serializers.CharField()
    option = serializers.IntegerField()
    options = serializers.IntegerField()
    meetings = ClassMeetingSerializer(many=True)
    courses = WeekCourseSerializer(many=True)
    left_out = LeftOutSerializer(many=True)
    notices = StatementSerializer(many=True)
    codes = serializers.CharField(help_text="A line for each course to register for, with its sections.")
    blocked = HoursSerializer(many=True)
    day_part = serializers.CharField()
    usual_day_part = serializers.CharField()
    fewer_days = serializers.BooleanField()
    first_day = serializers.DateField(allow_null=True)
    last_day = serializers.DateField(allow_null=True)


class BlockedHoursPostSerializer(InputSerializer):
    action = ChoiceField(choices=["block", "free"], default="block")
    weekdays = serializers.ListField(child=serializers.IntegerField(), help_text="0 for Monday.")
    starts = serializers.TimeField()
    ends = serializers.TimeField(help_text="Before `starts` for hours that run on into the next day.")


class WeekPreferencesPutSerializer(InputSerializer):
    day_part = ChoiceField(choices=list(DayPart), default="", allow_blank=True, help_text="Blank: as attended before.")
    fewer_days = serializers.BooleanField(default=False)


class SectionPinsPostSerializer(InputSerializer):
    action = ChoiceField(choices=["pin", "unpin"], default="pin")
    course_id = TextField(default="", help_text="Without one, `unpin` unpins every section.")
    kind = TextField(default="")
    section = TextField(default="")
