import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection
from django.db.models import ProtectedError

from recommendations.advising.plans import editing, proposals
from recommendations.advising.plans.boards import board_of
from recommendations.advising.plans.candidates import candidates
from recommendations.advising.plans.models import MAX_PLANS, Plan
from recommendations.advising.plans.wording import SENTENCES
from recommendations.engine.planner.checker import ProblemKind
from recommendations.records import changes
from recommendations.records.models import Course, CurriculumEntry, Offering, Record, Student, Waiver
from tests.support.college import plan_with
from tests.support.people import appoint, launched
from tests.support.plans import FALL25, FALL26, SPRING26
from tests.support.runs import publish


def solved(student):
    plan = editing.create(student)
    proposals.fill(plan)
    return plan


def edit(plan, **data):
    return launched(plan.student_id).post(f"/plans/{plan.pk}/edit/", data, follow=True)


def fastest(student):
    proposal = proposals.propose(plan := editing.create(student))
    editing.replace(plan, proposal.courses, proposal.version)
    return plan


def test_every_kind_of_problem_has_a_sentence():
    assert SENTENCES.keys() == set(ProblemKind)


@pytest.mark.parametrize("run", [False, True])
def test_every_page_opens_for_everyone_and_shows_no_prediction(students, run):
    if run:
        publish(method="popular", risk=False)
    for student_id in students:
        client = launched(student_id)
        pages = [client.get("/plans/"), client.post("/plans/new/", {"start": "fastest"}, follow=True)]
        pk = Plan.objects.get(student=student_id).pk
        paths = ["", "progress/", f"{pk}/repair/", f"{pk}/fastest/", f"{pk}/add/?term={FALL25}"]
        for page in [*pages, *(client.get(f"/plans/{path}") for path in paths)]:
            assert page.status_code == 200
            assert not re.search(r"\b(risk|chance|expected grade)\b", page.text, re.IGNORECASE)


def test_empty_states(db):
    Student.objects.create(student_id="S1")
    assert "has not loaded its courses" in launched("S1").get("/plans/progress/").text


def test_all_done_and_no_curriculum(students):
    Record.objects.filter(status="in_progress").update(status="passed")
    Waiver.objects.create(student_id="nearly", course_id="THE", kind="credited", reason="Written abroad")
    page = launched("nearly").get("/plans/progress/").text
    assert "met every requirement" in page
    assert "Written abroad" in page
    assert "No degree requirements are on record" in launched("guest").get("/plans/").text


def test_a_plan_is_its_student_s_alone(students):
    plan, other = solved(students["new"]), launched("busy")
    for path in ("", "repair/", "fastest/", f"add/?term={FALL25}"):
        assert other.get(f"/plans/{plan.pk}/{path}").status_code == 404
        assert launched(advisor=appoint(programme="Science")).get(f"/plans/{plan.pk}/{path}").status_code == 404
    assert other.post(f"/plans/{plan.pk}/edit/", {"action": "delete", "version": plan.version}).status_code == 404
    other.post("/plans/new/", {"start": plan.pk})
    assert not Plan.objects.get(student="busy").courses.exists()
    assert other.get(f"/plans/{10**30}/").status_code == 404


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"action": "place", "course": "NO\0PE", "term": FALL25}, "There is no course “NOPE”"),
        ({"action": "place", "course": "ART", "term": "Fall 2099"}, "cannot be planned"),
        ({"action": "pin", "course": "\0"}, "not in this plan"),
        ({"action": "off", "term": "Fall 2024"}, "cannot be planned"),
        ({"action": "limit", "credits": "19"}, "from 1 to 18"),
        ({"action": "limit", "credits": "nan"}, "as a number"),
        ({"action": "rename", "name": "x" * 61}, "up to 60"),
        ({"action": "rename", "name": " "}, "up to 60"),
        ({"action": "replace", "course": ["ART", "MUS"], "term": FALL25, "version": 3}, "incomplete"),
        ({"action": "replace", "course": "ART", "term": FALL25, "version": 1}, "has changed since"),
        ({"action": "delete", "version": 1}, "has changed since"),
        ({"action": "delete"}, "incomplete"),
        ({}, "incomplete"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(students, data, message):
    plan = plan_with(students["new"], FALL25, ["MAT1"])
    before = list(Plan.objects.values()), plan.content()
    assert message in edit(plan, **data).text
    assert (list(Plan.objects.values()), plan.content()) == before


def test_several_named_plans(students):
    first, client = solved(students["new"]), launched("new")
    page = client.post("/plans/new/", {"name": "<b>Slow</b>", "start": first.pk}, follow=True).text
    second = Plan.objects.get(is_main=False)
    assert ("<b>Slow" not in page, second.content()) == (True, first.content())
    assert "already have a plan named" in edit(second, action="rename", name="my  PLAN").text
    edit(second, action="limit", credits="12,5")
    assert "the limit is 12.5." in edit(second, action="main").text
    assert editing.main_plan(students["new"]) == second
    edit(second, action="delete", version=Plan.objects.get(is_main=True).version)
    assert editing.main_plan(students["new"]) == first
    for _ in range(MAX_PLANS):
        page = client.post("/plans/new/", {"newest": Plan.objects.latest("pk").pk}, follow=True).text
    assert (Plan.objects.count(), "up to 10 plans" in page) == (MAX_PLANS, True)


def test_a_new_grade_breaks_a_plan_which_stays_until_the_repair_is_accepted(advised):
    plan, client = fastest(advised["busy"]), launched("busy")
    before = plan.content()
    Record.objects.filter(student="busy", course="MAT1").update(status="failed", grade="2")
    publish()
    editing.pin(plan, "CS2")
    assert "no longer works as it is" in client.get("/plans/").text
    assert "no longer works as it is" in client.get("/plans/progress/").text
    proposal = client.get(f"/plans/{plan.pk}/repair/").context["proposal"]
    assert plan.content() == before
    assert ("MAT1", "", FALL25) in [(change.course_id, change.before, change.after) for change in proposal.changes]
    edit(
        plan, action="replace", version=proposal.version, course=[*proposal.courses], term=[*proposal.courses.values()]
    )
    board = board_of(Plan.objects.get())
    assert (board.broken, board.graduation) == (False, FALL26)


def test_the_fastest_plan_says_whether_it_gains_anything(students):
    plan = solved(students["nearly"])
    assert proposals.propose(plan).no_gain
    editing.place(plan, "THE", SPRING26)
    assert not proposals.propose(plan).no_gain


def test_the_chain_has_an_arrow_from_each_prerequisite(students):
    plan = fastest(students["busy"])
    editing.place(plan, "CS2", FALL26)
    chain = launched("busy").get("/plans/").context["chain"]
    assert {("Calculus II", "Calculus I"), ("Algorithms", "Programming"), ("Thesis", "Algorithms")} <= set(chain.links)
    assert (len(chain.arrows), sum(wrong for _, wrong in chain.arrows)) == (len(chain.links), 1)


def test_courses_to_add_start_with_those_that_fit(students):
    plan = plan_with(students["busy"], FALL25, ["ART"])
    entries = candidates(plan, FALL25).entries
    assert [entry.course_id for entry in entries if not entry.problems] == ["CS2", "MAT2", "MUS"]
    assert [len(entry.problems) for entry in entries] == [0, 0, 0, 2, 1, 1]
    assert [(entry.course_id, entry.term) for entry in candidates(plan, SPRING26, " DRÁW ").entries] == [
        ("ART", FALL25)
    ]


def test_neither_an_own_edit_nor_a_pass_counts_as_breaking(advised):
    plan = solved(advised["busy"])
    editing.remove(plan, "CS2")
    Record.objects.filter(student="busy", course="MAT1").update(status="passed", grade="9")
    board = board_of(plan)
    assert (bool(board.problems), bool(board.gaps), board.broken) == (True, True, False)


def test_a_plan_moves_on_with_the_terms(advised):
    plan = plan_with(advised["new"], FALL25, ["MAT1", "CS1"])
    Record.objects.create(student_id="new", term_id=FALL25, course_id="MAT1", status="in_progress")
    publish(SPRING26)
    board = board_of(plan)
    assert ([entry.course_id for entry in board.stranded], board.columns[0].term, board.broken) == (
        ["CS1"],
        SPRING26,
        True,
    )
    assert "Needs a new term" in launched("new").get("/plans/").text


def test_a_plan_outlives_a_course_and_keeps_its_student(students):
    plan = plan_with(students["new"], FALL25, ["THE"])
    for model in (Offering, CurriculumEntry):
        model.objects.filter(course="THE").delete()
    Course.objects.filter(pk="THE").delete()
    changes.announce("import", None, catalogue=True)
    assert "THE is no longer in the catalogue." in launched("new").get("/plans/").text
    assert launched("new").get("/plans/progress/").status_code == 200
    assert "THE" not in proposals.propose(plan, proposals.Goal.REPAIR).courses
    with pytest.raises(ProtectedError):
        students["new"].delete()
    edit(plan, action="remove", course="THE")
    assert not plan.courses.exists()


def test_edits_at_the_same_moment_all_hold(postgresql_url, transactional_db, students):
    editing.create(students["new"])

    def accept(course_id, term):
        try:
            editing.mark_off(plan_with(students["new"], term, [course_id]), f"Fall 203{len(course_id)}")
        finally:
            connection.close()

    courses = {"MAT1": FALL25, "CS1": SPRING26, "ART": FALL26}
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(accept, courses, courses.values()))
    assert Plan.objects.get().content() == {"format": 1, "courses": courses, "terms_off": ["Fall 2033", "Fall 2034"]}


def test_four_quick_submits_make_one_plan(postgresql_url, transactional_db, students):
    def submit(client):
        try:
            return client.post("/plans/new/", {"start": "fastest"}).url
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        addresses = set(pool.map(submit, [launched("new") for _ in range(4)]))
    assert addresses == {f"/plans/{Plan.objects.get().pk}/"}


@pytest.mark.parametrize("path", ["/advice/what-if/", "/advice/course/?course=THE", "/plans/", "/plans/{}/fastest/"])
def test_pages_that_solve_share_the_apis_limit(advised, settings, path):
    settings.API_RATE_PERSON = 2
    path, client = path.format(solved(advised["new"]).pk), launched("new")
    assert [client.get(path).status_code for _ in range(2)] == [200, 429]
