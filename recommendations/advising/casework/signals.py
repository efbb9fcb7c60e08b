"""Keeps flags and hand-overs up to date. What a command changes is followed at once, with or without a worker."""

from collections.abc import Collection
from contextlib import suppress
from typing import Any

from django.db import transaction
from django.db.models.signals import post_delete, post_save
from django.dispatch import receiver
from django.utils import timezone

from recommendations.advising.casework.caseload import handing_over
from recommendations.advising.casework.flags import from_moodle, from_risk
from recommendations.advising.casework.models import Assignment, Basis, Survey
from recommendations.advising.people.models import Person
from recommendations.engine.errors import InputError
from recommendations.jobs import running
from recommendations.records.changes import records_changed
from recommendations.records.models import Appointment
from recommendations.records.moodle.signals import sync_finished
from recommendations.runs.models import Run
from recommendations.runs.published import advice_published

# A change to a larger share of the students, or to more than this many, may move what the rules compare with.
SMALL_SHARE, FEW = 0.01, 200


def survey_everyone(here: bool) -> None:
    job = Survey.objects.filter(state=Survey.State.QUEUED).first() or Survey.objects.create()
    (running.execute if here else running.submit)(job)


@receiver(records_changed)
def after_records_changed(students: Collection[str] | None, catalogue: bool, source: str, **details: Any) -> None:
    few_changed = students is not None and len(students) <= FEW
    handing_over.tidy(handing_over.involved_with(students or ()) if few_changed and source == "edit" else None)
    size = Basis.objects.values_list("student_count", flat=True).first() or 0
    if size and few_changed and not catalogue and (source == "edit" or len(students or ()) <= SMALL_SHARE * size):
        from recommendations.advising.casework.survey.surveying import survey

        # The change is stored whatever happens here, and the next survey of everyone reports a broken catalogue.
        with suppress(InputError):
            survey(students)
    else:
        # An edit comes from a page, which must not wait for a pass over everyone.
        survey_everyone(here=source != "edit")


@receiver(sync_finished)
def after_sync(**details: Any) -> None:
    from_moodle.refresh()


@receiver(advice_published)
def while_publishing(run: Run, students: Collection[str] | None, **details: Any) -> None:
    from_risk.refresh(students)
    from_risk.note_points(run, students)
    if students is None and not Basis.objects.filter(term=run.term).exists():
        transaction.on_commit(lambda: survey_everyone(here=run.local))


@receiver([post_save, post_delete], sender=Appointment)
def after_appointment_changed(instance: Appointment, created: bool = False, raw: bool = False, **details: Any) -> None:
    if not created and not raw:
        handing_over.tidy_after(instance)


@receiver(post_save, sender=Person)
def after_launch(instance: Person, raw: bool, **details: Any) -> None:
    """So that lent access ends on its date even where no scheduler runs."""
    overdue = Assignment.objects.filter(until__lt=timezone.localdate())
    if not raw and instance.advisor_id and overdue.filter(advisor=instance.advisor_id).exists():
        transaction.on_commit(lambda: handing_over.tidy([]))
