"""Keeps flags and hand-overs up to date. What a command changes is followed at once, with or without a worker."""

from collections.abc import Collection
from typing import Any

from django.db import transaction
from django.db.models.signals import post_delete, post_save
from django.dispatch import receiver

from recommendations.advising.casework.caseload import handing_over
from recommendations.advising.casework.flags import from_moodle, from_risk
from recommendations.advising.casework.models import Basis, Survey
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
    # One student's edit comes from a page, and leaves the check of every advisor to the periodic task.
    if source != "edit" or students is None:
        handing_over.tidy()
    size = Basis.objects.values_list("student_count", flat=True).first() or 0
    few = FEW if source == "edit" else min(FEW, SMALL_SHARE * size)
    if size and students is not None and not catalogue and len(students) <= few:
        from recommendations.advising.casework.survey.surveying import survey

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
    if students is None and not Basis.objects.exists():
        transaction.on_commit(lambda: survey_everyone(here=run.local))


@receiver([post_save, post_delete], sender=Appointment)
def after_appointment_changed(instance: Appointment, created: bool = False, raw: bool = False, **details: Any) -> None:
    if not created and not raw:
        handing_over.tidy_after(instance)
