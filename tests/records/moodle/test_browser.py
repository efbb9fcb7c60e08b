from django.urls import reverse
from playwright.sync_api import expect

from recommendations.demo.webservices.site import Item
from tests.support.moodle_sites import ADA, BEN, CARLA, OLD_ROLE, finished, results, sync


def test_from_a_narrow_role_to_a_settled_result(transactional_db, moodle, admin_page):
    items = [Item("Coursework", 40, "assign"), Item("Exam", 60, "quiz")]
    moodle.site.courses = [finished(2, "CS1", (ADA, 36), (BEN,), (CARLA, 30, 30), items=items)]
    full, moodle.site.capabilities = moodle.site.capabilities, set(OLD_ROLE)
    sync()
    admin_page.goto(reverse("admin:moodle_site_changelist"))
    expect(admin_page.get_by_text("cannot read in full: 1")).to_be_visible()
    admin_page.get_by_role("button", name="Test connection").click()
    expect(admin_page.get_by_role("cell", name="mod/quiz:view")).to_be_visible()

    moodle.site.capabilities = full
    sync()
    admin_page.goto(reverse("admin:index"))
    admin_page.get_by_role("link", name="Doubtful results", exact=True).click()
    admin_page.get_by_role("button", name="Accept 90, passed").click()
    expect(admin_page.get_by_text("Results settled: 1")).to_be_visible()
    assert results()["moodle-3", "CS1"] == ("90", "passed")
