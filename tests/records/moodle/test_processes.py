from collections import Counter

from recommendations.demo.webservices.app import Fault, serve
from recommendations.demo.webservices.site import Site
from recommendations.records.moodle.service import GRADES
from tests.support.installation import Installation
from tests.support.moodle_sites import ADA, BEN, finished, running
from tests.support.services import until


def test_a_sync_resumes_after_its_worker_is_killed(installation):
    courses = [running(number, f"CS{number}", (ADA, 30), (BEN, 20)) for number in range(2, 8)]
    with serve(Site(courses), record=True) as moodle:
        moodle.faults = [Fault(GRADES, course=7, when=lambda form: "userid" not in form, delay=60, times=1)]
        installation.env |= {"MOODLE_URL": moodle.url, "MOODLE_TOKEN": moodle.site.token, "JOB_STALE_SECONDS": "4"}
        worker = installation.start("worker")
        installation.shell("from recommendations.records.moodle.starting import start; start()")
        until(lambda: installation.sql("SELECT count(*) FROM moodle_activity") == [(10,)])
        installation.kill(worker)
        installation.start("worker")
        installation.start("beat")
        until(lambda: installation.sql("SELECT 1 FROM moodle_sync WHERE state = 'done' AND attempts > 1"))

    assert installation.sql("SELECT count(*) FROM records_record") == [(12,)]
    assert installation.sql("SELECT unannounced, behind FROM moodle_site") == [(False, False)]
    reports = Counter(c["courseid"] for c in moodle.calls if c["wsfunction"] == GRADES and "userid" not in c)
    assert reports == {"2": 1, "3": 1, "4": 1, "5": 1, "6": 1, "7": 2}
    assert moodle.site.token not in installation.log


def test_the_command_needs_two_variables_and_no_worker(tmp_path):
    with serve(Site([finished(2, "CS1-2020F", (ADA, 34, 51))])) as moodle:
        embedded = Installation(tmp_path, MOODLE_URL=moodle.url, MOODLE_TOKEN=moodle.site.token)
        assert "students with changed records: 1" in embedded.manage("sync_moodle").stdout
        embedded.env["MOODLE_TOKEN"] = "wrong"
        refused = embedded.manage("sync_moodle", check=False)
    assert (refused.returncode, "invalidtoken" in refused.stderr, "Traceback" in refused.stderr) == (1, True, False)
