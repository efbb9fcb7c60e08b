from django import template
from django.db.models import OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce

from recommendations.advising.casework.models import Note, NoteVersion
from recommendations.records.models import Student

register = template.Library()


@register.simple_tag
def shared_notes(student: Student) -> QuerySet:
    """Only the fields that are meant for the student: a note's flag and follow-up are not."""
    # A colleague may have rewritten the note, so it is signed by whoever first saved its present words.
    wording = NoteVersion.objects.filter(note=OuterRef("pk"), text=OuterRef("text")).values("editor_name")[:1]
    signed = Coalesce(Subquery(wording), "author_name")
    return Note.objects.shared_with(student).values("text", "created_at", "version", signed=signed)
