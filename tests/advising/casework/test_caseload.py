import csv
import io
import zipfile
from datetime import timedelta

import pytest
from django.core.paginator import Paginator
from django.db import connection
from django.db.models import F
from django.http import Http404
from django.test.utils import CaptureQueriesContext
from python_calamine import CalamineWorkbook

from recommendations.advising.audit.log import entries_about
from recommendations.advising.casework.caseload import handing_over
from recommendations.advising.casework.caseload.handing_over import assign
from recommendations.advising.casework.caseload.listing import CHOICES, Filters, ordered_ids
from recommendations.advising.casework.flags.actions import raise_flag
from recommendations.advising.casework.inputs import days_ahead
from recommendations.advising.casework.models import Assignment, Flag, Note, SavedView
from recommendations.advising.casework.notes.actions import add_note, edit_note
from recommendations.advising.casework.queue.items import Queue
from recommendations.advising.degrees.progress import progress_of
from recommendations.advising.guidance.questions import ask
from recommendations.advising.paging import Pageable
from recommendations.advising.people.access import advised_by
from recommendations.advising.plans import services
from recommendations.engine.errors import InputError
from recommendations.records.models import Student
from tests.support.casework import CS, publish_risks, viewer_for
from tests.support.college import plan_with
from tests.support.people import appoint, launched


def ids(viewer, **filters):
    return list(ordered_ids(viewer, Filters(**filters)))


def exported(client, query=""):
    return list(csv.DictReader(io.StringIO(client.get(f"/advising/export/csv/{query}").content.decode("utf-8-sig"))))


@pytest.fixture
def artist(university):
    """An advisor of another programme."""
    return viewer_for(appoint("Cleo Art", programme="Art"))


def test_search_filter_and_sort(ada, import_table):
    publish_risks({"S05": 0.6, "S07": 0.9, "S02": 0.3})
    import_table("students", "student_id,outcome,outcome_term", "S12,left,2026.1", "S11,on_leave,2026.1")
    add_note(ada, "S03", "Ring", follow_up_on=days_ahead(0))
    assign(ada, ["S04"], ada.advisor.pk)
    assert ids(ada)[:3] == ["S07", "S05", "S01"]
    assert ids(ada, sort="risk")[:4] == ["S07", "S05", "S02", "S01"]
    assert (len(ids(ada)), ids(ada, status="former"), ids(ada, status="on_leave")) == (11, ["S12"], ["S11"])
    assert (ids(ada, q="s12 student"), ids(ada, q="s12 student", status="all")) == ([], ["S12"])
    assert ids(ada, flag="risk", sort="name") == ["S05", "S07"]
    assert (ids(ada, flag="follow_up"), ids(ada, assigned="me")) == (["S03"], ["S04"])
    assert ids(ada, q="ART1") == ids(ada, programme="Art") == ids(ada, q="%") == []


@pytest.mark.parametrize("filters", [Filters(), Filters(sort="risk"), Filters(flag="any"), Filters(q="nobody")])
def test_pages_join_up_to_the_whole_list(ada, monkeypatch, filters):
    publish_risks({"S05": 0.6, "S07": 0.9, "S02": 0.3})
    monkeypatch.setattr(Pageable, "FIRST", 7)
    paginator, everyone = Paginator(Pageable(ordered_ids(ada, filters)), 5), list(ordered_ids(ada, filters))
    assert (paginator.count, [pk for page in paginator for pk in page]) == (len(everyone), everyone)


def test_every_choice_works_and_any_other_is_refused(client):
    for name, choices in CHOICES.items():
        for value in choices:
            assert client.get("/advising/students/", {name: value}).status_code == 200
    for query in ({"sort": "email"}, {"q": "a\0b"}):
        assert "cannot be used" in client.get("/advising/students/", query, follow=True).text


def test_saved_views_are_the_advisors_own(client, ben):
    client.post("/advising/views/?flag=any&sort=risk", {"name": "<b>Mine</b>"})
    view = SavedView.objects.get()
    assert view.filters == {"flag": "any", "sort": "risk"}
    assert "&lt;b&gt;Mine" in client.get("/advising/students/").text
    assert launched(advisor=ben.advisor).post(f"/advising/views/{view.pk}/delete/").status_code == 404
    client.post(f"/advising/views/{view.pk}/delete/")
    assert not SavedView.objects.exists()


@pytest.mark.parametrize("name", ["=1+1", "{=1+1}", "<b>x</b>", "Two\nlines", "http://example.edu"])
def test_text_stays_text_in_exports_and_pages(client, name):
    Student.objects.filter(pk="S01").update(name=name)
    assert exported(client, "?q=S01")[0]["Name"] == ("'=1+1" if name == "=1+1" else name)
    data = client.get("/advising/export/xlsx/?q=S01").content
    sheet = CalamineWorkbook.from_filelike(io.BytesIO(data)).get_sheet_by_index(0, load_merged_cells=False)
    assert sheet.to_python()[1][:2] == ["S01", name]
    assert b"<f" not in zipfile.ZipFile(io.BytesIO(data)).read("xl/worksheets/sheet1.xml")
    assert "<b>" not in client.get("/advising/students/").text + client.get("/advising/students/S01/").text


def test_an_export_holds_the_whole_scope_and_is_audited(client):
    assert [row["Student id"] for row in exported(client)] == CS
    assert [entry.action for entry in entries_about("S12")] == ["caseload export (csv)"]
    assert not entries_about("ART1")


@pytest.mark.parametrize("run_term", ["2026.2", "2025.2"])
def test_a_course_passed_twice_counts_once_on_page_and_export(client, import_table, run_term):
    import_table("records", "student_id,term,course_id,grade", "S01,2025.2,C1A,9")
    publish_risks({}, run_term)
    assert float(exported(client)[0]["Credits"]) == progress_of(Student.objects.get(pk="S01")).credits == 24


@pytest.mark.parametrize("path", ["", "students/", "students/S01/", "export/csv/"])
def test_queries_do_not_grow_with_the_rows(ada, client, path):
    def queries_with(students):
        for pk in students:
            raise_flag(ada, pk, "Call")
            for target in (pk, "S01"):
                raise_flag(ada, target, f"About {pk}")
                add_note(ada, target, f"Note {pk}", follow_up_on=days_ahead(0))
            ask(Student.objects.get(pk=pk), "Why?")
        # The fewest, since a request now and then also fills a cache or extends the session.
        return min(count_queries() for _ in range(3))

    def count_queries():
        with CaptureQueriesContext(connection) as queries:
            assert client.get(f"/advising/{path}").status_code == 200
        return len(queries)

    assert queries_with(CS[:1]) == queries_with(CS[1:])


def test_assigning_moves_flags_follow_ups_and_questions(ada, ben, client):
    raise_flag(ada, "S01", "Call")
    add_note(ada, "S01", "Ring", follow_up_on=days_ahead(0))
    ask(Student.objects.get(pk="S01"), "Why?")
    client.post("/advising/assign/", {"student": ["S01", "S02"], "advisor": ben.advisor.pk})
    publish_risks({"S02": 0.7, "S03": 0.7})
    assert Queue(ada).student_ids() == ["S03"]
    assert (
        Queue(ben).counts
        == Queue(ada, everyones=True).counts
        == {"flags": 3, "follow_ups": 1, "questions": 1, "plans": 0}
    )
    assert not Assignment.objects.exclude(appointment=None)


def test_only_ones_own_students_can_be_handed_over(ada, artist):
    with pytest.raises(Http404):
        assign(artist, ["ART1", "S01"], artist.advisor.pk)
    tutor = viewer_for(appoint("Tina", programme="Art"), student_id="S01")
    with pytest.raises(InputError, match="their own advisor"):
        assign(ada, ["S01"], tutor.advisor.pk)
    with pytest.raises(InputError, match="Choose a date"):
        assign(ada, ["S01"], artist.advisor.pk, days_ahead(400))
    assert not Assignment.objects.exists()


@pytest.mark.parametrize(
    "ending", ["date", "taken back", "lender leaves", "lender deleted", "borrower leaves", "moves"]
)
def test_lent_access_does_not_outlive_its_purpose(ada, artist, ending, committed, import_table):
    flag = raise_flag(ada, "S01", "Call")
    with committed():
        assert assign(ada, ["S01"], artist.advisor.pk) == 1
    handing_over.end_lapsed()
    assert Queue(artist).student_ids() == ["S01"]
    with committed():
        if ending == "date":
            Assignment.objects.update(until=days_ahead(-1))
            assert not advised_by(artist).filter(pk="S01").exists()
            artist.person.save()
        elif ending == "taken back":
            assign(ada, ["S01"], None)
        elif ending == "lender leaves":
            ada.advisor.appointments.all().delete()
        elif ending == "lender deleted":
            ada.advisor.delete()
        elif ending == "borrower leaves":
            artist.advisor.appointments.filter(programme="Art").delete()
    if ending == "moves":
        import_table("students", "student_id,programme", "S01,Law")
    assert not advised_by(artist).filter(pk="S01").exists()
    flag.refresh_from_db()
    assert flag.owner is None


def test_a_loan_cannot_be_renewed_by_its_holder(ada, artist):
    assign(ada, ["S01"], artist.advisor.pk, days_ahead(5))
    for advisor in (artist.advisor, appoint("Dan", programme="Law")):
        assign(artist, ["S01"], advisor.pk, days_ahead(100))
        assert Assignment.objects.values_list("advisor", "lender", "until").get() == (
            advisor.pk,
            ada.advisor.pk,
            days_ahead(5),
        )


def test_staff_can_delete_an_advisor_and_the_work_stays(ada, ben, admin_client, committed):
    assign(ada, ["S01"], ada.advisor.pk)
    raise_flag(ada, "S01", "Call")
    add_note(ada, "S01", "Ring", follow_up_on=days_ahead(0))
    with committed():
        assert admin_client.post(f"/admin/records/advisor/{ada.advisor.pk}/delete/", {"post": "yes"}).status_code == 302
    assert (Note.objects.get().author_name, Flag.objects.get().owner) == ("Ada Advisor", None)
    assert Queue(ben).counts["follow_ups"] == 1


def test_a_search_among_current_students_leaves_former_ones_alone(ada, ben, client, import_table):
    import_table("students", "student_id,outcome,outcome_term", "S12,left,2026.1")
    assert [row["Student id"] for row in exported(client, "?q=s1")] == ["S10", "S11"]
    client.post("/advising/assign/?q=s1", {"everyone": "on", "advisor": ben.advisor.pk})
    assert set(Assignment.objects.values_list("student", flat=True)) == {"S10", "S11"}
    assert "1 student who has left or graduated matches too." in client.get("/advising/students/?q=s1").text


@pytest.mark.parametrize(
    ("name", "typed"),
    [
        ("Ana Álvarez", "alvarez"),
        ("Ana Alvarez", "ÁLVAREZ"),
        ("Ana A\u0301lvarez", "álvarez"),
        ("Łukasz Søren", "lukasz soren"),
        ("Thị Nguyễn", "nguyen"),
        ("ΝΊΚΟΣ", "νικος"),
        ("D’Arcy (Jr.)", "d'arcy (jr.)"),
        ("김민준", "민준"),
    ],
)
def test_a_search_ignores_case_and_accents(ada, name, typed):
    Student.objects.filter(pk="S01").update(name=name)
    assert ids(ada, q=typed) == ["S01"]


def test_a_new_follow_up_on_an_older_note_is_the_colleagues(ada, ben):
    note = add_note(ada, "S01", "Talked about money")
    assign(ada, ["S01"], ben.advisor.pk)
    edit_note(ben, note.pk, note.version, note.text, False, days_ahead(0))
    assert (Queue(ada).student_ids(), Queue(ben).student_ids()) == ([], ["S01"])


def test_former_students_come_last_in_the_queue_and_then_leave_it(ada, import_table):
    ask(student := Student.objects.get(pk="S01"), "Why?")
    services.send(plan_with(student, "2026.2", ["C4A"]))
    add_note(ada, "S01", "Ring", follow_up_on=days_ahead(-20))
    raise_flag(ada, "S02", "Call")
    assert Queue(ada).student_ids() == ["S01", "S02"]
    import_table("students", "student_id,outcome,outcome_term", "S01,graduated,2026.1")
    assert (Queue(ada).student_ids(), Queue(ada).counts["plans"]) == (["S02", "S01"], 0)
    student.notes.update(follow_up_on=days_ahead(-31))
    student.questions.update(asked_at=F("asked_at") - timedelta(31))
    assert Queue(ada).student_ids() == ["S02"]
