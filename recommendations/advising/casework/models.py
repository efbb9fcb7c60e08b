"""Django looks for an app's models here. Each is defined beside the code that uses it."""

from recommendations.advising.casework.flags.models import Flag, FlagEvent
from recommendations.advising.casework.notes.models import Note, NoteVersion

__all__ = ["Flag", "FlagEvent", "Note", "NoteVersion"]
