"""Faults on a real stack. Each time pages keep serving a whole run, and the work ends with no repair by hand."""

import csv
import os
import re
import subprocess
from contextlib import contextmanager

import httpx
import pytest

from recommendations.demo.webservices.app import serve
from recommendations.demo.webservices.synthetic import synthetic_site
from tests.deployment.conftest import Stack
from tests.support.installation import ROOT, scratch_database
from tests.support.services import postgresql_programs, until

pytestmark = [pytest.mark.stack, pytest.mark.xdist_group("stack")]

START_RUN = "from recommendations.runs.lifecycle import start; print(start('test').pk)"
FLOW = "from recommendations.records.uploads import flow; from django.core.files import File; "
PUBLISHED = "SELECT id FROM runs_run WHERE state = 'published'"


def recommended(stack):
    """The page of a student who launches just now."""
    page = stack.launch(stack.a_student()).get("/advice/")
    assert page.status_code == 200
    assert "Your next semester" in page.text
    return page.text


def assert_published_whole(stack, run):
    until(lambda: stack.one(PUBLISHED) == int(run))
    stored = stack.one("SELECT count(*) FROM runs_studentadvice WHERE run_id = %s", run)
    assert stored == stack.one("SELECT student_count FROM runs_run WHERE id = %s", run) > 50
    recommended(stack)


@contextmanager
def run_under_way(stack):
    """Yields the database process of a worker that is storing advice. The run must be published afterwards."""
    before = stack.one(PUBLISHED)
    with stack.stalled_at("runs_studentadvice") as stalled:
        run = stack.shell(START_RUN)
        yield stalled()
        assert stack.one(PUBLISHED) == before
        recommended(stack)
    assert_published_whole(stack, run)


def corrections(stack, grade):
    """A file that changes the grade of 100 passed records."""
    rows = stack.sql(
        "SELECT student_id, term_id, course_id FROM records_record WHERE status = 'passed' ORDER BY id LIMIT 100"
    )
    with (path := stack.folder / "records.csv").open("w") as file:
        csv.writer(file).writerows([["student_id", "term", "course_id", "grade"], *([*row, grade] for row in rows)])
    return path


def passing_grade(stack, share):
    best, passing = stack.sql("SELECT best, passing FROM records_institution")[0]
    return f"{passing + (best - passing) * share:.4f}"


def test_the_guide_leads_to_a_launch_and_to_healthy_monitors(stack):
    recommended(stack)
    assert [httpx.get(f"{stack.url}/{name}").status_code for name in ("healthz", "readyz", "metrics")] == [
        200,
        200,
        401,
    ]
    metrics = httpx.get(f"{stack.url}/metrics", headers={"Authorization": f"Bearer {stack.env['METRICS_TOKEN']}"}).text
    workers = dict(re.findall(r'^courserec_workers{queue="(.*)"} (.*)', metrics, re.MULTILINE))
    assert workers == {"short": "1.0", "long": "1.0"}
    assert "courserec_scheduler_up 1.0" in metrics


def test_a_worker_killed_mid_run(stack):
    with run_under_way(stack):
        stack.restart_long_worker()


def test_the_database_connection_dropped_mid_run(stack):
    with run_under_way(stack) as worker:
        idle = "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND state = 'idle'"
        stack.sql(f"SELECT pg_terminate_backend(pid) FROM ({idle} UNION SELECT %s) AS victims", worker)


def test_redis_restarted_mid_run(stack):
    with run_under_way(stack):
        stack.redis.stop()
        stack.redis.start()


def test_launches_and_pages_work_while_redis_is_down_and_the_queued_run_is_not_lost(stack):
    stack.redis.stop()
    try:
        run = stack.shell(START_RUN)
        assert stack.shell(START_RUN) == run
        recommended(stack)
        assert httpx.get(f"{stack.url}/readyz").status_code == 200
    finally:
        stack.redis.start()
    assert_published_whole(stack, run)


def test_an_import_during_a_run_is_not_half_seen(stack):
    fingerprint = "from recommendations.records.stored import load_tables; print(load_tables().fingerprint())"
    before = stack.shell(fingerprint)
    with run_under_way(stack):
        stack.manage("import_records", corrections(stack, passing_grade(stack, 0.1234)))
    assert stack.one("SELECT fingerprint FROM runs_run WHERE state = 'published'") == before != stack.shell(fingerprint)


def test_a_worker_killed_mid_import(stack):
    grade, records = passing_grade(stack, 0.4321), stack.one("SELECT count(*) FROM records_record")
    stack.shell(f"{FLOW}flow.start([File(open('{corrections(stack, grade)}', 'rb'))], 'test')")
    until(lambda: stack.sql("SELECT 1 FROM uploads_upload WHERE state = 'done'"))
    changed = "SELECT count(*) FROM records_record WHERE grade = %s"
    with stack.stalled_at("records_institution") as stalled:
        stack.shell(f"{FLOW}flow.confirm(Upload.objects.get())")
        stalled()
        stack.restart_long_worker()
        assert stack.one(changed, grade) == 0
        recommended(stack)
    until(lambda: stack.sql("SELECT 1 FROM uploads_upload WHERE state = 'done' AND step = 'import'"))
    assert (stack.one(changed, grade), stack.one("SELECT count(*) FROM records_record")) == (100, records)


def test_a_worker_killed_mid_sync(stack):
    with serve(synthetic_site(stack.folder / "records")) as moodle:
        stack.env |= {"MOODLE_URL": moodle.url, "MOODLE_TOKEN": moodle.site.token}
        stack.restart_long_worker()
        with stack.stalled_at("moodle_activity") as stalled:
            stack.shell("from recommendations.records.moodle.starting import start; start()")
            stalled()
            stack.restart_long_worker()
            recommended(stack)
        until(lambda: stack.sql("SELECT 1 FROM moodle_sync WHERE state = 'done' AND attempts > 1 AND NOT partial"))
    assert stack.one("SELECT count(*) FROM moodle_activity") > 100


def test_a_restored_backup_has_the_same_work_and_advice(stack, postgresql_url, tmp_path):
    student = stack.launch(stack.a_student())
    page = student.get("/advice/").text
    stack.shell(
        "student = Student.objects.earliest('pk'); Plan.objects.create(student=student, name='Mine');"
        "Note.objects.create(student=student, text='Met today'); Flag.objects.create(student=student, kind='manual', reason={})"
    )
    tables = ["plans_plan", "casework_note", "casework_flag", "people_person", "runs_studentadvice", "lti_toolkey"]
    key_set = httpx.get(f"{stack.url}/lti/jwks/").json()
    path = {"PATH": f"{postgresql_programs()}:{os.environ['PATH']}"}
    guide = (ROOT / "docs/operating.md").read_text().partition("## Back")[2]
    dump, restore = re.findall(r"^pg_\w+ .*", guide, re.MULTILINE)
    subprocess.run(dump, shell=True, check=True, cwd=tmp_path, env=stack.env | path)
    with (
        scratch_database(postgresql_url) as url,
        Stack(tmp_path / "restored", DATABASE_URL=url, SECRET_KEY=stack.env["SECRET_KEY"]) as restored,
    ):
        subprocess.run(restore, shell=True, check=True, cwd=tmp_path, env=restored.env | path)
        for table in tables:
            rows = f"SELECT * FROM {table} ORDER BY 1"
            assert restored.sql(rows) == stack.sql(rows) != [], table
        restored.serve()
        assert httpx.get(f"{restored.url}/lti/jwks/").json() == key_set
        courses = re.compile(r'name="shown" value="([^"]*)"')
        assert courses.findall(student.get(f"{restored.url}/advice/").text) == courses.findall(page) != []


def test_mail_and_rescoring_wait_neither_for_an_import_nor_for_upkeep_that_does(stack):
    """It comes last, because retention then erases the former students."""
    stack.shell(f"{FLOW}flow.start([File(open('{corrections(stack, passing_grade(stack, 0.5678))}', 'rb'))], 'test')")
    until(lambda: stack.sql("SELECT 1 FROM uploads_upload WHERE state = 'done' AND step = 'preview'"))
    with stack.stalled_at("records_institution") as stalled:
        stack.shell(f"{FLOW}flow.confirm(Upload.objects.latest('pk')); Retention.objects.create(records=1)")
        stalled()
        stack.shell(
            "from courserec_site.celery import app; from recommendations.jobs.running import submit;"
            "app.loader.import_default_modules();"
            "[app.send_task(name, **entry['options']) for name, entry in app.conf.beat_schedule.items()];"
            "submit(Rescore.objects.create(student=StudentAdvice.objects.earliest('pk').student));"
            "submit(Mail.objects.create(to='ada@example.edu'))"
        )
        until(lambda: stack.one("SELECT state FROM runs_rescore ORDER BY id DESC") == "done", 30)
        until(lambda: "no EMAIL_URL" in stack.one("SELECT error FROM casework_mail"), 30)
    until(lambda: stack.sql("SELECT 1 FROM privacy_erasure WHERE erased_by = 'retention'"))
