import io
import os
from pathlib import Path

import pytest
from django.core.management import call_command
from playwright.sync_api import expect

from tests.support.api import operations
from tests.support.installation import ROOT


def test_the_schema_is_valid_and_whole(client):
    call_command("spectacular", "--validate", "--fail-on-warn", stdout=io.StringIO())
    paths = client.get("/api/v1/schema/").json()["paths"]
    described = [one for methods in paths.values() for one in methods.values()]
    assert len(described) == len(list(operations()))
    assert all(one["summary"] and {} not in one["security"] for one in described)
    manual = (ROOT / "docs/api.md").read_text()
    assert [path for path in paths if f"{path.split('/')[-2]}/" not in manual] == []


@pytest.mark.django_db(transaction=True)
def test_a_token_from_the_admin_works_on_the_reference_page(admin_page, live_server):
    page, asked = admin_page, []
    page.goto("/admin/api/token/add/")
    page.get_by_label("Name:").fill("Nightly import")
    page.get_by_label("Start, watch and cancel runs").check()
    picture(page, "api-token-add")
    page.get_by_role("button", name="Save").click()
    secret = page.locator(".copyable code").inner_text()
    picture(page, "api-token-issued")

    page.on("request", lambda request: asked.append(request.url))
    page.get_by_role("link", name="API reference").click()
    page.get_by_role("button", name="Authorize").click()
    form = page.locator(".auth-container", has_text="Bearer")
    form.get_by_role("textbox").fill(secret)
    form.get_by_role("button", name="Apply credentials").click()
    form.get_by_role("button", name="Close").click()
    me = page.locator("#operations-students-get_me")
    me.locator(".opblock-summary-control").click()
    me.get_by_role("button", name="Try it out").click()
    me.get_by_role("button", name="Execute").click()
    expect(me.locator(".live-responses-table")).to_contain_text("Nightly import", timeout=30_000)
    picture(page, "api-docs")
    assert [url for url in asked if not url.startswith((live_server.url, "data:", "blob:")) or secret in url] == []


def picture(page, name):
    if folder := os.environ.get("SCREENSHOTS"):
        page.screenshot(path=Path(folder, f"{name}.png"), full_page=True)


def test_the_root_leads_to_the_reference(client, db):
    assert client.get("/api/v1/").url == "/api/v1/docs/"
