import hashlib
import json

from django.db import models

from recommendations.jobs.models import Job
from recommendations.records.files.limits import NAME_LENGTH
from recommendations.records.files.report import Report
from recommendations.records.importing.options import Options


class Upload(Job):
    """Files on their way in. A worker previews them, a person confirms, and a worker imports them."""

    work = "recommendations.records.uploads.work.perform"

    class Step(models.TextChoices):
        PREVIEW = "preview"
        IMPORT = "import"
        DISCARDED = "discarded"

    names = models.CharField("files", max_length=NAME_LENGTH, editable=False)
    uploaded_by = models.CharField(max_length=NAME_LENGTH, editable=False)
    step = models.CharField(max_length=10, choices=Step, default=Step.PREVIEW, editable=False)
    # As `Options` and `Report`.
    chosen = models.JSONField(default=dict, editable=False)
    found = models.JSONField(null=True, editable=False)
    problems = models.PositiveIntegerField(default=0, editable=False)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"Upload {self.pk}"

    @property
    def options(self) -> Options:
        return Options(**self.chosen)

    @property
    def result(self) -> Report | None:
        """The preview or, once imported, the counts."""
        return Report.from_json(self.found) if self.found else None

    @property
    def version(self) -> str:
        """Changes with the preview, so that a page can tell whether it still shows the latest."""
        return hashlib.sha256(json.dumps([self.chosen, self.found], sort_keys=True).encode()).hexdigest()[:16]

    @property
    def is_imported(self) -> bool:
        return (self.step, self.state) == (self.Step.IMPORT, self.State.DONE)

    @property
    def is_ready(self) -> bool:
        return (self.step, self.state) == (self.Step.PREVIEW, self.State.DONE) and not self.problems

    @property
    def is_open(self) -> bool:
        """Whether its files are still there."""
        return self.step != self.Step.DISCARDED and not self.is_imported


class Piece(models.Model):
    """A part of an uploaded file. It is in the database because workers may run on other machines."""

    upload = models.ForeignKey(Upload, models.CASCADE, related_name="pieces")
    name = models.CharField(max_length=NAME_LENGTH)
    content = models.BinaryField()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"Part of upload {self.upload_id}"
