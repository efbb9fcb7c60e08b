import re

from django.core.management import call_command
from playwright.sync_api import expect

from recommendations.advising.casework.caseload import views as caseload_views
from recommendations.advising.casework.flags.actions import raise_flag
from recommendations.advising.casework.inputs import days_ahead
from recommendations.advising.casework.models import Flag, Mail
from recommendations.advising.casework.notes.actions import add_note
from recommendations.advising.guidance.questions import ask
from recommendations.advising.people import sessions
from recommendations.advising.plans import services
from recommendations.records.models import Record, Student
from tests.support.browser import LAPTOP_FRAME, assert_accessible
from tests.support.casework import publish_risks
from tests.support.college import plan_with
from tests.support.runs import publish
from tests.support.teachers import launched_teacher


def test_a_flag_from_the_queue_to_its_outcome(transactional_db, ada, page_as, smtp, tmp_path):
    def import_records(*rows):
        (tmp_path / "records.csv").write_text("\n".join(["student_id,term,course_id,grade", *rows]))
        call_command("import_records", str(tmp_path / "records.csv"), verbosity=0)

    def click(name, role="link"):
        page.get_by_role(role, name=name, exact=True).click()

    import_records("S01,2025.1,C3A,2", "S01,2025.2,C3A,3")
    page = page_as(advisor=ada.advisor)
    page.goto("/advising/")
    expect(page.get_by_text("Is on the last attempt at Course C3A")).to_be_visible()
    click("Student S01")
    click("Write an e-mail")
    click("Send", "button")
    expect(page.get_by_role("link", name="E-mail sent")).to_be_visible()
    assert "Dear Student S01" in smtp.messages[0].get_content()
    click("Today")
    expect(page.get_by_text("Nothing is waiting for you")).to_be_visible()

    page.goto("/advising/students/S01/")
    page.get_by_role("textbox", name="Note", exact=True).fill("<b>Tutoring</b> agreed")
    page.get_by_label("Follow up on").fill(days_ahead(0).isoformat())
    click("Save note", "button")
    expect(page.get_by_text("The note is saved.")).to_be_visible()
    import_records("S01,2026.1,C3B,8")
    publish(method="popular", risk=False)
    click("Today")
    expect(page.get_by_text("<b>Tutoring</b> agreed")).to_be_visible()

    click("Student S01")
    click("Mark as done", "button")
    expect(page.get_by_text("The follow-up is done.")).to_be_visible()
    page.get_by_text("Record what happened").click()
    page.get_by_label("Resolved").check()
    page.get_by_label("Outcome").select_option(label="Referred to another service")
    click("Update the flag", "button")
    expect(page.get_by_text("No flag, follow-up or question is waiting.")).to_be_visible()
    flag = Flag.objects.get()
    assert (flag.outcome, flag.owner) == ("referred", ada.advisor)
    assert [event.action for event in flag.events.all()] == ["raised", "contacted", "resolved"]

    click("Students")
    with page.expect_download() as download:
        click("Export CSV")
    assert "Student S12" in download.value.path().read_text()


def test_every_page_is_accessible_on_phone_and_desktop(transactional_db, ada, page_as):
    Record.objects.filter(student="S01", course="C1A").update(status="failed", grade="2")
    Student.objects.filter(pk="S01").update(name="Averyveryverylongunbrokengivenname Familyname")
    student = Student.objects.get(pk="S01")
    publish_risks({"S01": 0.3}, "2026.1")
    publish_risks({"S01": 0.8, "S02": 0.55})
    flag, note = raise_flag(ada, "S01", "Missed a meeting"), add_note(ada, "S01", "Ring", follow_up_on=days_ahead(0))
    services.send(plan := plan_with(student, "2026.2", ["C4A"]))
    mail = Mail.objects.create(student=student, state="failed", to=student.email, subject="Hello", body="Text")
    paths = [
        *("", "students/?sort=risk", "programme/", "mail/", "mail/template/", f"mail/{mail.pk}/"),
        *(f"students/S01/{task}" for task in ("", "mail/", "courses/", "flag/")),
        *(f"flags/{flag.pk}/", f"notes/{note.pk}/", f"plans/{plan.pk}/", f"questions/{ask(student, 'Why?').pk}/"),
    ]
    page = page_as(advisor=ada.advisor)
    for number, path in enumerate(paths):
        assert page.goto(f"/advising/{path}").ok
        assert_accessible(page, f"advising-{number}")


def test_a_student_with_many_flags_leaves_room_for_the_next_in_the_frame(transactional_db, ada, page_as):
    for number in range(9):
        raise_flag(ada, "S01", f"Missed meeting {number}")
    raise_flag(ada, "S02", "Asked for help")
    page = page_as(advisor=ada.advisor)
    for path in ("", "students/"):
        page.goto(f"/advising/{path}")
        assert_accessible(page, f"many-flags-{path.strip('/')}")
        page.set_viewport_size(LAPTOP_FRAME)
        expect(page.get_by_text("Asked for help")).to_be_in_viewport()
        page.get_by_text("more reasons").click()
        expect(page.get_by_text("Missed meeting").locator("visible=true")).to_have_count(9)
    page.goto("/advising/students/S01/")
    expect(page.get_by_text("Record what happened").locator("visible=true")).to_have_count(3)
    page.get_by_text("6 more reasons").click()
    expect(page.get_by_text("Record what happened").locator("visible=true")).to_have_count(9)


def test_ticks_hold_across_pages_filters_and_a_refusal(transactional_db, ada, ben, page_as, monkeypatch):
    monkeypatch.setattr(caseload_views, "PAGE", 5)
    page = page_as(advisor=ada.advisor)
    page.goto("/advising/students/")
    page.get_by_label("Student S01").check()
    page.get_by_role("link", name="Next").click()
    page.get_by_label("Student S07").check()
    assert page.url.endswith("page=2")
    page.get_by_label("Name, id or e-mail").fill("S12")
    page.get_by_role("button", name="Show").click()
    page.get_by_label("Student S12").check()
    page.get_by_label("Give the ticked students to").select_option(label="Ben Advisor")
    page.get_by_label("Lent access ends on").fill(days_ahead(400).isoformat())
    page.get_by_role("button", name="Assign").click()
    expect(page.get_by_text("Choose a date from")).to_be_visible()
    assert_accessible(page, "advising-ticks")
    page.get_by_label("Lent access ends on").fill("")
    page.get_by_role("button", name="Assign").click()
    expect(page.get_by_text("3 students are reassigned.")).to_be_visible()
    assert set(ben.advisor.assignments.values_list("student", flat=True)) == {"S01", "S07", "S12"}


def test_a_template_replaces_only_a_message_that_was_not_typed(transactional_db, ada, page_as):
    page = page_as(advisor=ada.advisor)
    page.goto("/advising/students/S01/mail/")
    page.get_by_role("link", name="Following up").click()
    expect(page.get_by_label("Subject")).to_have_value("How have things been since we spoke?")
    page.get_by_label("Message", exact=True).fill("My own words")
    page.get_by_role("link", name="Planning next semester").click()
    expect(page.get_by_label("Message", exact=True)).to_have_value(re.compile(r"^My own words\s+Dear Student S01"))


def test_from_a_teachers_referral_through_a_group_message_to_a_closed_episode(
    transactional_db, ada, page_as, new_page, live_server, smtp
):
    session = launched_teacher("S01", "C3A", "2026.1").cookies[sessions.COOKIE].value
    teacher = new_page(base_url=live_server.url)
    teacher.context.add_cookies([{"name": sessions.COOKIE, "value": session, "url": live_server.url}])
    teacher.goto("/teaching/")
    teacher.get_by_label("Student", exact=True).select_option(label="Name in Moodle")
    teacher.get_by_label("What have you noticed?").fill("Has stopped coming to the lab.")
    teacher.get_by_role("button", name="Send to the advisors").click()
    expect(teacher.get_by_text("Sent", exact=True)).to_be_visible()

    raise_flag(ada, "S02", "Call")
    page = page_as(advisor=ada.advisor)
    page.goto("/advising/students/?flag=any")
    expect(page.get_by_text("is concerned: Has stopped coming to the lab.")).to_be_visible()
    page.get_by_role("link", name="Write to all").click()
    page.get_by_label("Subject").fill("Hello {name}")
    page.get_by_label("Mark waiting flags").check()
    page.get_by_label("Subject").press("Enter")
    expect(page.get_by_role("heading", name="Hello Student S01")).to_be_visible()
    assert_accessible(page, "advising-group")
    page.get_by_role("button", name="Send to 2 students").click()
    expect(page.get_by_text("2 messages are on their way.")).to_be_visible()
    assert smtp.recipients == ["s01@example.edu", "s02@example.edu"]
    teacher.reload()
    expect(teacher.get_by_text("Taken up", exact=True)).to_be_visible()

    page.get_by_role("link", name="Student S01").click()
    page.get_by_role("textbox", name="Note", exact=True).fill("Typed beside the flag")
    page.get_by_label("Follow up on").fill(day := days_ahead(3).isoformat())
    page.get_by_text("Record what happened").click()
    page.get_by_label("Resolved").check()
    page.get_by_label("Outcome").select_option(label="Study plan changed")
    page.get_by_role("button", name="Update the flag").click()
    expect(page.get_by_text("The flag is updated.")).to_be_visible()
    expect(page.get_by_role("textbox", name="Note", exact=True)).to_have_value("Typed beside the flag")
    expect(page.get_by_label("Follow up on")).to_have_value(day)
    episode = Flag.objects.get(student="S01").episodes.get()
    assert (episode.outcome, episode.contacted_at < episode.closed_at) == ("plan_changed", True)
    teacher.reload()
    expect(teacher.get_by_text("Closed", exact=True)).to_be_visible()
    assert "Study plan changed" not in teacher.content()
