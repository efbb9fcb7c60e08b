import pytest

from recommendations.records import changes, latest
from recommendations.records.models import Institution


@pytest.fixture
def wait(db, monkeypatch):
    Institution.objects.create(best=10, worst=0, passing=5)
    now = [0]
    monkeypatch.setattr(latest, "monotonic", lambda: now[0])
    latest._last_edit.cache_clear()
    return lambda seconds: now.insert(0, now[0] + seconds)


def test_the_version_holds_for_an_hour_while_nothing_changes(wait):
    before = latest.recent_version()
    wait(10 * latest.SECONDS_KEPT)
    assert latest.recent_version() == before
    wait(latest.LONGEST_SECONDS_KEPT)
    assert latest.recent_version() != before


@pytest.mark.parametrize(("source", "seconds"), [("import", 0), ("sync", 0), ("edit", latest.SECONDS_KEPT)])
def test_the_version_follows_every_change(wait, django_capture_on_commit_callbacks, source, seconds):
    before = latest.recent_version()
    with django_capture_on_commit_callbacks(execute=True):
        changes.announce(source, [], catalogue=False)
    wait(seconds)
    assert latest.recent_version() != before
