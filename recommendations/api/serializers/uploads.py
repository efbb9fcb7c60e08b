"""What the views in `views/uploads.py` take and give."""

import re

from rest_framework import serializers

from recommendations.api.inputs import (
    ChoiceField,
    InputSerializer,
    NumberField,
    TextField,
)
from recommendations.records.files.report import Report
from recommendations.records.models import ID_LENGTH, NAME_LENGTH, Mapping
from recommendations.records.uploads.models import Upload


class UploadsQuerySerializer(InputSerializer):
    state = ChoiceField(choices=Upload.State.values, allow_null=True, default=None)


class UploadRowSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    names = serializers.CharField()
    step = serializers.ChoiceField(choices=Upload.Step.values)
    state = serializers.ChoiceField(choices=Upload.State.values)
    stage = serializers.CharField()
    progress = serializers.FloatField()
    error = serializers.CharField()
    problems = serializers.IntegerField()
    is_ready = serializers.BooleanField(help_text="The preview has no problems, and can be confirmed.")
    is_imported = serializers.BooleanField()
    created_at = serializers.DateTimeField()
    finished_at = serializers.DateTimeField(allow_null=True)


class ImportOptionsSerializer(InputSerializer):
    remove_missing = serializers.BooleanField(required=False)
    keep_grades = serializers.BooleanField(required=False)
    clear_values = serializers.BooleanField(required=False, help_text="A blank column is meant to clear stored values.")
    appointments = ChoiceField(choices=["", "end", "keep"], required=False, help_text="Those that advisors.csv lacks.")
    encoding = TextField(required=False, max_length=40, help_text="Of files that are not Unicode. It is remembered.")
    course = TextField(required=False, max_length=ID_LENGTH)
    term = TextField(required=False, max_length=ID_LENGTH)
    maximum = NumberField(allow_null=True, required=False, min_value=0.01)
    id_column = TextField(required=False, max_length=NAME_LENGTH)
    id_number_locked = serializers.BooleanField(required=False)
    total_column = TextField(required=False, max_length=NAME_LENGTH)
    moodle_course = TextField(required=False, max_length=NAME_LENGTH)
    totals = ChoiceField(choices=["", "final", "running", "complete"], required=False)


class UploadsPostSerializer(ImportOptionsSerializer):
    files = serializers.ListField(child=serializers.FileField(allow_empty_file=True))


class ProblemSerializer(serializers.Serializer):
    cause = serializers.CharField()
    file = serializers.CharField()
    rows = serializers.ListField(child=serializers.IntegerField())
    more_rows = serializers.IntegerField()
    unit = serializers.CharField()
    column = serializers.CharField()
    value = serializers.CharField()
    unmapped = serializers.CharField()


class FindingsSerializer(serializers.Serializer):
    problems = ProblemSerializer(many=True)
    unlisted = serializers.IntegerField()
    notes = serializers.ListField(child=serializers.CharField())


class FileReadSerializer(serializers.Serializer):
    name = serializers.CharField()
    table = serializers.CharField()
    encoding = serializers.CharField()
    columns = serializers.ListField(child=serializers.CharField())
    ignored = serializers.ListField(child=serializers.CharField())


class TableChangeSerializer(serializers.Serializer):
    table = serializers.CharField()
    added = serializers.IntegerField()
    changed = serializers.IntegerField()
    unchanged = serializers.IntegerField()
    removed = serializers.IntegerField()
    removable = serializers.IntegerField()
    in_use = serializers.IntegerField()


class ImportReportSerializer(serializers.Serializer):
    findings = FindingsSerializer()
    files = FileReadSerializer(many=True)
    changes = TableChangeSerializer(many=True)
    quality = serializers.SerializerMethodField()

    def get_quality(self, report: Report) -> list[str]:
        # A remark ends with examples from the stored records. The right to send files is no right to read those.
        return [re.sub(r"(\([\d,]+\)): .*", r"\1.", remark, flags=re.DOTALL) for remark in report.quality]


class UploadDetailSerializer(UploadRowSerializer):
    report = ImportReportSerializer(allow_null=True, source="result")


class WordSerializer(InputSerializer):
    kind = ChoiceField(choices=Mapping.Kind.values)
    theirs = TextField(max_length=NAME_LENGTH)
    ours = TextField(max_length=NAME_LENGTH)
    table = TextField(default="", help_text="For a column name that holds in one table only.")


class UploadPreviewPostSerializer(ImportOptionsSerializer):
    words = WordSerializer(many=True, allow_null=True, default=None)
