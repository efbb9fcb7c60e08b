"""Keeps flags and hand-overs up to date. What a command changes is followed at once, with or without a worker."""

from collections.abc import Collection
from typing import Any

from django.db import transaction
from django.db.models.signals import post_delete, post_save
from django.dispatch import receiver
from django.utils import timezone

from recommendations.advising.casework import upkeep
from recommendations.advising.casework.caseload import handing_over
from recommendations.advising.casework.effect.report import forget_counts
from recommendations.advising.casework.models import Assignment
from recommendations.advising.people.models import Person
from recommendations.records.models import Appointment
from recommendations.runs.models import ProgrammeSettings, Run, Settings
from recommendations.runs.published import advice_published


@receiver(advice_published)
def while_publishing(run: Run, students: Collection[str] | None, **details: Any) -> None:
    upkeep.after_publishing(run, students)


@receiver([post_save, post_delete], sender=Appointment)
def after_appointment_changed(instance: Appointment, created: bool = False, raw: bool = False, **details: Any) -> None:
    if not created and not raw:
        handing_over.end_lapsed_after_commit(instance)


@receiver([post_save, post_delete], sender=Settings)
@receiver([post_save, post_delete], sender=ProgrammeSettings)
def after_settings_changed(**details: Any) -> None:
    """Where risk is turned off, "Did it help?" must stop counting it."""
    transaction.on_commit(forget_counts)


@receiver(post_save, sender=Person)
def after_launch(instance: Person, raw: bool, **details: Any) -> None:
    """So that lent access ends on its date even where no scheduler runs."""
    overdue = Assignment.objects.filter(until__lt=timezone.localdate())
    if not raw and instance.advisor_id and overdue.filter(advisor=instance.advisor_id).exists():
        transaction.on_commit(lambda: handing_over.end_lapsed([]))
