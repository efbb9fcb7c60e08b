"""Record files from the registrar's scripts: send, read the preview, confirm."""

import re
from datetime import datetime
from typing import Annotated, Any, Literal, TypedDict, Unpack

from django.core.files import File
from django.db import transaction

from recommendations.api.bodies import RecordFilesParser
from recommendations.api.callers import Audience
from recommendations.api.endpoints import Endpoint, operation
from recommendations.api.subjects import uploads_of
from recommendations.records import mappings
from recommendations.records.files.problems import Findings
from recommendations.records.files.report import Report
from recommendations.records.files.words import Entry
from recommendations.records.importing.options import Options
from recommendations.records.models import ID_LENGTH, NAME_LENGTH, Mapping
from recommendations.records.uploads import flow
from recommendations.records.uploads.models import Upload

Code = Annotated[str, {"max_length": ID_LENGTH}]
Name = Annotated[str, {"max_length": NAME_LENGTH}]


def _counts_only(report: Report) -> list[str]:
    """A remark ends with examples from the stored records, which sending files gives no right to read."""
    return [re.sub(r"(\([\d,]+\)): .*", r"\1.", remark, flags=re.DOTALL) for remark in report.quality]


class FileRead:
    name: str
    table: str
    encoding: str
    columns: list[str]
    ignored: list[str]


class TableChange:
    table: str
    added: int
    changed: int
    unchanged: int
    removed: int
    removable: int
    in_use: int


class ImportReport:
    findings: Findings
    files: list[FileRead]
    changes: list[TableChange]
    quality: Annotated[list[str], _counts_only]


class UploadRow:
    id: int
    names: str
    step: Upload.Step
    state: Upload.State
    stage: str
    progress: float
    error: str
    problems: int
    is_ready: Annotated[bool, {"help_text": "The preview has no problems, and can be confirmed."}]
    is_imported: bool
    created_at: datetime
    finished_at: datetime | None


class UploadDetail(UploadRow):
    report: Annotated[ImportReport | None, {"source": "result"}]


class Word(TypedDict):
    kind: Mapping.Kind
    theirs: Name
    ours: Name
    table: Annotated[str, {"default": "", "help_text": "For a column name that holds in one table only."}]


class ImportOptions(TypedDict, total=False):
    remove_missing: bool
    keep_grades: bool
    course: Code
    term: Code
    maximum: Annotated[float | None, {"min_value": 0.01}]
    id_column: Name
    id_number_locked: bool
    total_column: Name
    moodle_course: Name
    totals: Literal["", "final", "running"]


class Uploads(Endpoint):
    parser_classes = [RecordFilesParser]

    @operation(Audience.UPLOADER, UploadRow, paged=True)
    def get(self, state: Upload.State | None = None) -> Any:
        """This token's uploads, the newest first."""
        uploads = uploads_of(self.caller).defer("found")
        return self.page(uploads.filter(state=state) if state else uploads)

    @operation(Audience.UPLOADER, UploadDetail, status=202, cost=100)
    def post(self, files: list[File], **options: Unpack[ImportOptions]) -> Any:
        """Send a zip, a workbook or the files of a records folder. A worker previews them, and nothing is stored yet."""
        return _afresh(flow.start(files, self.caller.signature, Options(**options)))


class OneUpload(Endpoint):
    @operation(Audience.UPLOADER, UploadDetail)
    def get(self, upload: Upload) -> Any:
        """An upload with its preview or result. Ask again while `state` is `queued` or `running`."""
        return upload

    @operation(Audience.UPLOADER)
    def delete(self, upload: Upload) -> None:
        """Drop the files of an upload that is not imported, and stop any work on it."""
        flow.discard(Upload.objects.filter(pk=upload.pk))


class UploadPreview(Endpoint):
    @operation(Audience.UPLOADER, UploadDetail, status=202, cost=100)
    def post(self, upload: Upload, words: list[Word] | None = None, **options: Unpack[ImportOptions]) -> Any:
        """Check the files again, with these options. What the institution's own `words` mean is remembered."""
        with transaction.atomic():
            mappings.remember([Entry(**word).checked() for word in words or []])
            flow.preview_again(upload, Options(**options))
        return _afresh(upload)


class UploadImport(Endpoint):
    @operation(Audience.UPLOADER, UploadDetail, status=202)
    def post(self, upload: Upload) -> Any:
        """Import what the preview showed, whole or not at all."""
        flow.confirm(upload)
        return _afresh(upload)


def _afresh(upload: Upload) -> Upload:
    return Upload.objects.get(pk=upload.pk)
