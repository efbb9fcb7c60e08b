from datetime import timedelta

import pytest
from django.contrib.auth.models import Permission
from django.urls import reverse
from django.utils import timezone

from recommendations.demo.webservices.site import Enrolment
from recommendations.engine.errors import InputError
from recommendations.records.moodle import starting
from recommendations.records.moodle.models import MoodleCourse, Site, Sync
from recommendations.records.moodle.tasks import sync_when_due
from tests.support.moodle_sites import ADA, BEN, finished, results, running, sync

FORM = {"concurrency": 4, "every_hours": 24, "at_hour": 2, "student_roles": "student", "grace_days": 14}


@pytest.fixture
def varied(moodle):
    moodle.site.courses = [
        running(2, "CS1", Enrolment(ADA, [30, 40], hidden={1}), (BEN, 20), completion=True),
        running(3, "CS2", (ADA, 30), separate_groups=True),
        finished(4, "Old <b>one</b>", (ADA, 30, 40), visible=False),
    ]
    return moodle


def save(client, **fields):
    return client.post(reverse("admin:moodle_site_change", args=[Site.stored().pk]), FORM | fields, follow=True)


def test_the_token_is_encrypted_never_shown_and_tied_to_its_address(varied, admin_client, monkeypatch):
    monkeypatch.delenv("MOODLE_URL")
    monkeypatch.delenv("MOODLE_TOKEN")
    token = varied.site.token
    assert token not in save(admin_client, url=varied.url, token=token, at_hour=99).text
    assert token not in save(admin_client, url=varied.url, token=token).text + str(list(Site.objects.values()))
    save(admin_client, url=varied.url, at_hour=3)
    assert "Nothing was found missing" in admin_client.post(reverse("admin:moodle_site_test")).text
    assert "Enter the token for this address" in save(admin_client, url=f"{varied.url}/other").text
    save(admin_client, url="")
    assert Site.load().sealed_token == ""


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"pattern": "("}, "not a regular expression"),
        ({"pattern": "CS.*"}, "needs a group"),
        ({"words": '{"Good": "fine"}'}, "neither a grade"),
        ({"words": "[1]"}, "each word with its meaning"),
        ({"url": "http://moodle.example.edu", "token": "x"}, "loopback only"),
    ],
)
def test_bad_settings_are_refused(admin_client, fields, message):
    assert message in save(admin_client, **fields).text


def test_preview_override_and_sync(varied, registrar, admin_client, announced, django_capture_on_commit_callbacks):
    def press(kind):
        with django_capture_on_commit_callbacks(execute=True):
            page = admin_client.post(reverse("admin:moodle_sync_add"), {"kind": kind}).url
        return admin_client.get(page).text

    assert "2 mapped, 1 unmapped" in press("preview")
    assert not results(source="moodle")
    page = admin_client.get(reverse("admin:moodle_moodlecourse_changelist"), {"mapping": "unmapped"})
    assert [course.pk for course in page.context["cl"].result_list] == [4]
    admin_client.post(reverse("admin:moodle_moodlecourse_change", args=[4]), {"chosen_course": "CS3"})
    assert MoodleCourse.objects.get(pk=4).reason == "Course chosen here; term by dates"
    assert "3 read" in press("usual")
    assert results(student="S1", course="CS3") == {("S1", "CS3"): ("70", "passed")}


def test_staff_who_may_only_look_start_nothing(varied, admin_client, admin_user):
    admin_user.is_superuser = False
    admin_user.save()
    admin_user.user_permissions.set(Permission.objects.filter(codename__in=["view_site", "view_sync"]))
    assert admin_client.get(reverse("admin:moodle_site_changelist"), follow=True).status_code == 200
    for view in ("site_test", "sync_add"):
        assert admin_client.post(reverse(f"admin:moodle_{view}"), {"kind": "usual"}).status_code == 403
    assert not varied.calls


def test_only_one_sync_is_under_way(moodle):
    (first, new), (second, again) = starting.start(), starting.start("full")
    assert (new, again, second) == (True, False, first)
    with pytest.raises(InputError, match="under way"):
        sync("preview")


@pytest.mark.parametrize(
    ("every_hours", "hours_since", "due"), [(24, 4, False), (24, 6, True), (3, 4, True), (0, 99, False)]
)
def test_the_schedule(moodle, every_hours, hours_since, due):
    now = timezone.localtime()
    site = Site.objects.create(pk=1, every_hours=every_hours, at_hour=(now.hour - 5) % 24)
    Sync.objects.create(site=site, state="done", created_at=now - timedelta(hours=hours_since))
    sync_when_due()
    assert Sync.objects.filter(state="queued").exists() == due


def test_nothing_is_scheduled_without_a_site(db):
    sync_when_due()
    assert not Sync.objects.exists()
