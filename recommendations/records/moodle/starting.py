"""Starts syncs: on demand, on the schedule, or in this process. Only one is under way at a time."""

import time
from collections.abc import Callable
from datetime import timedelta

from django.db import IntegrityError, transaction
from django.utils import timezone

from recommendations.engine.errors import InputError
from recommendations.jobs import running
from recommendations.records.moodle import credentials
from recommendations.records.moodle.models import Site, Sync

KEPT_SYNCS = 500
# A live sync is heard from every second. One that is taken over by mistake stops before its next write.
SILENCE = timedelta(seconds=5)


def start(kind: str = Sync.Kind.USUAL) -> tuple[Sync, bool]:
    """A new sync for a worker and True, or the one under way and False."""
    sync, new = _open(kind)
    if new:
        running.submit(sync)
    return sync, new


def start_if_due() -> None:
    site = Site.load()
    if not site.every_hours or not credentials.is_configured(site):
        return
    now = timezone.localtime()
    due = now.replace(minute=0, second=0, microsecond=0) - timedelta(hours=(now.hour - site.at_hour) % site.every_hours)
    if not Sync.objects.filter(created_at__gte=due).exclude(kind=Sync.Kind.PREVIEW).exists():
        start()


def run_here(kind: str, show: Callable[[str], object]) -> Sync:
    """Perform a sync without a worker. One that crashed is resumed, and one that is alive is waited for."""
    credentials.in_force(Site.load())
    waited = False
    while True:
        sync, _ = _open(kind)
        if kind == Sync.Kind.PREVIEW != sync.kind:
            raise InputError("A sync is under way. Try the preview when it has ended.")
        if sync.state == Sync.State.QUEUED:
            sync.watcher = show
            try:
                running.execute(sync)
            except KeyboardInterrupt:
                running.cancel(sync)
                raise
            ours = sync.state != Sync.State.QUEUED
            sync.refresh_from_db()
            if ours and sync.kind == kind:
                return sync
        elif not Sync.objects.filter(
            pk=sync.pk, state=Sync.State.RUNNING, touched_at__lt=timezone.now() - SILENCE
        ).update(state=Sync.State.QUEUED, touched_at=timezone.now()):
            if not waited:
                show("Waiting for the sync that is under way")
            waited = True
            time.sleep(0.5)


def _open(kind: str) -> tuple[Sync, bool]:
    site = Site.stored()
    while not (active := Sync.objects.filter(state__in=Sync.ACTIVE).first()):
        try:
            with transaction.atomic():
                sync = Sync.objects.create(site=site, kind=kind)
        except IntegrityError:
            continue
        Sync.objects.filter(pk__lte=sync.pk - KEPT_SYNCS).delete()
        return sync, True
    return active, False
