from django import template
from django.db.models import QuerySet

from recommendations.advising.casework.models import Note
from recommendations.records.models import Student

register = template.Library()


@register.simple_tag
def shared_notes(student: Student) -> QuerySet:
    """Only the fields that are meant for the student: a note's flag and follow-up are not."""
    return Note.objects.shared_with(student).values("text", "created_at", "version", "signed_by")
