from datetime import timedelta

import pytest
from django.db import IntegrityError, connection, transaction
from django.utils import timezone

from recommendations.advising.audit import log
from recommendations.advising.audit.models import Entry
from recommendations.advising.people.access import Viewer
from recommendations.advising.people.models import Person
from recommendations.records.models import Student
from tests.support.people import appoint

pytestmark = pytest.mark.django_db
LIST = "/admin/audit/entry/"


@pytest.fixture
def tutor():
    """An advisor who is a student too."""
    student, advisor = Student.objects.create(pk="TUTOR-7"), appoint("Tina Tutor", programme="CS")
    person = Person.objects.create(issuer="x", sub="moodle-99", name="Tina Tutor", student=student, advisor=advisor)
    return Viewer.of(person)


def test_an_export_is_one_query_and_each_student_can_be_looked_up(django_assert_num_queries):
    with django_assert_num_queries(1):
        entry = log.record("warehouse", "export", (f"S{number}" for number in range(3000)))
    assert entry.student_count == 3000
    assert list(log.entries_about("S2999")) == [entry]
    assert not log.entries_about("S3000")


def test_one_id_is_not_taken_for_its_letters():
    with pytest.raises(TypeError):
        log.record("warehouse", "export", "S1")


@pytest.mark.parametrize("sql", ["UPDATE audit_entry SET action = 'x'", "DELETE FROM audit_entry", "other"])
def test_the_database_refuses_changes_even_after_retention_has_run(sql):
    entry = log.record("warehouse", "export", ["S1"])
    log.delete_before(timezone.now() - timedelta(days=1))
    if sql == "other":
        replace = "INSERT OR REPLACE INTO audit_entry SELECT * FROM audit_entry"
        sql = replace if connection.vendor == "sqlite" else "TRUNCATE audit_entry"
    with pytest.raises(IntegrityError, match="append-only"), transaction.atomic():
        connection.cursor().execute(sql)
    assert Entry.objects.get() == entry


def test_retention_deletes_only_old_entries(transactional_db):
    Entry.objects.create(at=timezone.now() - timedelta(days=400), role="token", actor="x", student_count=0)
    recent = log.record("warehouse", "export", ["S1"])
    assert log.delete_before(timezone.now() - timedelta(days=365)) == 1
    assert Entry.objects.get() == recent


def test_staff_look_up_who_saw_a_student(admin_client, admin_user, tutor):
    log.record(tutor, "student page", ["S/1"])
    log.record(admin_user, "admin list", ["S/1", "S2"])
    log.record("warehouse", "api list", ["S2"])
    found = admin_client.get(LIST, {"q": "S/1"}).context["cl"].result_list
    assert [entry.actor_name for entry in found] == [admin_user.username, "Tina Tutor"]
    assert [e.action for e in admin_client.get(LIST, {"q": "by:moodle-99"}).context["cl"].result_list] == [
        "student page"
    ]
    assert admin_client.post(f"{LIST}{found[0].pk}/delete/", {"post": "yes"}).status_code == 403


def test_an_erased_actor_cannot_be_found(admin_client, tutor):
    log.record(tutor, "student page", ["S1"])
    stored = str(list(Entry.objects.values()))
    assert not [word for word in ("Tina", "TUTOR-7", "moodle-99", "S1") if word in stored]
    tutor.person.delete()
    assert "Tina" not in admin_client.get(LIST).text
    assert not admin_client.get(LIST, {"q": "TUTOR-7"}).context["cl"].result_list
