"""The steps of an upload, for the admin and the API. Each raises an `InputError` if it is not the step's turn."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from datetime import timedelta
from pathlib import PurePath

from django.core.files import File
from django.core.files.base import ContentFile
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from recommendations.engine.errors import InputError
from recommendations.jobs import running
from recommendations.records.files import limits
from recommendations.records.files.problems import some
from recommendations.records.files.sources import is_clutter, is_wanted
from recommendations.records.importing.options import Options
from recommendations.records.uploads.models import Piece, Upload

KEPT_FOR = timedelta(days=7)
PIECE_BYTES = 4 * limits.MEGABYTE


@transaction.atomic
def start(files: Sequence[File], uploaded_by: str, options: Options | None = None) -> Upload:
    """Keep the files, and have a worker preview them."""
    named = [(PurePath(file.name or "").name[-limits.NAME_LENGTH :], file) for file in files]
    if len(named) > 1:
        # A folder brings along whatever else is in it. Of that, only the names are kept, to be listed as passed over.
        named = [
            (name, file if _may_hold_tables(name) else ContentFile(b"")) for name, file in named if not is_clutter(name)
        ]
    names = [name for name, _ in named if len(files) == 1 or _may_hold_tables(name)]
    if not names:
        raise InputError("Choose a zip, a workbook, or CSV, XLSX, ODS or TOML files.")
    if twice := sorted({name for name in names if names.count(name) > 1}):
        raise InputError(f"Several files have the name {some(twice)}. Choose the files of one folder.")
    limits.check_size("The upload", sum(file.size for _, file in named), limits.MAX_BYTES)
    upload = Upload.objects.create(
        names=some(names)[: limits.NAME_LENGTH], uploaded_by=uploaded_by, chosen=asdict(options or Options())
    )
    for name, file in named:
        for content in file.chunks(PIECE_BYTES) if file.size else [b""]:
            Piece.objects.create(upload=upload, name=name, content=content)
    running.submit(upload)
    return upload


@transaction.atomic
def preview_again(upload: Upload, options: Options) -> None:
    """With other options, or after a mapping or the stored records have changed."""
    _hold(upload)
    if not upload.is_open or upload.state in Upload.ACTIVE:
        raise InputError("This upload is being worked on, imported or discarded.")
    upload.found = None
    _submit(upload, Upload.Step.PREVIEW, replace(options, agreed_removals=None))


@transaction.atomic
def confirm(upload: Upload) -> None:
    """Import what the preview showed."""
    _hold(upload)
    if not upload.is_ready or not (report := upload.result):
        raise InputError("Only an upload whose preview has no problems can be imported, and only once.")
    _submit(upload, Upload.Step.IMPORT, replace(upload.options, agreed_removals=report.removable))


@transaction.atomic
def discard(uploads: QuerySet[Upload]) -> None:
    """Drop the files and previews of those that are not imported, and stop any work on them."""
    finished = {"step": Upload.Step.IMPORT, "state": Upload.State.DONE}
    keys = list(uploads.exclude(step=Upload.Step.DISCARDED).exclude(**finished).values_list("pk", flat=True))
    Upload.objects.filter(pk__in=keys).exclude(**finished).update(
        step=Upload.Step.DISCARDED, state=Upload.State.CANCELLED, found=None, error="", finished_at=timezone.now()
    )
    Piece.objects.filter(upload__in=keys).delete()


def discard_all() -> None:
    """For an erasure: any waiting file may hold the person. Imported uploads keep only counts."""
    discard(Upload.objects.all())


def _may_hold_tables(name: str) -> bool:
    return is_wanted(name) or name.lower().endswith(".zip")


def _hold(upload: Upload) -> None:
    upload.refresh_from_db(from_queryset=Upload.objects.select_for_update())


def _submit(upload: Upload, step: Upload.Step, options: Options) -> None:
    upload.step, upload.chosen = step, asdict(options)
    upload.save(update_fields=["step", "chosen", "found"])
    running.submit(upload)
