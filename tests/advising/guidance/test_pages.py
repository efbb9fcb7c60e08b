from urllib.parse import urlencode

import pytest
from django.db import connection
from django.template.loader import render_to_string
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from recommendations.advising.guidance import advisor_actions, choices, questions, urls
from recommendations.advising.guidance.advice import advice_for
from recommendations.advising.guidance.models import Choice, Feedback
from recommendations.advising.plans import editing
from recommendations.records.models import Student
from recommendations.runs.models import Settings
from tests.support.college import ODD_ID, college_tables
from tests.support.people import appoint, launched
from tests.support.university import store

PAGES = ("next", "swap", "what_if", "catalogue", "course", "advisor", "about")
ESTIMATES = ("Estimated grade", "A pass looks", "Expected credits passed")


def address(page, /, **query):
    return f"{reverse(f'guidance:{page}')}?{urlencode(query)}"


def test_only_a_launched_student_gets_in(college, client):
    advisor = launched(advisor=appoint(programme="CS"))
    for pattern in urls.urlpatterns:
        for method in ("get", "post"):
            assert getattr(client, method)(address(pattern.name)).status_code == 403
            assert getattr(advisor, method)(address(pattern.name)).status_code == 404


def test_nothing_changes_without_a_checked_post(student):
    assert launched("steady").get(address("choose", dismiss="M2")).status_code == 405
    assert launched("steady", enforce_csrf_checks=True).post(address("choose"), {"dismiss": "M2"}).status_code == 403
    assert not Choice.objects.exists()


def test_estimates_are_in_no_page_unless_asked_for_and_allowed(student):
    def pages_with_estimates(**query):
        texts = {page: client.get(address(page, course="M2", **query)).text for page in PAGES}
        assert not any("risk" in text.lower() for text in texts.values())
        return {page for page, text in texts.items() if any(words in text for words in ESTIMATES)}

    client = launched("steady")
    assert not pages_with_estimates()
    assert pages_with_estimates(grades=1) == {"next", "course", "what_if"}
    Settings.objects.update(show_grades=False)
    assert not pages_with_estimates(grades=1)


@pytest.mark.parametrize("imported", [False, True])
def test_every_page_works_before_the_first_run(db, imported):
    store(college_tables()) if imported else Student.objects.create(pk="steady")
    client = launched("steady")
    for page in PAGES:
        expected = 404 if page == "course" and not imported else 200
        assert client.get(address(page, course="M3"), follow=True).status_code == expected
    assert "not ready yet" in client.get(address("next")).text
    assert client.post(address("choose"), {"pin": "M2"}).status_code == 400


def test_bad_input_gets_a_message(student):
    client = launched("steady")
    for page, data in [
        ("choose", {}),
        ("choose", {"pin": "\0"}),
        ("choose", {"swap": "M2"}),
        ("steer", {"grade": "x"}),
    ]:
        response = client.post(address(page), data)
        assert (response.status_code, "notice row spread error" in response.text) == (400, True)
    assert client.get(address("course", course="\0")).status_code == 404
    assert client.get(address("catalogue", q="\0%", page="x")).status_code == 200
    too_long = client.post(address("advisor", course="\0"), {"text": "word " * 500})
    assert (too_long.status_code, "word " * 500 in too_long.text) == (400, True)


def test_peoples_text_stays_text(student):
    advisor_actions.recommend_course(student, ODD_ID, "<b>x</b>", "<b>Ada</b>")
    questions.answer(student, questions.ask(student, "<b>x</b>", ODD_ID).pk, "<b>x</b>", "<b>Ada</b>")
    client = launched("steady")
    for page in PAGES:
        assert "<b>" not in client.get(address(page, course=ODD_ID, q="<b>")).text
    assert "&lt;b&gt;x&lt;/b&gt;" in client.get(address("next")).text


def test_the_advisors_view_has_no_controls(student):
    choices.dismiss(student, "M2")
    html = render_to_string("guidance/_advice.html", {"advice": advice_for(student)})
    assert all(text in html for text in ("Programming II", "You dismissed it."))
    assert not any(tag in html for tag in ("<form", "<button", "<a "))


def test_feedback_reaches_the_admin_without_the_student(student, admin_client):
    for helpful in ("yes", "no"):
        launched("steady").post(address("course", course="M2"), {"helpful": helpful, "comment": "Clashes with work"})
    feedback = Feedback.objects.get()
    page = admin_client.get(reverse("admin:guidance_feedback_change", args=[feedback.pk])).text
    assert not feedback.helpful
    assert ("Clashes with work" in page, "record like yours" in page, "steady" in page) == (True, True, False)


def test_a_change_and_its_page_read_the_records_once(student):
    client = launched("steady", headers={"HX-Request": "true"})
    with CaptureQueriesContext(connection) as queries:
        assert "is dismissed" in client.post(address("choose"), {"dismiss": "M2"}).text
    assert sum('FROM "runs_studentadvice"' in query["sql"] for query in queries) == 1


def test_queries_do_not_grow_with_choices(student):
    def queries():
        with CaptureQueriesContext(connection) as captured:
            for page in ("next", "catalogue", "advisor"):
                client.get(address(page))
        return len(captured)

    client = launched("steady")
    queries()
    before = queries()
    choices.swap(student, "L2", "X9")
    choices.dismiss(student, "M2")
    for course_id in ("M3", "T3", "PHY"):
        advisor_actions.recommend_course(student, course_id, "Why not.", "Ada")
        advisor_actions.grant_waiver(student, course_id, "prerequisites", "Why not.", "Ada")
        questions.ask(student, "Why?", course_id)
    queries()
    assert queries() == before


def test_what_if_says_that_it_follows_the_main_plans_pace(student):
    client = launched("steady")
    assert "2025.2" not in client.get(address("what_if")).text
    editing.mark_off(editing.create(student), "2024.2")
    page = client.get(address("what_if")).text
    assert "2025.2" in page


def test_the_graduation_term_and_a_term_off_are_told_above_the_set(student):
    client = launched("steady")
    page = client.post(address("choose"), {"accept": "1", "shown": ["M2", "P2", "L2"]}, headers={"HX-Request": "true"})
    assert page.text.index("leads to graduation in") < page.text.index("set-head")
    editing.mark_off(editing.main_plan(student), "2024.1")
    page = client.get(address("next"))
    assert page.text.index("2024.1 is a term off") < page.text.index("set-head")
