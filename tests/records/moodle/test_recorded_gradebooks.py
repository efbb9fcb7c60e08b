"""Syncs against the replies that Moodle 4.5 gave for ten real gradebooks, played back over HTTP."""

import csv
import json
from datetime import UTC, datetime, timedelta

import pytest
from django.utils import timezone

from recommendations.demo.webservices.app import Fault
from recommendations.records.models import Record, RunningTotal
from recommendations.records.moodle import fetching, service, syncing
from recommendations.records.moodle.diagnosis import diagnose
from recommendations.records.moodle.models import Activity, DoubtfulResult, Site
from tests.support.moodle_sites import recorded_calls, sync

# An excused blank looks exactly like missed work.
CANNOT_BE_TOLD = ("missing_exam", "14")


@pytest.fixture
def expected(shared):
    with (shared / "moodle/gradebooks/expected.csv").open() as file:
        return list(csv.DictReader(file))


@pytest.fixture
def play(moodle, shared, expected, monkeypatch):
    """Call it with a role. It returns each scenario's course in the catalogue that a sync makes."""
    now = timezone.now
    shift = datetime(2027, 1, 2, 18, tzinfo=UTC) - now()
    monkeypatch.setattr(timezone, "now", lambda: now() + shift)
    monkeypatch.setattr(syncing, "RESUME_WITHIN", timedelta(0))
    scenarios = {name: recorded_calls(shared, name) for name in {row["scenario"] for row in expected}}
    courses = {name: calls["course"]["body"]["courses"][0] for name, calls in scenarios.items()}

    def play(role):
        moodle.faults = [
            Fault(service.COURSES, body=json.dumps({"courses": list(courses.values())})),
            Fault(service.ROSTER, when=lambda form: "onlysuspended" in form.values(), body="[]"),
        ]
        for calls in scenarios.values():
            # The old role is recorded only where its reply differs, and the first reply that fits is sent.
            own = [call for call in calls.values() if call["role"] == role]
            others = [call for call in calls.values() if call["role"] == "full"]
            moodle.faults += [reply(call) for call in own + others if call["wsfunction"] != service.COURSES]
        if role == "documented":
            moodle.faults.insert(0, Fault(service.CONTENTS, body="[]"))
        return {name: course["shortname"].split("-")[0] for name, course in courses.items()}

    return play


def reply(call):
    asked = {key: str(value) for key, value in call["params"].items() if key in ("courseid", "assignid")}
    asked |= {f"courseids[{place}]": str(number) for place, number in enumerate(call["params"].get("courseids", ()))}
    return Fault(call["wsfunction"], when=lambda form: asked.items() <= form.items(), body=json.dumps(call["body"]))


def stored(courses, row):
    own = Record.objects.filter(student=f"moodle-{row['user_id']}", course=courses[row["scenario"]])
    return own.values_list("status", "grade").get()


def right(row):
    return ("unknown", "") if (row["scenario"], row["user_id"]) == CANNOT_BE_TOLD else (row["status"], row["grade"])


def test_every_result_and_every_missed_item_under_the_full_role(play, expected, monkeypatch):
    courses, gradebooks, read = play("full"), {}, fetching.read_gradebook

    def keep(service, course, report, *others):
        gradebooks[report.id_number.split("-")[0]] = gradebook = read(service, course, report, *others)
        return gradebook

    monkeypatch.setattr(fetching, "read_gradebook", keep)
    done = sync()
    assert [stored(courses, row) for row in expected] == [right(row) for row in expected]
    for row in expected:
        course, user = courses[row["scenario"]], int(row["user_id"])
        missed = [item.name for item in gradebooks[course].work.missed(user)]
        assert ";".join(missed) == row["missed_items"] or (row["scenario"], row["user_id"]) == CANNOT_BE_TOLD, row
        if row["scenario"].startswith("running"):
            activity = Activity.objects.get(student=f"moodle-{user}", course=course)
            assert (activity.missed_items, activity.hidden_from_student) == (len(missed), "hidden" in row["scenario"])
    unknown = sum(right(row)[0] == "unknown" for row in expected)
    assert (done.notes, DoubtfulResult.objects.count()) == ("", unknown)
    assert f"unknown until they are settled: {unknown}" in done.summary
    assert "nobody handed them in: 1 (“Late hand-in box” in GB104-2026S)" in done.summary


@pytest.mark.parametrize("old_service", [False, True])
def test_the_old_role_stores_no_result_and_the_cause_is_named(play, expected, moodle, old_service):
    courses = play("documented")
    moodle.site.missing_functions = set(service.FOR_RESULTS) if old_service else set()
    assert "mod/assign:view" in sync().notes
    for row in expected:
        assert stored(courses, row) == ("in_progress" if row["status"] == "in_progress" else "unknown", "")
    assert set(Activity.objects.values_list("hidden_from_student", "missed_items")) == {(True, None)}
    assert not DoubtfulResult.objects.exists()

    play("full")
    moodle.site.missing_functions = set()
    assert sync().notes == ""
    assert [stored(courses, row) for row in expected] == [right(row) for row in expected]


def test_past_totals_are_rebuilt_and_end_at_moodles_own(play, expected):
    courses = play("full")
    sync()
    ada = RunningTotal.objects.filter(student="moodle-11", course=courses["running_overdue"]).order_by("as_of")
    assert [(str(row.as_of), row.grade) for row in ada] == [
        ("2026-10-14", "90"),
        ("2026-12-16", "86.67"),
        ("2027-01-02", "86.67"),
    ]
    for row in expected:
        # Past totals do not know yet which quiz will be dropped.
        if row["grade"] and row["scenario"] != "weighted_drop_lowest" and right(row)[1]:
            own = RunningTotal.objects.filter(student=f"moodle-{row['user_id']}", course=courses[row["scenario"]])
            assert own.latest("as_of").grade == row["grade"], row


def test_the_connection_test_finds_the_old_role_wanting(play):
    play("documented")
    result = diagnose(Site.load())
    assert "mod/assign:view" in result.missing
    assert "mod/quiz:view" in result.suspects
    assert "“Exam” in GB101-2026S" in result.omitted_items
