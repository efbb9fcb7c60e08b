"""`manage.py demo`, as a person runs it."""

import os
import re
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager
from types import SimpleNamespace

import httpx
import pytest
from playwright.sync_api import expect

from recommendations.demo import isolation
from recommendations.demo.synthetic import simulate, write_folder
from tests.support.browser import assert_accessible
from tests.support.installation import ROOT
from tests.support.services import until

COMMAND = [sys.executable, ROOT / "manage.py", "demo"]


@contextmanager
def demo(folder, *arguments):
    """Started amid an installation's settings, each of which would stop it or leave a file if it were used."""
    installation = {
        "COURSEREC_HOME": str(folder / "installation"),
        "DATABASE_URL": f"sqlite:///{folder}/installation.sqlite3",
        "REDIS_URL": "unusable://",
        "SECRET_KEY_FILE": str(folder / "no-such-secret"),
        "PUBLIC_URL": "unusable",
        "MOODLE_TOKEN": "without-an-address",
    }
    output = folder / "output"
    with (
        output.open("w") as file,
        subprocess.Popen(
            [*COMMAND, *arguments], cwd=folder, env=os.environ | installation, stdout=file, stderr=file
        ) as process,
    ):
        try:
            until(lambda: "Ctrl-C" in output.read_text() or process.poll() is not None, 300)
            said = output.read_text()
            assert process.poll() is None, said
            course, admin = re.findall(r"http://\S+", said)
            yield SimpleNamespace(process=process, said=said, course=course, admin=admin, group=group_of(process))
        finally:
            process.kill()
    assert {path.name for path in folder.iterdir()} <= {"output", "records", ".courserec-demo"}


def living():
    listed = subprocess.run(["ps", "-A", "-o", "ppid=,pgid=,stat="], capture_output=True, text=True, check=True)
    return [
        (int(ppid), int(pgid)) for ppid, pgid, state in map(str.split, listed.stdout.splitlines()) if state[0] != "Z"
    ]


def group_of(process):
    (group,) = {pgid for ppid, pgid in living() if ppid == process.pid}
    return group


def stop(shown, how):
    shown.process.send_signal(how)
    status = shown.process.wait(30)
    until(lambda: all(pgid != shown.group for _, pgid in living()), 10)
    return status


def test_the_synthetic_demo_launches_a_student_and_an_advisor_and_stops_on_ctrl_c(tmp_path, new_page):
    with demo(tmp_path) as shown:
        page = new_page()
        frame = page.frame_locator("iframe")
        page.goto(shown.course)
        expect(frame.locator("h1")).to_contain_text("Your next semester", timeout=60_000)
        assert "synthetic" in page.get_by_role("banner").inner_text()
        assert "synthetic" in shown.said
        # Axe would wait a minute for an answer from the other site's frame.
        page.locator("iframe").evaluate("frame => frame.remove()")
        assert_accessible(page, "demo-course")
        assert page.get_by_role("link", name="Flagged for the advisor").count() == 1
        page.get_by_role("searchbox").fill("advisor psychology")
        page.keyboard.press("Enter")
        page.wait_for_url(re.compile("q=advisor"))
        with page.expect_response(re.compile("/advising/$")) as queue:
            page.get_by_role("link", name="Advisor ·").filter(has_not_text="Flagged").click()
        assert queue.value.ok

        page.goto(shown.admin + "moodle/sync/")
        page.get_by_label("Username").fill("demo")
        page.get_by_label("Password").fill(re.search(r"password (\w+)", shown.said)[1])
        page.keyboard.press("Enter")
        expect(page.locator("#result_list")).to_contain_text("Done", timeout=60_000)
        assert stop(shown, signal.SIGINT) == 0


def test_a_folder_without_accounts_gets_some_and_works_again_on_another_port(tmp_path, new_page):
    university = simulate(students=60, seed=1, programmes=1, courses=50, years=3)
    university.frames["students"] = university.frames["students"][["student_id", "start_term"]]
    del university.frames["advisors"], university.frames["programmes"]
    write_folder(university, tmp_path / "records")
    for arguments, how in [(["--data=records"], signal.SIGKILL), (["--data=records", "--port=0"], signal.SIGTERM)]:
        with demo(tmp_path, *arguments) as shown:
            assert ("Importing" in shown.said) == (how == signal.SIGKILL)
            page = new_page()
            page.goto(shown.course)
            expect(page.frame_locator("iframe").locator("h1")).to_contain_text("Your next semester", timeout=60_000)
            with page.expect_response(re.compile("/advising/$")) as queue:
                page.get_by_role("link", name="Demo advisor").click()
            assert queue.value.ok
            assert not httpx.get(shown.course, headers={"Host": "elsewhere.example"}, trust_env=False).text
            page.close()
            stop(shown, how)


@pytest.mark.parametrize(("argument", "message"), [("--data=missing", "does not exist"), ("--port={}", "is busy")])
def test_what_cannot_work_is_said_plainly(tmp_path, argument, message):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        command = [*COMMAND, argument.format(busy.getsockname()[1])]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert message in done.stderr


def test_a_busy_usual_port_is_passed_over():
    with socket.create_server(("127.0.0.1", 0)) as busy, isolation.listen(busy.getsockname()[1]) as other:
        assert other.getsockname()[0] == "127.0.0.1"
        assert other.getsockname() != busy.getsockname()


def test_each_data_set_and_each_running_demo_has_a_home_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    homes = []
    for grade in "778":
        (tmp_path / "records.csv").write_text(grade)
        with isolation.own_home(tmp_path) as first, isolation.own_home(tmp_path) as second:
            assert first != second
            homes.append(first)
    assert homes[0] == homes[1] != homes[2]
