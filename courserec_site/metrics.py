"""Prometheus metrics. All are read from the database, so any web process gives the same answer."""

from collections.abc import Iterator

from django.db.models import Count
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from courserec_site.status import status
from recommendations.jobs.models import Job
from recommendations.jobs.running import job_models
from recommendations.runs.models import Run

CONTENT_TYPE = CONTENT_TYPE_LATEST


class _Installation(Collector):
    def collect(self) -> Iterator[GaugeMetricFamily]:
        now = status()
        run, sync, last = now.published, now.last_sync, now.last_run
        times = {
            "records_changed": now.data_changed_at,
            "run_published": run and run.published_at,
            "sync_finished": sync and sync.finished_at,
        }
        for name, time in times.items():
            if time:
                yield GaugeMetricFamily(f"courserec_{name}_timestamp_seconds", name.replace("_", " "), time.timestamp())
        for name, meaning, value in (
            ("scheduler_up", "The scheduler was heard from lately", now.scheduler),
            ("unmatched_people", "People who wait to be linked", now.unmatched),
            ("advised_students", "Students in the published run", run and run.student_count),
            ("last_run_failed", "The latest run failed", last and last.state == Run.State.FAILED),
            ("last_run_held", "The latest run waits for review", last and last.state == Run.State.HELD),
            (
                "last_sync_incomplete",
                "The latest sync failed or was partial",
                sync and (sync.partial or sync.error != ""),
            ),
        ):
            yield GaugeMetricFamily(f"courserec_{name}", meaning, float(value or 0))
        workers = GaugeMetricFamily("courserec_workers", "Workers heard from lately", labels=["queue"])
        for queue, count in now.workers.items():
            workers.add_metric([queue], count)
        yield workers
        jobs = GaugeMetricFamily("courserec_jobs", "Background jobs", labels=["kind", "state"])
        states = [*Job.ACTIVE, Job.State.FAILED]
        for model in job_models():
            counts = dict(
                model._default_manager.filter(state__in=states).order_by().values_list("state").annotate(Count("pk"))
            )
            for state in states:
                jobs.add_metric([model._meta.label_lower, state.value], counts.get(state, 0))
        yield jobs


def exposition() -> bytes:
    return generate_latest(_Installation())
