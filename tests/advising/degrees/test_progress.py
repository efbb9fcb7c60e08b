import re

from django.utils.html import strip_tags

from recommendations.advising.audit.log import entries_about
from recommendations.advising.degrees import changing
from recommendations.advising.degrees.progress import progress_of
from recommendations.advising.intentions.context import context_of
from recommendations.advising.plans import editing
from recommendations.advising.plans.boards import board_of
from recommendations.records.models import Approval, ProgrammeEnrolment, Record, Student
from tests.support.college import plan_with
from tests.support.degrees import committed
from tests.support.people import appoint, launched
from tests.support.staff import member_of

APPROVALS = "/advising/students/{}/approvals/"


def text_of(response):
    return re.sub(r"\s+", " ", strip_tags(response.text))


def progress(student_id):
    return progress_of(Student.objects.get(pk=student_id))


def compare(student_id, programme, replace):
    return changing.compare(context_of(Student.objects.get(pk=student_id)), programme, replace)


def test_the_tree_says_what_counts_where_and_what_is_missing():
    _total, core, choice, placement = progress("short").outline.requirements
    assert (core.status, core.stage, placement.status) == ("2 of 2 courses", "done", "Approved by staff")
    intelligence, systems = choice.parts
    assert [(item.title, item.stage) for item in intelligence.items] == [
        ("Machine Learning", "done"),
        ("Robotics", "missing"),
    ]
    assert (intelligence.lacks, systems.chosen) == ("“Intelligence” still needs Robotics.", False)


def test_a_course_that_counts_for_nothing_says_why():
    Record.objects.create(student_id="done", term_id="Fall 2025", course_id="SYS1", grade="7", status="passed")
    remarks = {course.course_id: course.remarks for course in progress("done").outline.others}
    assert remarks == {"MAT1": [], "SYS1": ["belongs to “Systems”, an alternative that is not being counted"]}


def test_planned_courses_are_shown_and_complete_nothing():
    plan_with(Student.objects.get(pk="short"), "Fall 2026", ["AI2"])
    found = progress("short")
    assert (found.outline.requirements[2].stage, found.audit.complete) == ("planned", False)


def test_the_student_and_their_advisor_are_warned_of_probation_and_a_deadline():
    advisors = launched(advisor=appoint(programme="CS")).get("/advising/students/weak/")
    for page in map(text_of, (launched("weak").get("/plans/progress/"), advisors)):
        assert "On probation: the average of 4 is worse than 6." in page
        assert "“Core” must be passed by the end of Spring 2026, semester 4." in page
        assert "Standing On probation" in page


def test_only_passed_courses_and_given_approvals_complete_a_degree():
    def is_complete(student_id):
        return "You have met every requirement" in text_of(launched(student_id).get("/plans/progress/"))

    assert (is_complete("done"), is_complete("finishing")) == (True, False)
    Approval.objects.filter(student="done").delete()
    assert not is_complete("done")


def test_a_change_of_degree_names_what_counts_what_is_lost_and_the_new_last_term():
    found = compare("finishing", "BIO", replace=True)
    assert [course.course_id for course in found.counted] == ["CS1"]
    assert {course.course_id for course in found.lost} == {"CS2", "AI1", "AI2"}
    assert (found.before.last_term, found.before.credits_missing, found.after.credits_missing) == (None, 0, 18)
    assert found.after.last_term in ("Fall 2026", "Spring 2027", "Fall 2027")
    assert found.extra_terms == found.after.terms > 0
    assert Student.objects.get(pk="finishing").programme == "CS"


def test_a_minor_within_reach_is_listed_and_loses_nothing():
    client = launched("finishing")
    assert "One more course would complete it. These would count: Linear Algebra" in text_of(
        client.get("/plans/change/")
    )
    page = text_of(client.get("/plans/change/compare/", {"add": "MATH"}))
    assert "It would take one semester longer." in page
    assert "Last term Nothing left to take Fall 2026" in page
    assert "every course that counts now would still count" in page


def test_a_programme_that_cannot_be_taken_up_is_refused():
    client = launched("finishing")
    for query in ({"change_to": "MATH"}, {"add": "CS"}, {"add": "\0"}, {}):
        assert client.get("/plans/change/compare/", query).url == "/plans/change/"


def test_a_minor_that_is_followed_has_its_own_heading():
    for programme in ("CS", "MATH"):
        ProgrammeEnrolment.objects.create(student_id="done", programme=programme, from_term="Fall 2024")
    assert [(one.title, one.complete) for one in progress("done").outline.programmes] == [
        ("Computing", True),
        ("Minor in Mathematics", False),
    ]


def test_an_advisor_approves_a_requirement_and_withdraws_that():
    client, page = launched(advisor=appoint(programme="CS")), APPROVALS.format("unplaced")
    assert client.post(page, {"name": "CS: Placement", "reason": " "}).status_code == 400
    assert client.post(page, {"name": "CS: Total", "reason": "x"}).status_code == 400
    with committed():
        assert client.post(page, {"name": "CS: Placement", "reason": "Summer at <b>Acme</b>"}).status_code == 302
    assert Student.objects.get(pk="unplaced").summary.completion == "if_passed"
    assert "Summer at &lt;b&gt;Acme" in launched("unplaced").get("/plans/progress/").text
    assert "Requirement approved" in client.get("/advising/students/unplaced/").text
    with committed():
        client.post(page, {"withdraw": "CS: Placement"})
    assert Student.objects.get(pk="unplaced").summary.completion == "short"
    assert entries_about("unplaced").filter(action="approvals page").exists()


def test_an_advisor_lifts_a_deadline_which_meets_nothing():
    launched(advisor=appoint(programme="CS")).post(APPROVALS.format("weak"), {"name": "CS: Core", "reason": "Illness"})
    found = progress("weak")
    assert ([alert.kind for alert in found.alerts], found.outline.requirements[1].stage) == (["probation"], "missing")


def test_the_admin_refuses_an_approval_that_would_have_no_effect():
    client, typed = member_of("registrar"), {"student": "unplaced", "programme": "CS"}
    refused = client.post("/admin/records/approval/add/", typed | {"requirement": "Plaicement"})
    assert "can approve only these: CS: Core, CS: Placement" in refused.text
    assert client.post("/admin/records/approval/add/", typed | {"requirement": "placement"}).status_code == 302
    assert Approval.objects.get(student="unplaced").requirement == "Placement"
    assert "already" in client.post("/admin/records/approval/add/", typed | {"requirement": "PLACEMENT"}).text


def test_a_change_is_compared_with_the_students_own_plan():
    plan = editing.create(Student.objects.get(pk="midway"))
    editing.mark_off(plan, "Fall 2026")
    assert compare("midway", "BIO", replace=True).before.last_term == "Spring 2027"
    editing.place(plan, "AI2", "Fall 2027")
    found = compare("midway", "MATH", replace=False)
    assert (board_of(plan).graduation, found.before.last_term, found.after.last_term) == ("Fall 2027",) * 3
