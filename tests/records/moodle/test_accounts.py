from dataclasses import replace

import pytest

from recommendations.demo.webservices.site import Enrolment, User
from recommendations.records.models import Erased, Record, Student, Term, Waiver
from recommendations.records.moodle import accounts
from recommendations.records.moodle.models import Site
from recommendations.records.pseudonyms import pseudonym
from tests.support.folders import load
from tests.support.moodle_sites import ADA, BEN, CARLA, DEV, finished, results, running, sync
from tests.support.people import appoint


def synced():
    return {student for student, _ in results(source="moodle")}


def test_an_id_number_counts_only_once_it_is_locked(moodle, registrar):
    moodle.site.courses = [finished(2, "CS1", (ADA, 30, 30), (BEN, 30, 30), (CARLA, 30, 30))]
    assert "match no student, and were passed over: 1." in sync().notes
    assert (synced(), Student.objects.count()) == ({"S1", "S2"}, 4)
    Site.objects.update(id_number_locked=True)
    sync()
    assert synced() == {"S1", "S2", "S3"}


def test_a_shared_or_borrowed_id_number_links_nobody(moodle, registrar):
    Site.objects.create(pk=1, id_number_locked=True)
    moodle.site.courses = [
        running(2, "CS1", (CARLA,), (User(7, "Borrower", "eve", "S1"),), (replace(DEV, id_number=""),)),
        running(3, "Not in the catalogue", (User(8, "Sharer", "finn", "S3"),)),
    ]
    sync()
    assert synced() == set()


def test_a_user_id_that_two_students_have_links_nobody(moodle, registrar):
    Student.objects.filter(pk="S3").update(moodle_user_id="3")
    moodle.site.courses = [running(2, "CS1", (ADA,))]
    sync()
    assert synced() == set()


def test_a_later_link_brings_finished_courses_in(moodle, registrar, monkeypatch):
    moodle.site.courses = [finished(2, "CS1", (CARLA, 30, 30), (DEV, 30, 30))]
    sync()
    Student.objects.filter(pk="S3").update(username="carla")
    sync()
    assert synced() == {"S3"}
    monkeypatch.setattr(accounts, "staff_links", lambda: {"6": "S4"})
    sync()
    assert synced() == {"S3", "S4"}


def test_an_added_students_blank_address_is_filled_in_later(moodle):
    moodle.site.courses = [running(2, "CS1", (replace(ADA, email="ada@example.edu"),))]
    moodle.site.capabilities.remove("moodle/site:viewuseridentity")
    sync()
    assert Student.objects.get().email == ""
    moodle.site.capabilities.add("moodle/site:viewuseridentity")
    sync()
    assert Student.objects.get().email == "ada@example.edu"


def test_teachers_are_not_students(moodle):
    moodle.site.courses = [running(2, "CS1", (ADA,), Enrolment(BEN, role="teacher"), Enrolment(CARLA, role="auditor"))]
    sync()
    assert list(Student.objects.values_list("moodle_user_id", flat=True)) == ["3"]


def test_a_sites_own_student_role_is_asked_for(moodle):
    moodle.site.courses = [running(2, "CS1", Enrolment(ADA, role="learner"))]
    assert "Student roles" in sync().error
    Site.objects.update(student_roles="student, Learner")
    sync()
    assert synced() == {"moodle-3"}


@pytest.mark.parametrize(("value", "kind"), [("3", "moodle_user_id"), ("moodle-3", "student_id"), ("ada", "username")])
def test_erased_people_are_passed_over(moodle, value, kind):
    Erased.objects.create(pseudonym=pseudonym(value, kind))
    moodle.site.courses = [running(2, "CS1", (ADA, 30), (BEN, 20))]
    sync()
    assert synced() == set(Student.objects.values_list("pk", flat=True)) == {"moodle-4"}


def test_the_registrar_takes_over_students_whom_a_sync_added(moodle):
    moodle.site.courses = [finished(2, "CS1", (ADA, 34, 51), (BEN, 30, 30)), finished(3, "CS2", (ADA, 30, 30))]
    sync()
    Student.objects.create(student_id="S1", moodle_user_id="3")
    Record.objects.create(student_id="S1", term_id="2020-2", course_id="CS2", grade="40", status="failed")
    sync()
    assert results() == {
        ("S1", "CS1"): ("85", "passed"),
        ("S1", "CS2"): ("40", "failed"),
        ("moodle-4", "CS1"): ("60", "passed"),
    }
    assert Student.objects.get(moodle_user_id="3").pk == "S1"


@pytest.mark.parametrize("link", ["moodle_user_id\nS1,3", "username\nS1,Ada"])
def test_an_import_joins_an_added_student_at_once_with_their_choices_and_work(moodle, link):
    moodle.site.courses = [finished(2, "CS1", (ADA, 34, 51), (BEN, 30, 30))]
    sync()
    Student.objects.filter(pk="moodle-3").update(no_risk=True)
    Waiver.objects.create(student_id="moodle-3", course_id="CS1", kind="prerequisites")
    advisor = appoint(student_id="moodle-3")
    assert not [remark for remark in load({"students.csv": f"student_id,{link}"}).quality if "share" in remark]
    assert results() == {("S1", "CS1"): ("85", "passed"), ("moodle-4", "CS1"): ("60", "passed")}
    assert dict(Student.objects.values_list("pk", "no_risk")) == {"S1": True, "moodle-4": False}
    assert Waiver.objects.get().student_id == advisor.appointments.get().student_id == "S1"
    sync()
    assert synced() == {"S1", "moodle-4"}


def test_a_wrong_merge_is_undone_with_the_work_that_it_moved(moodle):
    moodle.site.courses = [finished(2, "CS1", (ADA, 34, 51))]
    sync()
    Student.objects.update(no_risk=True)
    Waiver.objects.create(student_id="moodle-3", course_id="CS1", kind="prerequisites")
    load({"students.csv": "student_id,moodle_user_id\nS1,3\nS2,"})
    Waiver.objects.create(student_id="S1", course_id="CS1", kind="met")
    load({"students.csv": "student_id,moodle_user_id\nS1,9\nS2,3"})
    sync()
    assert dict(Waiver.objects.values_list("kind", "student")) == {"prerequisites": "S2", "met": "S1"}
    assert (results(), Student.objects.get(pk="S2").no_risk) == ({("S2", "CS1"): ("85", "passed")}, True)


def test_work_that_cannot_move_stays_on_the_added_student(moodle):
    moodle.site.courses = [finished(2, "CS1", (ADA, 34, 51))]
    sync()
    Student.objects.create(student_id="S1", moodle_user_id="3")
    for student in ("S1", "moodle-3"):
        Waiver.objects.create(student_id=student, course_id="CS1", kind="met")
    sync()
    assert (synced(), Waiver.objects.count()) == ({"S1"}, 2)
    assert Student.objects.get(moodle_user_id="3").pk == "S1"


def test_the_registrars_terms_replace_those_that_a_sync_made(moodle):
    moodle.site.courses = [finished(2, "CS1", (ADA, 34, 51), (BEN, 30, 30))]
    sync()
    load(
        {
            "students.csv": "student_id,moodle_user_id\nS1,3",
            "terms.csv": "term,starts_on\nWS 2020/21,2020-09-15",
            "records.csv": "student_id,term,course_id,grade\nS1,WS 2020/21,CS1,40",
        }
    )
    sync()
    assert results() == {("S1", "CS1"): ("40", "failed"), ("moodle-4", "CS1"): ("60", "passed")}
    assert (Record.objects.count(), Term.objects.get().name) == (2, "WS 2020/21")


def test_nobody_is_missed_where_form_fields_past_the_thousandth_are_dropped(moodle, registrar):
    Site.objects.create(pk=1, id_number_locked=True)
    users = [User(100 + n, "Someone", id_number=f"N{n}") for n in range(1500)]
    Student.objects.bulk_create(Student(student_id=user.id_number) for user in users)
    moodle.site.courses = [running(2, "CS1", *((user,) for user in users), items=[])]
    sync()
    assert synced() == {user.id_number for user in users}


def test_results_follow_a_corrected_link(moodle, registrar, monkeypatch):
    moodle.site.courses = [finished(2, "CS1", (ADA, 34, 51), (BEN, 30, 30))]
    sync()
    Student.objects.update(moodle_user_id="", username="")
    Student.objects.filter(pk="S3").update(moodle_user_id="3")
    sync()
    assert results(source="moodle") == {("S3", "CS1"): ("85", "passed"), ("S2", "CS1"): ("60", "passed")}
    monkeypatch.setattr(accounts, "staff_links", lambda: {"3": ""})
    sync()
    assert synced() == {"S2"}
