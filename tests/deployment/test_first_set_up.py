"""From an empty installation to a student's advice, by following the admin's checklist."""

import os
from base64 import b32decode
from pathlib import Path
from urllib.parse import urlencode

from django_otp.oath import totp
from playwright.sync_api import expect

from recommendations.demo.moodle.platform import User
from recommendations.demo.moodle.server import StandInMoodle
from recommendations.demo.webservices.app import serve
from recommendations.demo.webservices.synthetic import synthetic_site
from tests.support.manage_tools import ManageTools

PASSWORD, PATIENT = "correct horse battery", {"timeout": 180_000}


def picture(page, name):
    if folder := os.environ.get("SCREENSHOTS"):
        page.screenshot(path=Path(folder, f"{name}.png"), full_page=True)


def test_first_set_up_from_the_admin_alone(installation, new_page):
    installation.env["DJANGO_SUPERUSER_PASSWORD"] = PASSWORD
    installation.manage("createsuperuser", "--no-input", "--username=root", "--email=root@example.edu")
    installation.manage("generate_records", folder := installation.folder / "records", "--students=200", "--seed=3")
    (folder / "advisors.csv").rename(installation.folder / "advisors.csv")
    installation.start("worker", "--beat")
    installation.serve()
    page = new_page(base_url=installation.url)

    def step(link, done):
        page.goto("/admin/")
        expect(page.locator("#setup caption")).to_have_text(f"Set-up: {done} of 6 done")
        page.locator("#setup").get_by_role("link", name=link).click()

    def save():
        page.get_by_role("button", name="Save", exact=True).click()

    page.goto("/admin/")
    page.get_by_label("Username").fill("root")
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Log in").click()
    page.get_by_label("Code from your").fill(f"{totp(b32decode(page.locator('#key').inner_text())):06}")
    picture(page, "second-factor")
    page.get_by_role("button", name="Continue").click()
    picture(page, "home-empty")

    step("Upload records", 0)
    page.locator("#files").set_input_files(sorted([*folder.glob("*.csv"), folder / "institution.toml"]))
    page.get_by_role("button", name="Upload and preview").click()
    page.get_by_role("button", name="Import", exact=True).click(**PATIENT)
    expect(page.get_by_role("heading", name="What changed")).to_be_visible(**PATIENT)

    ((student, programme),) = installation.sql(
        "SELECT moodle_user_id, programme FROM records_student JOIN records_record USING (student_id)"
        " WHERE status = 'in_progress' AND outcome = '' ORDER BY start_term DESC, student_id LIMIT 1"
    )
    with (
        StandInMoodle(installation.url, [User(student), User("900001", teacher=True)]) as moodle,
        serve(synthetic_site(folder)) as services,
    ):
        ManageTools(moodle)
        step("Invite a site", 2)
        page.get_by_label("Moodle's address").fill(moodle.url)
        save()
        page.goto(f"{moodle.url}/mod/lti/toolconfigure.php?{urlencode({'url': page.locator('code').inner_text()})}")
        page.frame_locator("iframe").get_by_role("button", name="Back to Moodle").click()

        step("Appoint an advisor", 3)
        page.get_by_label("Moodle user id").fill("900001")
        page.locator("#id_appointments-0-programme").fill(programme)
        save()

        step("Start a run", 4)
        save()
        expect(page.locator(".headline")).to_have_text("Published", **PATIENT)
        picture(page, "run")

        step("Connect the sync", 5)
        page.locator("#id_url").fill(services.url)
        page.locator("#id_token").fill(services.site.token)
        save()
        page.goto("/admin/moodle/site/")
        page.get_by_role("button", name="Sync now").click()
        expect(page.locator("#content")).to_contain_text("Done", **PATIENT)

        page.goto("/admin/")
        expect(page.locator("#setup caption")).to_have_text("Set-up: 6 of 6 done")
        expect(page.locator("#health")).not_to_contain_text("None is running")
        picture(page, "home")

        page.goto(f"{moodle.url}/?user={student}")
        expect(page.frame_locator("iframe").get_by_role("heading", level=1)).to_have_text(
            "Your next semester", **PATIENT
        )
