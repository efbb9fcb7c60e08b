import subprocess
import sys

import pytest
from django.contrib.auth.models import User
from django.urls import reverse

from recommendations.demo.synthetic import simulate, write_folder
from recommendations.runs.backtests.models import Backtest
from tests.support.installation import ROOT
from tests.support.staff import signed_in
from tests.support.university import store

UNIVERSITY = simulate(80, programmes=1, years=2)
UNIVERSITY.frames["students"] = UNIVERSITY.frames["students"].filter(regex="^(?!audit_)")


def run_command(folder, *arguments):
    command = [sys.executable, ROOT / "manage.py", "backtest", *arguments, "--out", "out"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


@pytest.mark.django_db(transaction=True)
def test_the_admin_and_the_command_give_the_same_report(admin_page, tmp_path):
    store(UNIVERSITY.tables())
    admin_page.goto(reverse("admin:backtests_backtest_add"))
    admin_page.get_by_label("Terms to test").fill("1")
    admin_page.get_by_role("button", name="Start the backtest").click()
    with admin_page.expect_download() as download:
        admin_page.get_by_role("link", name="Download JSON").click()
    admin_page.get_by_role("link", name="Open the report").click()
    assert "Courserec with the method “ranker” named" in admin_page.inner_text(".verdict")
    assert admin_page.locator(".verdict").evaluate("p => getComputedStyle(p).fontWeight") == "600"

    write_folder(UNIVERSITY, tmp_path / "records")
    assert "Advising Spring 2026" in run_command(tmp_path, "records", "--terms", "1").stdout
    assert (tmp_path / "out/backtest.json").read_bytes() == download.value.path().read_bytes()
    assert (tmp_path / "out/backtest.html").read_text() == Backtest.objects.get().html
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out", "records"]


def test_the_command_names_what_is_wrong(tmp_path):
    write_folder(UNIVERSITY, tmp_path / "records")
    result = run_command(tmp_path, "records", "--term", "Fall 1999")
    assert result.returncode == 1
    assert result.stderr.startswith("Error: “Fall 1999” cannot be tested")


@pytest.mark.parametrize("kind", ["report", "figures"])
def test_results_are_for_permitted_staff_only(kind, admin_client, client):
    done, queued = Backtest.objects.create(state="done", html="<p>", figures="{}"), Backtest.objects.create()
    url = reverse(f"admin:backtests_backtest_{kind}", args=[done.pk])
    assert client.get(url).status_code == 302
    assert signed_in(User.objects.create_user("clerk", is_staff=True)).get(url).status_code == 403
    assert admin_client.get(url).status_code == 200
    assert admin_client.get(reverse(f"admin:backtests_backtest_{kind}", args=[queued.pk])).status_code == 404


def test_the_report_may_load_and_run_nothing(admin_client):
    done = Backtest.objects.create(state="done", html="<p>")
    policy = admin_client.get(reverse("admin:backtests_backtest_report", args=[done.pk]))["Content-Security-Policy"]
    assert "default-src 'none'" in policy
    assert "script-src" not in policy


def test_without_records_the_page_says_why(admin_client, django_capture_on_commit_callbacks):
    with django_capture_on_commit_callbacks(execute=True):
        admin_client.post(reverse("admin:backtests_backtest_add"), {"terms": ""})
    page = admin_client.get(reverse("admin:backtests_backtest_change", args=[Backtest.objects.get().pk]))
    assert "Import a records folder" in page.text
