from typing import Any

from django.db import models
from django.db.models import OuterRef, Subquery
from django.db.models.functions import Coalesce
from django.utils import timezone

from recommendations.advising.casework.flags.models import Flag
from recommendations.advising.people.access import Viewer, advised_by
from recommendations.records.models import NAME_LENGTH, Advisor, Student


class NoteQuerySet(models.QuerySet["Note"]):
    def visible_to(self, viewer: Viewer) -> "NoteQuerySet":
        return self.filter(student__in=advised_by(viewer))

    def shared_with(self, student: Student) -> models.QuerySet[Any]:
        """The notes that the student may read, each with `signed_by`.

        A colleague may have rewritten a note, so it is signed by whoever first saved its present words.
        """
        wording = NoteVersion.objects.filter(note=OuterRef("pk"), text=OuterRef("text")).values("editor_name")[:1]
        return self.filter(student=student, shared=True).annotate(signed_by=Coalesce(Subquery(wording), "author_name"))

    def to_follow_up(self) -> "NoteQuerySet":
        return self.filter(follow_up_on__isnull=False, followed_up_at=None)


class Note(models.Model):
    """All of the student's advisors read it. The student does only if it is `shared`."""

    student = models.ForeignKey(Student, models.PROTECT, related_name="notes")
    flag = models.ForeignKey(Flag, models.SET_NULL, null=True, blank=True, related_name="notes")
    author_name = models.CharField(max_length=NAME_LENGTH)
    # Who is to follow up: whoever asked for the follow-up, until the student is handed over.
    owner = models.ForeignKey(Advisor, models.SET_NULL, null=True, blank=True, related_name="notes")
    text = models.TextField()
    shared = models.BooleanField(default=False)
    follow_up_on = models.DateField(null=True, blank=True, db_index=True)
    followed_up_at = models.DateTimeField(null=True, blank=True)
    followed_up_by = models.CharField(max_length=NAME_LENGTH, blank=True)
    version = models.PositiveIntegerField(default=1)
    created_at = models.DateTimeField(default=timezone.now)

    objects = NoteQuerySet.as_manager()

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"Note {self.pk}"


class NoteVersion(models.Model):
    """A note as it was saved, the first time and after each edit."""

    note = models.ForeignKey(Note, models.CASCADE, related_name="versions")
    editor_name = models.CharField(max_length=NAME_LENGTH)
    text = models.TextField()
    shared = models.BooleanField()
    follow_up_on = models.DateField(null=True)
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"Version of note {self.note_id}"


class WithdrawnNote(models.Model):
    """What the timeline keeps of a note that was withdrawn: that it existed, and none of its text."""

    student = models.ForeignKey(Student, models.PROTECT, related_name="withdrawn_notes")
    author_name = models.CharField(max_length=NAME_LENGTH)
    written_at = models.DateTimeField()
    withdrawn_by = models.CharField(max_length=NAME_LENGTH)
    withdrawn_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"Withdrawn note {self.pk}"
