"""Django looks for an app's models here. Each is defined beside the code that uses it."""

from recommendations.advising.casework.caseload.models import Assignment, SavedView
from recommendations.advising.casework.deans_report.models import DeansReport, ProgrammeLength
from recommendations.advising.casework.effect.models import AdvisedSet, Lot, Lottery
from recommendations.advising.casework.flags.models import Flag, FlagEpisode, FlagEvent, RiskPoint
from recommendations.advising.casework.mail.models import Mail, MailPreference, MoodleMessage, MoodleMessaging, Template
from recommendations.advising.casework.notes.models import Note, NoteVersion, WithdrawnNote
from recommendations.advising.casework.screening.models import Baseline, ProgrammeFigures, Screening, Summary
from recommendations.advising.casework.student.models import Decision

__all__ = [
    "AdvisedSet",
    "Assignment",
    "Baseline",
    "DeansReport",
    "Decision",
    "Flag",
    "FlagEpisode",
    "FlagEvent",
    "Lot",
    "Lottery",
    "Mail",
    "MailPreference",
    "MoodleMessage",
    "MoodleMessaging",
    "Note",
    "NoteVersion",
    "ProgrammeFigures",
    "ProgrammeLength",
    "RiskPoint",
    "SavedView",
    "Screening",
    "Summary",
    "Template",
    "WithdrawnNote",
]
