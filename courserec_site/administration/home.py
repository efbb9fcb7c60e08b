"""The admin's home page: what is left to set up, and how the system is doing."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from django.conf import settings
from django.contrib.humanize.templatetags.humanize import naturaltime
from django.http import HttpRequest
from django.urls import reverse

from courserec_site.status import Status, status
from lti.models import Platform
from recommendations.advising.casework.models import Screening
from recommendations.advising.clearance.lists import ClearanceList
from recommendations.advising.clearance.models import SignOff
from recommendations.advising.privacy.models import FileRequest
from recommendations.records.models import Appointment, Institution
from recommendations.records.moodle.freshness import stale_before
from recommendations.records.moodle.models import Site
from recommendations.records.moodle.questions import open_questions
from recommendations.runs.card import sections
from recommendations.runs.models import Run
from recommendations.runs.published import card_of


class Line(NamedTuple):
    name: str
    fine: bool
    text: str
    # An admin page as `app_model_view`, and the words that link to it.
    page: str = ""
    link: str = ""
    query: dict[str, str] | None = None


def overview(request: HttpRequest) -> dict[str, Any]:
    now = status()
    steps = [(line, _address(request, line)) for line in _steps(now)]
    return {
        "steps": steps,
        "steps_done": sum(line.fine for line, _ in steps),
        "health": [(line, _address(request, line)) for line in _health(now)],
    }


def _steps(now: Status) -> Iterator[Line]:
    scale = "Best grade, worst grade and pass mark. A records folder brings its own."
    yield Line(
        "Grade scale", Institution.objects.exists(), scale, "records_institution_changelist", "Set the grade scale"
    )
    records = "The registrar’s files: results, and any of courses, curricula and students."
    yield Line("Records", bool(now.data_changed_at), records, "uploads_upload_add", "Upload records")
    site = "One address, pasted into Moodle, registers both sides."
    yield Line(
        "Moodle site", Platform.objects.filter(active=True).exists(), site, "lti_invitation_add", "Invite a site"
    )
    advisors = "No Moodle role opens a student’s record: advisors are appointed here."
    yield Line("Advisors", Appointment.objects.exists(), advisors, "records_advisor_add", "Appoint an advisor")
    yield Line("First run", bool(now.published), "Computes everyone’s advice.", "runs_run_add", "Start a run")
    sync = "Optional. Keeps the current term’s enrolments and activity up to date."
    yield Line("Moodle sync", bool(Site.load().synced_at), sync, "moodle_site_changelist", "Connect the sync")


def _health(now: Status) -> Iterator[Line]:
    if now.data_changed_at:
        yield Line("Records", True, f"Last changed by an import or sync {naturaltime(now.data_changed_at)}.")
    if (sync := now.last_sync) and sync.finished_at:
        whole = sync.state == sync.State.DONE and not sync.partial
        text = f"{'Partial' if sync.partial else sync.get_state_display()}, {naturaltime(sync.finished_at)}."
        fresh = sync.finished_at > stale_before(Site.load().every_hours)
        yield Line("Last sync", whole and fresh, text, "moodle_sync_changelist", "Syncs")
    for question in open_questions():
        yield Line("Moodle sync", False, question.text, question.admin_url_name, "Open")
    if run := now.published:
        yield Line(
            "Published run", True, f"{run}, started {naturaltime(run.created_at)}.", "runs_run_changelist", "Runs"
        )
    if (last := now.last_run) and last != run:
        text = f"{last}: {last.get_state_display().lower()}, started {naturaltime(last.created_at)}."
        yield Line(
            "Last run", last.state not in (Run.State.FAILED, Run.State.HELD), text, "runs_run_changelist", "Runs"
        )
    screening = Screening.objects.exclude(state__in=Screening.ACTIVE).order_by("pk").last()
    if screening and screening.state == Screening.State.FAILED:
        text = f"The flags, the caseload and the clearance lists are out of date. {screening.error}"
        yield Line("Flags and lists", False, text)
    if now.awaiting_rescore:
        text = f"The advice and risk of {now.awaiting_rescore:,} changed student(s) wait for the next run."
        yield Line("Rescoring", False, text, "runs_run_changelist", "Runs")
    if run and run.read_at and now.data_changed_at and run.read_at < now.data_changed_at:
        yield Line("Advice", False, "The records are newer than the published run.", "runs_run_add", "Start a run")
    for queue, count in now.workers.items():
        none = f"None is running, so {settings.QUEUES[queue]} wait. Start one with “courserec worker --queues {queue}”."
        yield Line(f"Workers: {queue}", count > 0, f"{count} running." if count else none)
    stopped = "Not running, so nothing starts on schedule and old data is not removed. Start it with “courserec beat”."
    yield Line("Scheduler", now.scheduler, "Running." if now.scheduler else stopped)
    waiting = f"{now.unmatched:,} waiting to be linked." if now.unmatched else "None."
    yield Line("Unmatched people", not now.unmatched, waiting, "people_person_changelist", "People")
    if requests := FileRequest.objects.filter(released_at=None).count():
        yield Line(
            "Data requests",
            False,
            f"{requests:,} waiting to be released.",
            "privacy_filerequest_changelist",
            "Requests",
        )
    if broken := SignOff.objects.no_longer_holding().count():
        text, query = f"No longer holding: {broken:,}.", {"list": ClearanceList.BROKEN.value}
        yield Line("Graduation sign-offs", False, text, "clearance_signoff_changelist", "Clearance", query)
    for section in sections(card_of(run)) if run else []:
        if section.verdict:
            yield Line(section.title, section.used == "model", section.verdict, "runs_run_changelist", "Model card")


def _address(request: HttpRequest, line: Line) -> str:
    """Blank where there is no page, or the user may not open it."""
    if not line.page:
        return ""
    app, model, view = line.page.split("_")
    allowed = request.user.has_perm(f"{app}.{'add' if view == 'add' else 'view'}_{model}")
    return reverse(f"admin:{line.page}", query=line.query) if allowed else ""
