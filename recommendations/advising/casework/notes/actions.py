"""Writing, editing and withdrawing notes. A note or student outside the viewer's scope is a 404."""

from datetime import date, timedelta

from django.db import transaction
from django.shortcuts import get_object_or_404
from django.utils import timezone
from django.utils.translation import gettext as _

from recommendations.advising.casework.inputs import Conflict, coming_day, signature
from recommendations.advising.casework.models import Flag, Note
from recommendations.advising.guidance.inputs import lock, written
from recommendations.advising.people.access import Viewer, advisee_or_404

DOUBLE_CLICK = timedelta(seconds=30)


def note_or_404(viewer: Viewer, note_id: int) -> Note:
    return get_object_or_404(Note.objects.visible_to(viewer).select_related("student"), pk=note_id)


@transaction.atomic
def add_note(
    viewer: Viewer,
    student_id: str,
    text: str,
    shared: bool = False,
    follow_up_on: date | None = None,
    flag_id: int | None = None,
) -> Note:
    student = advisee_or_404(viewer, student_id)
    values = {
        "text": _text(text),
        "shared": shared,
        "follow_up_on": follow_up_on and coming_day(follow_up_on, earliest=-30),
        "flag": get_object_or_404(Flag.objects.shown(), student=student, pk=flag_id) if flag_id else None,
        "owner": viewer.advisor,
    }
    lock(student)
    if same := student.notes.filter(created_at__gt=timezone.now() - DOUBLE_CLICK, **values).first():
        return same
    note = student.notes.create(author_name=signature(viewer), **values)
    _keep_version(viewer, note)
    return note


@transaction.atomic
def edit_note(viewer: Viewer, note_id: int, version: int, text: str, shared: bool, follow_up_on: date | None) -> Note:
    """`version` is the one that was read. If someone else has saved another since, that is a `Conflict`."""
    note = Note.objects.select_for_update(no_key=True).get(pk=note_or_404(viewer, note_id).pk)
    text = _text(text)
    if (text, shared, follow_up_on) == (note.text, note.shared, note.follow_up_on):
        return note
    if version != note.version:
        raise Conflict(
            _(
                "Someone changed this note while you were editing. Yours is not saved yet: compare both, then save again."
            )
        )
    if follow_up_on != note.follow_up_on:
        # A new follow-up is the editor's. Moving the date of one that is waiting leaves it with its owner.
        if note.follow_up_on is None or note.followed_up_at:
            note.owner = viewer.advisor
        note.follow_up_on, note.followed_up_at = follow_up_on and coming_day(follow_up_on, earliest=-30), None
    note.text, note.shared, note.version = text, shared, note.version + 1
    note.save()
    _keep_version(viewer, note)
    return note


def finish_follow_up(viewer: Viewer, note_id: int) -> Note:
    note = note_or_404(viewer, note_id)
    Note.objects.filter(pk=note.pk).to_follow_up().update(
        followed_up_at=timezone.now(), followed_up_by=signature(viewer)
    )
    note.refresh_from_db()
    return note


@transaction.atomic
def withdraw_note(viewer: Viewer, note_id: int) -> Note:
    """Delete a note with all of its versions, as when it was written on the wrong student."""
    note = note_or_404(viewer, note_id)
    if Note.objects.filter(pk=note.pk).delete()[0]:
        note.student.withdrawn_notes.create(
            author_name=note.author_name, written_at=note.created_at, withdrawn_by=signature(viewer)
        )
    return note


def _text(text: str) -> str:
    return written(text, _("Write the note first."))


def _keep_version(viewer: Viewer, note: Note) -> None:
    note.versions.create(
        editor_name=signature(viewer), text=note.text, shared=note.shared, follow_up_on=note.follow_up_on
    )
