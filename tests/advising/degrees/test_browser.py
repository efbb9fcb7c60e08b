from playwright.sync_api import expect

from recommendations.advising.degrees.rule_editing import stored_rule_set
from tests.support.browser import LAPTOP_FRAME, PHONE_FRAME, assert_accessible, broken_words
from tests.support.people import appoint


def test_a_student_reads_their_progress_and_tries_a_change(page_as):
    page = page_as(student_id="midway", viewport=LAPTOP_FRAME)
    page.goto("/plans/progress/")
    expect(page.locator("summary", has_text="Core")).to_be_in_viewport()
    expect(page.get_by_text("“Intelligence” still needs Robotics.")).to_be_visible()
    assert_accessible(page, "degrees-progress")
    page.get_by_role("link", name="What if I change?").click()
    expect(page.get_by_role("link", name="Minor in Mathematics")).to_be_visible()
    assert_accessible(page, "degrees-choices")
    page.get_by_role("button", name="Compare with this degree").click()
    expect(page.locator(".card", has_text="What would be lost")).to_contain_text("Data Structures")
    assert_accessible(page, "degrees-comparison")


def test_a_warning_comes_first_on_a_phone_in_german(page_as):
    page = page_as(student_id="weak", locale="de", viewport=PHONE_FRAME)
    page.goto("/plans/progress/")
    expect(page.locator("main .notice").first).to_be_in_viewport(ratio=1)
    assert not broken_words(page)
    assert_accessible(page, "degrees-warned")


def test_an_advisor_approves_from_the_student_s_page(page_as):
    page = page_as(advisor=appoint(programme="CS"))
    page.goto("/advising/students/unplaced/")
    assert_accessible(page, "degrees-advisee")
    page.get_by_role("link", name="Approve by hand").click()
    page.get_by_label("CS: Placement").check()
    page.get_by_label("Reason").fill("Twelve weeks at the observatory")
    page.get_by_role("button", name="Save decision").click()
    expect(page.locator("li", has_text="CS: Placement")).to_contain_text("Twelve weeks")
    assert_accessible(page, "degrees-approvals")


def test_the_registrar_adds_a_rule(admin_page):
    page = admin_page
    page.goto("/admin/records/rule/")
    page.get_by_role("link", name="Core").click()
    page.get_by_label("Name").last.fill("Calculus")
    page.get_by_label("Rule:").last.fill("MAT2 graded 7 or better")
    page.get_by_label("Name").last.press("Enter")
    expect(page.get_by_role("status")).to_contain_text("Saving would alter the audit of")
    expect(page.get_by_role("row", name="done")).to_contain_text("yes → no")
    assert_accessible(page, "degrees-rule-editor")
    page.get_by_role("button", name="Save these rules").click()
    page.get_by_role("link", name="Read and check all").click()
    expect(page.locator("li", has_text="Calculus:")).to_contain_text("Linear Algebra")
    assert_accessible(page, "degrees-plain-words")
    assert stored_rule_set("CS", "").rows[-1].rule == "MAT2 graded 7 or better"
