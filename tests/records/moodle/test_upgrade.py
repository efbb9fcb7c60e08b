"""What release 1.0.0 stored under its narrow role is put right by the first sync after the upgrade."""

from datetime import timedelta
from importlib import import_module

import pytest
from django.apps import apps

from recommendations.demo.webservices.site import Item
from recommendations.records.models import Record
from recommendations.records.moodle import syncing
from tests.support.moodle_sites import ADA, CARLA, OLD_ROLE, finished, results, sync

migration = import_module("recommendations.records.moodle.migrations.0002_gradebooks")


@pytest.mark.parametrize(("role_is_corrected", "carlas"), [(True, ("60", "passed")), (False, ("", "unknown"))])
def test_courses_that_finished_long_ago_are_read_again(moodle, monkeypatch, role_is_corrected, carlas):
    monkeypatch.setattr(syncing, "RESUME_WITHIN", timedelta(0))
    items = [Item("Coursework", 40, "assign"), Item("Exam", 60, "quiz")]
    moodle.site.courses = [finished(2, "CS1", (ADA, 36), (CARLA, 30, 30), items=items)]
    sync()
    Record.objects.filter(student="moodle-3").update(grade="90", status="passed")
    sync()
    assert results()["moodle-3", "CS1"] == ("90", "passed")

    migration.distrust_earlier_syncs(apps, None)
    if not role_is_corrected:
        moodle.site.capabilities = set(OLD_ROLE)
    sync()
    assert results() == {("moodle-3", "CS1"): ("", "unknown"), ("moodle-5", "CS1"): carlas}
