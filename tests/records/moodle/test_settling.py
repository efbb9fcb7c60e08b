import pytest
from django.contrib.auth.models import Permission
from django.urls import reverse

from recommendations.records.models import Record
from recommendations.records.moodle.models import DoubtfulResult
from recommendations.records.moodle.questions import open_questions
from tests.support.moodle_sites import ADA, BEN, CARLA, finished, results, sync

LIST = reverse("admin:moodle_doubtfulresult_changelist")


@pytest.fixture
def course(moodle, registrar):
    """Ada has no exam and Ben no mark at all."""
    moodle.site.courses = [finished(2, "CS1", (ADA, 36), (BEN,), (CARLA, 30, 30))]
    assert "doubtful results, unknown until they are settled: 2" in sync().summary
    return moodle.site.courses[0]


def click(client, student, decision):
    return client.post(LIST, {"settle": f"{DoubtfulResult.objects.get(student=student).pk} {decision}"}, follow=True)


def result_of(student):
    return results(source="moodle")[student, "CS1"]


@pytest.mark.parametrize(
    ("decision", "expected"),
    [
        ("accept", ("90", "passed")),
        ("failed", ("", "failed")),
        ("absent", ("", "absent")),
        ("unknown", ("", "unknown")),
    ],
)
def test_one_click_settles_a_result_until_the_mark_comes(course, admin_client, announced, decision, expected):
    assert "No mark for “Exam”" in admin_client.get(LIST).text
    assert [row.student_id for row in click(admin_client, "S1", decision).context["cl"].result_list] == ["S2"]
    assert (result_of("S1"), announced) == (expected, [("edit", {"S1"}, False)])
    assert "settled: 1" in sync("full").summary
    assert result_of("S1") == expected
    assert "admin" in admin_client.get(LIST, {"state": "settled"}).context["cl"].result_list[0].decided_by
    course.enrolments[0].grades = [36, 6]
    sync("full")
    assert (result_of("S1"), DoubtfulResult.objects.count()) == (("42", "failed"), 1)


def test_an_accepted_total_that_changes_is_doubtful_again(course, admin_client):
    click(admin_client, "S1", "accept")
    course.enrolments[0].grades = [10]
    sync("full")
    assert (result_of("S1"), DoubtfulResult.objects.get(student="S1").decision) == (("", "unknown"), "")


def test_several_are_settled_at_once_where_there_is_a_total(course, admin_client):
    chosen = list(DoubtfulResult.objects.values_list("pk", flat=True))
    assert (
        "Not settled: 1" in admin_client.post(LIST, {"action": "accept", "_selected_action": chosen}, follow=True).text
    )
    assert (result_of("S1"), result_of("S2")) == (("90", "passed"), ("", "unknown"))
    click(admin_client, "S2", "failed")
    sync("full")
    assert (result_of("S2"), open_questions()) == (("", "failed"), [])


def test_the_registrars_result_takes_it_off_the_list(course, admin_client):
    Record.objects.filter(student="S1").update(source="registrar", grade="55", status="passed")
    assert "Not settled" in click(admin_client, "S1", "failed").text
    assert results()["S1", "CS1"] == ("55", "passed")
    assert [question.text for question in open_questions()] == ["Doubtful results to settle: 1."]


def test_staff_who_may_only_look_settle_nothing(course, admin_client, admin_user):
    admin_user.is_superuser = False
    admin_user.save()
    admin_user.user_permissions.set(Permission.objects.filter(codename="view_doubtfulresult"))
    assert 'name="settle"' not in admin_client.get(LIST).text
    assert click(admin_client, "S1", "accept").status_code == 403
