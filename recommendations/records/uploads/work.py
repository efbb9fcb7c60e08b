"""What a worker does with an upload."""

from itertools import groupby
from operator import itemgetter

from django.db import transaction

from recommendations.records import changes
from recommendations.records.files.report import Report
from recommendations.records.files.sources import Source
from recommendations.records.importing import service
from recommendations.records.uploads.models import Upload

# A preview ends where an import has this much done.
_PREVIEW_SHARE = 0.4


def perform(upload: Upload) -> None:
    upload.report("Fetching the files", 0.02)
    pieces = upload.pieces.order_by("pk").values_list("name", "content").iterator(1)
    sources = [Source(name, b"".join(map(itemgetter(1), own))) for name, own in groupby(pieces, itemgetter(0))]
    if upload.step == Upload.Step.PREVIEW:
        report = service.preview(
            sources, upload.options, lambda stage, done: upload.report(stage, done / _PREVIEW_SHARE)
        )
        with transaction.atomic():
            _finish(upload, Upload.Step.PREVIEW, report)
        return
    upload.report("Waiting for other imports and syncs", 0.05)
    with changes.exclusive():
        report = service.import_files(sources, upload.options, upload.report)
        if report.is_clean:
            _finish(upload, Upload.Step.IMPORT, report.counts_only())
            upload.pieces.all().delete()
        else:
            # What is stored has changed since the preview.
            _finish(upload, Upload.Step.PREVIEW, report)


def _finish(upload: Upload, step: Upload.Step, report: Report) -> None:
    problems = len(report.findings.problems) + report.findings.unlisted
    upload.step, upload.found, upload.problems = step, report.as_json(), problems
    upload.save(update_fields=["step", "found", "problems"])
    upload.complete()
