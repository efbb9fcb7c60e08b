import logging
import time

import pytest
from django.core.management import CommandError, call_command
from django.template.loader import render_to_string

from recommendations.demo.webservices.app import Fault
from recommendations.engine.errors import InputError
from recommendations.records.models import Record
from recommendations.records.moodle import client, credentials, fetching, service, starting, storing, syncing
from recommendations.records.moodle.models import Activity, Site, Sync
from recommendations.records.moodle.service import COURSES, GRADES, ROSTER, SITE_INFO
from tests.support.moodle_sites import ADA, BEN, finished, results, running, sync


@pytest.fixture
def three(moodle, registrar):
    moodle.site.courses = [running(n + 1, f"CS{n}", (ADA, 30), (BEN, 20)) for n in (1, 2, 3)]
    return moodle


def everything():
    return results(), sorted(Activity.objects.values_list("student", "course", "running_total", "synced_at"))


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (Fault(ROSTER, errorcode="accessexception"), f"{ROSTER}: the function is not in the token's service"),
        (Fault(COURSES, body='<div>Notice</div>[{"id":2}]'), f"{COURSES}: Not JSON"),
        (Fault(GRADES, body='<div>Notice</div>[{"id":2}]'), f"{GRADES}: Not JSON"),
        (Fault(ROSTER, body="null"), f"{ROSTER}: the reply does not have the expected shape"),
        (Fault(ROSTER, body="{}"), f"{ROSTER}: the reply does not have the expected shape"),
        (Fault(COURSES, body='{"courses": []}'), "no course at all"),
        (Fault(errorcode="sitemaintenance"), "maintenance"),
        (Fault(status=403), "Enable web services"),
        (Fault(status=307, headers={"Location": "/elsewhere"}), "redirects"),
        (Fault(GRADES, status=502), "HTTP 502"),
    ],
)
def test_a_failed_sync_names_its_cause_and_loses_nothing(three, fault, message):
    sync()
    before = everything()
    three.faults = [fault]
    with pytest.raises(CommandError, match=message):
        call_command("sync_moodle")
    assert everything() == before
    assert three.urls == {"/webservice/rest/server.php?"}
    assert "stale" in render_to_string("parts/data_date.html")
    three.faults = []
    sync()
    assert "stale" not in render_to_string("parts/data_date.html")


@pytest.mark.parametrize(
    ("code", "refused"), [("invalidtoken", True), ("accessexception", True), ("sitemaintenance", False)]
)
def test_a_refused_token_is_remembered_until_one_works(three, code, refused):
    three.faults = [Fault(errorcode=code, times=1)]
    sync()
    assert Site.load().token_refused == refused
    sync()
    assert not Site.load().token_refused


def test_one_failing_course_makes_the_sync_partial(three):
    three.faults = [Fault(GRADES, course=3, errorcode="dmlreadexception")]
    with pytest.raises(CommandError, match=f"partial.*\nCS2: {GRADES}"):
        call_command("sync_moodle")
    assert Sync.objects.values_list("state", "partial").get() == ("done", True)
    assert set(Activity.objects.values_list("course", flat=True)) == {"CS1", "CS3"}
    assert not results(course="CS2")


def test_the_token_appears_nowhere_after_a_500_and_a_timeout(three, monkeypatch, caplog):
    caplog.set_level(logging.DEBUG)
    monkeypatch.setattr(client, "TIMEOUT_SECONDS", 0.2)
    token = three.site.token
    three.faults = [Fault(status=500, body=token, times=1), Fault(delay=2)]
    assert sync().error == f"{SITE_INFO}: Moodle timed out."
    monkeypatch.setattr(client, "TIMEOUT_SECONDS", 20)
    three.faults = [Fault(body=f'{{"exception": "x", "errorcode": "{token}", "message": "{token}"}}')]
    assert sync().state == "failed"
    assert token not in f"{caplog.text} {list(Sync.objects.values())} {list(Site.objects.values())} {three.urls}"


def test_passing_faults_are_retried_after_the_pause_that_moodle_asks_for(three, monkeypatch):
    pauses = []
    monkeypatch.setattr(client.Client, "_sleep", lambda self, seconds: pauses.append(seconds))
    three.faults = [Fault(status=503, times=2), Fault(status=429, headers={"Retry-After": "7"}, times=1)]
    assert (sync().partial, Activity.objects.count()) == (False, 6)
    assert pauses[0] <= pauses[1] < pauses[2] == 7


def test_calls_are_bounded_and_a_silent_site_is_left_in_peace(moodle):
    Site.objects.create(pk=1, concurrency=3)
    moodle.site.courses = [running(n, f"CS{n}", (ADA, 30)) for n in range(2, 42)]
    moodle.faults = [Fault(ROSTER, delay=0.02, status=500)]
    assert "HTTP 500" in sync().error
    assert 1 < moodle.most_at_once <= 3
    assert len({call.get("courseid") for call in moodle.calls}) < 20


def test_a_report_too_large_for_moodle_is_read_student_by_student(three, monkeypatch):
    monkeypatch.setattr(fetching, "LARGE_COURSE", 1)
    three.faults = [Fault(GRADES, when=lambda form: "userid" not in form, status=500)]
    assert (sync().partial, Activity.objects.filter(running_total=75).count()) == (False, 3)


def test_finished_courses_are_not_fetched_again_unless_their_records_are_gone(moodle, registrar):
    moodle.site.courses = [finished(2, "CS1", (ADA, 34, 51), (BEN, 30)), finished(3, "Unmapped", (ADA, 1, 1))]
    sync()
    before = results()
    moodle.calls.clear()
    sync()
    assert not [call for call in moodle.calls if "courseid" in call]
    Record.objects.filter(source="moodle").delete()
    sync()
    assert results() == before


def test_optional_functions_may_be_missing(three):
    three.site.missing_functions = set(service.OPTIONAL)
    three.site.courses[0].completion = True
    done = sync()
    assert (done.state, done.partial, Activity.objects.count()) == ("done", False, 6)
    assert all(name in done.notes for name in service.OPTIONAL)


def test_a_crashed_sync_is_resumed_by_the_command(three, announced, monkeypatch):
    write = storing.Writer.write

    def crash_at_the_third(self, offering, fetched):
        if Activity.objects.count() == 4:
            raise SystemExit
        return write(self, offering, fetched)

    with monkeypatch.context() as patch:
        patch.setattr(storing.Writer, "write", crash_at_the_third)
        patch.setattr(syncing.Syncing, "_announce", lambda self: None)
        with pytest.raises(SystemExit):
            sync()
    three.calls.clear()
    monkeypatch.setattr(starting, "SILENCE", starting.SILENCE / 100)
    time.sleep(0.05)
    assert (sync().attempts, Sync.objects.count(), Activity.objects.count()) == (2, 1, 6)
    assert len([call for call in three.calls if call["wsfunction"] == GRADES]) == 1
    assert announced == [("sync", None, True)]


def test_a_stored_token_goes_to_its_own_address_alone(moodle, monkeypatch):
    site = Site.load()
    credentials.store(site, f"{moodle.url}/webservice/rest/server.php", moodle.site.token)
    site.save()
    monkeypatch.delenv("MOODLE_TOKEN")
    assert sync().state == "done"
    monkeypatch.setenv("MOODLE_URL", f"{moodle.url}/other")
    with pytest.raises(InputError, match="another address"):
        sync()
    monkeypatch.delenv("MOODLE_URL")
    Site.objects.update(url=f"{moodle.url}/other")
    with pytest.raises(InputError, match="another address"):
        sync()
    assert moodle.urls == {"/webservice/rest/server.php?"}


@pytest.mark.parametrize(
    "url",
    [
        "http://moodle.example.edu",
        "moodle.example.edu",
        "https://a:b@example.edu",
        "https://example.edu/?wstoken=abc",
        "https://[",
        "https://example.edu:x",
    ],
)
def test_unsafe_addresses_are_refused_unquoted(url):
    with pytest.raises(InputError) as refusal:
        credentials.clean_url(url)
    assert "abc" not in str(refusal.value)
