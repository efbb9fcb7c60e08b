"""Release 1.0.0 makes a database and a records folder, and this release opens both. Every later change must pass this."""

import io
import json
import subprocess
import tarfile
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest

from tests.support.installation import ROOT, Installation, scratch_database

RELEASE_1 = "042cc3e"
OPEN_SESSIONS = """
import json
from recommendations.advising.people import sessions
print(json.dumps({person.student_id or "advisor": sessions.open_visit(person) for person in Person.objects.all()}))
"""

pytestmark = pytest.mark.xdist_group("upgrade")


@pytest.fixture(scope="module")
def release_1(tmp_path_factory):
    archive = subprocess.run(["git", "archive", RELEASE_1], cwd=ROOT, capture_output=True).stdout
    if not archive:
        pytest.skip(f"This copy of the project lacks the commit {RELEASE_1} of release 1.0.0, as a shallow clone does")
    folder = tmp_path_factory.mktemp("release-1")
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder, filter="data")
    return folder


@pytest.fixture(scope="module", params=["postgresql", "embedded"])
def upgraded(request, release_1, postgresql_url, tmp_path_factory):
    folder = tmp_path_factory.mktemp("upgrade")
    with scratch_database(postgresql_url) as url:
        database = {"DATABASE_URL": url} if request.param == "postgresql" else {}
        old = Installation(folder, release_1, **database)
        old.manage("generate_records", "records", "--students=300", "--seed=1")
        old.manage("import_records", "records")
        old.manage("recommend", "--local")
        facts = json.loads(old.shell(Path(__file__).with_name("release_1_work.py").read_text()))
        old.manage("export_records", "exported-before")

        with Installation(folder, **database) as new:
            new.manage("migrate")
            sessions = json.loads(new.shell(OPEN_SESSIONS))
            new.serve()

            def get(who, path):
                response = httpx.get(
                    new.url + path, cookies={facts["cookie"]: sessions[who]}, follow_redirects=True, timeout=120
                )
                assert response.status_code == 200, (path, new.log[-3000:])
                return response

            yield SimpleNamespace(site=new, get=get, **facts)


def api(upgraded, who, path):
    return upgraded.get(who, f"/api/v1/{path}").json()


def test_the_published_run_still_advises(upgraded):
    student = upgraded.untouched
    advice = api(upgraded, student, f"students/{student}/advice/")
    assert (advice["term"], advice["course_ids"]) == (upgraded.term, upgraded.untouched_set)
    assert all(course in upgraded.get(student, "/advice/").text for course in upgraded.untouched_set)
    at_risk, risk = max(upgraded.risk.items(), key=lambda item: item[1])
    assert api(upgraded, "advisor", f"students/{at_risk}/case/")["risk"]["percent"] == pytest.approx(100 * risk, abs=1)


def test_plans_and_their_reviews_are_whole(upgraded):
    student = upgraded.planner
    plans = api(upgraded, student, f"students/{student}/plans/")["results"]
    assert {plan["name"]: plan["courses"] for plan in plans} == upgraded.plans
    (main,) = (plan for plan in plans if plan["is_main"])
    assert (main["status"], main["last_review"]["comment"]) == ("approved", "Review to keep")
    assert "Plan to keep" in upgraded.get(student, f"/plans/{main['id']}/").text


def test_a_students_choices_and_their_advisors_decisions_hold(upgraded):
    student = upgraded.chooser
    advice = api(upgraded, student, f"students/{student}/advice/")
    assert {card["course_id"] for card in advice["set_aside"]} == set(upgraded.set_aside)
    assert [card["course_id"] for card in advice["chosen"] if card["pinned"]] == [upgraded.pinned]
    assert {word["reason"] for word in advice["staff"]} == {"Exclusion to keep", "Waiver to keep"}
    assert api(upgraded, student, f"students/{student}/questions/")["results"][0]["answer"] == "Answer to keep"


def test_advisors_keep_their_work(upgraded):
    student = upgraded.planner
    page = upgraded.get("advisor", f"/advising/students/{student}/").text
    for text in ("Private note", "Shared note", "Flag", "Mail", "Review"):
        assert f"{text} to keep" in page
    flags = api(upgraded, "advisor", "flags/?page_size=200")["results"]
    assert {flag["id"] for flag in flags} == set(upgraded.flags)
    assert api(upgraded, "advisor", f"students/{student}/case/")["assigned_to"]["name"] == "Ada Advisor"
    assert "View to keep" in upgraded.get("advisor", "/advising/students/").text
    assert "Template to keep" in str(api(upgraded, "advisor", "mail-templates/"))
    assert [note["text"] for note in api(upgraded, student, f"students/{student}/shared-notes/")["results"]] == [
        "Shared note to keep"
    ]


def test_the_old_folder_changes_nothing_and_a_new_run_follows(upgraded):
    assert "Nothing has changed." in upgraded.site.manage("import_records", "exported-before").stdout
    assert "Published." in upgraded.site.manage("recommend", "--local").stdout
    student = upgraded.planner
    plans = api(upgraded, student, f"students/{student}/plans/")["results"]
    assert {plan["name"]: plan["courses"] for plan in plans} == upgraded.plans
