"""The set as a week: hours, pins, clashes, seats and the calendar file."""

from datetime import date, time

import pytest
from dateutil.rrule import rrulestr
from icalendar import Calendar

from recommendations.advising.guidance import advisor_actions, choices
from recommendations.advising.guidance.advice import advice_for, show_advice
from recommendations.advising.guidance.week import choices as week_choices
from recommendations.advising.guidance.week.timetable import week_for
from recommendations.advising.plans import editing, proposals
from recommendations.advising.plans.boards import board_of
from recommendations.engine.errors import InputError
from recommendations.records.changes import announce
from recommendations.records.models import Record, Section, Student, Term
from tests.support.college import ODD_ID, plan_with
from tests.support.college_sections import TERM, fill, open_college_with_sections
from tests.support.people import launched
from tests.support.runs import publish
from tests.support.timetables import with_rival_courses
from tests.support.university import store

WORK = range(5), time(8), time(17)
API = "/api/v1/students/steady/"


@pytest.fixture
def night(db):
    open_college_with_sections()
    return Student.objects.get(pk="steady")


def sections(student, option=1):
    return {(course_id, name) for course_id, _kind, name in week_for(student, option).to_register}


def chosen(student):
    return set(advice_for(student).course_ids)


def test_without_sections_there_is_no_week(student):
    client = launched("steady")
    assert "My week" not in client.get("/advice/").text
    assert client.get("/advice/week/").url == "/advice/"
    assert client.get(API + "week/").status_code == 400
    with pytest.raises(InputError, match="no timetable"):
        week_choices.block_hours(student, *WORK)


def test_dismissing_a_course_brings_in_the_one_that_gave_way_to_it(db):
    store(with_rival_courses())
    publish("2026.1")
    student = Student.objects.get(pk="S3-0")
    before = chosen(student)
    choices.dismiss(student, "A")
    assert (before - chosen(student), chosen(student) - before) == ({"A"}, {"B"})


def test_the_first_week_follows_the_hours_attended_until_the_student_prefers_others(night):
    assert sections(night) == {("M2", "N"), ("P2", "N"), ("P2", "L2"), ("L2", "A")}
    assert sorted(week_for(night).codes.splitlines()) == ["L2 A", "M2 N", "P2 N L2"]
    week_choices.prefer(night, "morning", fewer_days=True)
    assert sections(night) == {("M2", "N"), ("P2", "A"), ("P2", "L1"), ("L2", "A")}


def test_the_options_are_all_the_weeks_without_a_clash(night):
    weeks = [frozenset(sections(night, option)) for option in range(1, week_for(night).options + 1)]
    assert len(set(weeks)) == 6
    assert not any({("M2", "A"), ("P2", "L1")} <= week for week in weeks)
    assert (week_for(night, 99).option, week_for(night, -1).option) == (6, 1)


@pytest.mark.parametrize("with_plan", [False, True])
def test_a_course_that_meets_only_in_blocked_hours_leaves_the_set_and_comes_back(night, with_plan):
    if with_plan:
        choices.accept(night)
    show_advice(night)
    week_choices.block_hours(night, *WORK)
    advice = advice_for(night)
    assert set(advice.course_ids) == {"M2", "P2", ODD_ID}
    assert [(item.course.course_id, item.why[0].code) for item in advice.waiting] == [("L2", "blocked_hours")]
    assert (advice.changes, advice.offer) == (None, None)
    assert not with_plan or advice.plan.graduation
    week_choices.free_hours(night, *WORK)
    assert (chosen(night), week_for(night).blocked) == ({"M2", "P2", "L2"}, [])


def test_blocked_hours_merge_split_and_run_past_midnight(night):
    week_choices.block_hours(night, [6], time(22), time(6))
    week_choices.block_hours(night, [0], time(5), time(8))
    week_choices.free_hours(night, [0], time(1), time(2))
    spans = [(hours.weekday, hours.span) for hours in week_for(night).blocked]
    assert spans == [(0, "00:00–01:00"), (0, "02:00–08:00"), (6, "22:00–24:00")]


def test_a_pinned_section_holds_and_one_that_cannot_is_refused_with_its_clash(night):
    week_choices.pin_sections(night, [("M2", "", "A")])
    assert all(("M2", "A") in sections(night, option) for option in (1, 2))
    with pytest.raises(InputError, match="Programming II clashes with Calculus II"):
        week_choices.pin_sections(night, [("P2", "lab", "L1")])
    week_choices.block_hours(night, [0], time(8), time(10))
    assert (("M2", "N") in sections(night), week_for(night).has_pins) == (True, False)
    with pytest.raises(InputError, match="blocked hours"):
        week_choices.pin_sections(night, [("M2", "", "A")])


def test_a_section_that_fills_gives_way_even_if_it_was_pinned(night):
    week_choices.pin_sections(night, [("M2", "", "N")])
    fill("M2", "N", 2)
    assert ("M2", "A") in sections(night)
    assert [notice.code for notice in week_for(night).notices] == ["pin_lost"]


def test_a_pinned_section_that_moves_into_blocked_hours_gives_way(night):
    week_choices.block_hours(night, [2], time(6), time(8))
    week_choices.pin_sections(night, [("M2", "", "N")])
    Section.objects.filter(course="M2", section="N").update(starts="07:00", ends="08:00")
    announce("edit", None, True)
    assert ("M2", "A") in sections(night)
    assert [notice.text for notice in week_for(night).notices] == [
        "Section N of Calculus II, which you pinned, now meets in your blocked hours."
    ]


def register(student, course_id, cell):
    Record.objects.create(student=student, term_id=TERM, course_id=course_id, status="registered", sections=cell)
    announce("import", None, False)


@pytest.mark.parametrize(("cell", "notices"), [("a l1", []), ("", []), ("Z9", ["section_unknown"])])
def test_a_registration_for_a_section_that_does_not_exist_is_named(night, cell, notices):
    register(night, "P2", cell)
    assert [notice.code for notice in week_for(night).notices] == notices


def test_a_section_that_cannot_be_pinned_blames_no_pin_that_is_not_there(night):
    Section.objects.filter(course="M2", section="A").update(starts="11:00", ends="12:00")
    announce("edit", None, True)
    with pytest.raises(InputError, match=r"Calculus II clashes with Logic\.$"):
        week_choices.pin_sections(night, [("M2", "", "A")])


def test_the_missing_lab_of_a_registration_is_one_with_a_seat_and_a_free_hour(night):
    register(night, "P2", "N")
    register(night, "M2", "A")
    with pytest.raises(InputError, match="clashes with what you are registered for"):
        week_choices.pin_sections(night, [("P2", "lab", "L1")])
    Record.objects.filter(student=night, course="M2").delete()
    Section.objects.filter(course="P2", section="L2").update(seats=0)
    announce("edit", None, True)
    with pytest.raises(InputError, match="full"):
        week_choices.pin_sections(night, [("P2", "lab", "L2")])


def test_a_week_can_be_kept_although_a_registered_course_meets_in_blocked_hours(night):
    register(night, "L2", "")
    week_choices.block_hours(night, *WORK)
    week = week_for(night)
    assert [notice.text for notice in week.notices] == [
        "You are registered for Logic, which meets in your blocked hours."
    ]
    week_choices.pin_sections(night, week.to_register)
    assert (week_for(night).has_pins, week_for(night).meetings) == (True, week.meetings)


def test_codes_and_times_tell_sections_apart_that_share_a_name_or_an_hour(night):
    Section.objects.filter(course="P2", section="L2").update(section="A", starts_on="2024-04-01")
    announce("edit", None, True)
    assert "P2 lab A lecture N" in week_for(night).codes
    assert "Fri 19:00–20:30 from April 1" in launched("steady").get("/advice/week/").text


@pytest.mark.parametrize(("why", "seats"), [("clash_with_registered", 10), ("full", 1)])
def test_a_required_course_that_is_kept_out_says_why_after_the_next_run_too(night, why, seats):
    Section.objects.filter(course="M2", section="N").delete()
    Section.objects.filter(course="M2").update(seats=seats, days="Thu", starts="14:00", ends="15:00")
    if why == "full":
        fill("M2", "A", 1)
    else:
        register(night, "PHY", "A")
    run = publish(TERM, method="popular")
    assert [(item.course.course_id, item.why[0].code) for item in advice_for(night).waiting] == [("M2", why)]
    assert "M2" in run.advice.get(student=night).needs


def test_a_course_that_is_nearly_full_has_a_fallback_and_a_full_one_leaves(night):
    show_advice(night)
    fill("L2", "A", 9)
    (warning,) = [card.seats for card in advice_for(night).chosen if card.seats]
    before = sections(night) - {("L2", "A")}
    assert warning.seats_left == 1
    choices.swap(night, "L2", warning.fallback.course_id)
    assert before < sections(night)
    choices.undo(night, "L2")
    fill("L2", "A", 1)
    changes = advice_for(night).changes
    assert "L2" not in chosen(night)
    assert (changes.cause.code, changes.left[0].why[0].text) == ("seats", "Logic is full.")


def test_a_course_that_is_added_displaces_the_one_it_clashes_with_unless_that_is_pinned(night):
    assert [course.course_id for course in choices.pin(night, "X9")[1]] == ["L2"]
    assert advice_for(night).waiting[0].why[0].text == "Logic clashes with X9."
    choices.undo(night, "X9")
    choices.pin(night, "L2")
    for attempt in (lambda: choices.pin(night, "X9"), lambda: choices.swap(night, "M2", "X9")):
        with pytest.raises(InputError, match="X9 clashes with Logic"):
            attempt()


def test_a_swap_names_its_clash_beforehand_and_what_it_displaced_afterwards(night):
    client = launched("steady")
    assert "X9 clashes with Logic." in client.get("/advice/swap/?course=M2").text
    assert "X9 clashes" not in client.get("/advice/swap/?course=L2").text
    page = client.post("/advice/choose/", {"swap": "M2", "for": "X9"}, follow=True)
    assert "X9 takes the place of Calculus II, Logic." in page.text


def test_a_recommendation_that_clashes_with_a_registration_waits_and_says_so(night):
    Record.objects.create(student=night, term_id=TERM, course_id="L2", status="registered", sections="A")
    announce("import", None, False)
    advisor_actions.recommend_course(night, "X9", "Try it.", "Ada")
    (waiting,) = advice_for(night).waiting
    assert (waiting.recommended, waiting.why[0].text) == (True, "X9 clashes with what you are registered for.")
    assert "L2" in {meeting.course.course_id for meeting in week_for(night).meetings}
    assert "L2" not in week_for(night).codes.split("\n")


def test_a_plan_made_by_hand_names_its_clash_on_every_page(night):
    plan, client = plan_with(night, TERM, ["L2", "X9"]), launched("steady")
    assert [problem.text for problem in board_of(plan).problems] == ["X9 clashes with Logic."]
    for address in ("/advice/", "/advice/week/", "/plans/"):
        assert "X9 clashes with Logic." in client.get(address).text


@pytest.mark.parametrize("goal", ["repair", "fastest", "own_pace"])
def test_no_proposal_puts_a_clash_into_the_first_term(night, goal):
    week_choices.block_hours(night, *WORK)
    editing.place(plan := editing.create(night), "L2", TERM)
    proposal = proposals.propose(plan, proposals.Goal(goal))
    assert proposal.courses["L2"] != TERM
    assert (proposal.board.problems, proposal.board.graduates) == ([], True)


def test_the_calendar_file_has_every_class_of_the_term_once(night):
    Section.objects.filter(course="P2", section="L2").update(starts_on="2024-04-01", ends_on="2024-04-19")
    announce("edit", None, True)
    choices.pin(night, ODD_ID)
    response = launched("steady").get("/advice/week/calendar/", {"last_day": "2024-05-01"})
    classes = {}
    for event in Calendar.from_ical(response.content).walk("VEVENT"):
        starts = rrulestr(event["rrule"].to_ical().decode(), dtstart=event.start)
        key = (str(event["summary"]), event.get("location"), event.duration.seconds // 60)
        classes[key] = sorted([*classes.get(key, []), *starts])
    calculus = classes["Calculus II", "Hall 2; east, <b>upstairs</b>", 90]
    assert (str(calculus[0]), str(calculus[-1]), len(calculus)) == ("2024-02-07 19:00:00", "2024-05-01 19:00:00", 25)
    assert [day.date() for day in classes["Programming II (lab)", None, 90]] == [date(2024, 4, d) for d in (5, 12, 19)]
    assert str(classes["INTRODUÇÃO À <b>HISTÓRIA</b> DA ARTE", None, 120][0]) == "2024-02-10 22:00:00"


@pytest.mark.parametrize(
    ("query", "refusal"),
    [
        ({}, "Give the first and the last day"),
        ({"first_day": "soon"}, "Give the first and the last day"),
        ({"first_day": "2024-05-01", "last_day": "2024-02-01"}, "must come after"),
        ({"first_day": "9999-12-30", "last_day": "9999-12-31"}, "must come after"),
    ],
)
def test_the_calendar_file_asks_for_days_that_the_records_lack(night, query, refusal):
    Term.objects.update(starts_on=None)
    response = launched("steady").get("/advice/week/calendar/", query)
    assert (response.status_code, refusal in response.text) == (400, True)


@pytest.mark.parametrize(
    "form",
    [
        {},
        {"action": "block", "starts": "09:00", "ends": "10:00"},
        {"action": "block", "weekdays": 9, "starts": "09:00", "ends": "10:00"},
        {"action": "block", "weekdays": 1, "starts": "09:00", "ends": "09:00"},
        {"action": "block", "weekdays": 1, "starts": "25:00", "ends": "\0"},
        {"action": "prefer", "day_part": "noon"},
        {"action": "pin", "course": "PHY", "kind": "", "section": "A"},
    ],
)
def test_a_bad_form_is_refused_and_stores_nothing(night, form):
    assert launched("steady").post("/advice/week/change/", form).status_code == 400
    assert not Student.objects.filter(week_preferences__isnull=False)


def test_the_api_does_what_the_page_does(night):
    client = launched("steady")

    def send(method, address, **body):
        return getattr(client, method)(API + address, body, "application/json").json()

    assert client.get(API + "advice/").json()["has_week"]
    week = send("post", "blocked-hours/", weekdays=[0], starts="11:00", ends="12:00")
    assert [item["course_id"] for item in week["left_out"]] == ["L2"]
    assert send("put", "week-preferences/", day_part="morning")["day_part"] == "morning"
    assert "M2 A" in send("post", "section-pins/", course_id="M2", section="A")["codes"]
    assert client.get(API + "week/").json()["codes"] == week_for(night).codes
    assert "M2 N" in send("post", "section-pins/", action="unpin")["codes"]
    assert client.get(API + "calendar-file/")["Content-Type"].startswith("text/calendar")


def test_a_course_that_cannot_be_attended_is_offered_neither_to_add_nor_to_swap(night):
    week_choices.block_hours(night, *WORK)
    client = launched("steady")
    assert "L2" not in [card.course.course_id for card in advice_for(night).listed]
    assert 'value="L2"' not in client.get("/advice/swap/", {"course": "M2"}).text
    assert "Not in your set" in client.get("/advice/week/").text
