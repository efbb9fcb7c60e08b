"""What pages read: the one published run. Importing this loads no numerical library."""

from functools import lru_cache
from typing import Any

from django.db.models import Exists, Q, QuerySet
from django.dispatch import Signal

from recommendations.records.models import Student
from recommendations.runs.models import ProgrammeSettings, Run, Settings, StudentRisk

# Sent inside the transaction that publishes a run or rescores students, with `run` and `students` (ids, or None for all).
# Its one receiver is in `casework/signals.py`, so that flags change in the same moment as the risks.
advice_published = Signal()


def current_run() -> Run | None:
    """Its `card` is large, and is fetched on first use: `card_of` keeps it between requests."""
    return Run.objects.filter(state=Run.State.PUBLISHED).defer("card", "comparison").first()


def published_term() -> str | None:
    return Run.objects.filter(state=Run.State.PUBLISHED).values_list("term", flat=True).first()


def card_of(run: Run) -> dict[str, Any]:
    return _card(run.pk, run.created_at)


def risks() -> QuerySet[StudentRisk]:
    """The published risks, less those that have been turned off since."""
    return StudentRisk.objects.filter(run__state=Run.State.PUBLISHED).exclude(risk_is_hidden())


def risk_is_hidden(student: str = "student", programme: str = "programme") -> Q:
    """A switch, or the student's own choice, has turned risk off. The arguments name the fields that tell."""
    off = ProgrammeSettings.objects.filter(risk=False).values("programme")
    # Few opt out, so listing them is cheaper than a join with every student.
    opted_out = Student.objects.filter(no_risk=True).values("pk")
    everywhere = Exists(Settings.objects.filter(risk=False))
    return Q(everywhere) | Q((f"{student}__in", opted_out)) | Q((f"{programme}__in", off))


@lru_cache(maxsize=2)
def _card(pk: int, created_at: object) -> dict[str, Any]:
    return Run.objects.values_list("card", flat=True).get(pk=pk)
