"""Registration morning: Locust's students use gunicorn on loopback, while a worker computes and publishes a run.

A time is what the student waits for one answer. Locust shares the machine with everything that it measures.
"""

import json
import random
import shutil
import subprocess
import sysconfig
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from benchmarks.bench import Bench, serving, workers
from benchmarks.figures import Row, p95, spread
from tests.support.installation import Installation

# In seconds. The students stay long enough for a whole visit, and until they have read the new run.
PAUSE, ARRIVING, SHORTEST, AFTER_PUBLISHING, LONGEST = (3, 12), 20, 120, 10, 240
COMMITTING = 5
GOAL = "no error, no lost edit, 95th percentile under 400 ms"
NEWCOMERS = """
SELECT student_id, moodle_user_id FROM records_student JOIN runs_studentadvice USING (student_id)
WHERE run_id = %s AND course_set <> '[]' AND student_id NOT IN (
    SELECT student_id FROM plans_plan UNION SELECT student_id FROM guidance_choice
) ORDER BY 1
"""
_PLANNED = "FROM plans_plannedcourse JOIN plans_plan ON plans_plan.id = plan_id"
# What the database holds of each kind of edit, in the form in which `locustfile.py` notes it.
STORED = {
    "steering": "SELECT student_id, replace(weights::text, '.0', '') FROM guidance_steering WHERE load = 'fuller'",
    "choice": "SELECT student_id, course_id FROM guidance_choice WHERE kind IN ('pinned', 'added')",
    "accepted": f"SELECT student_id, course_id, term {_PLANNED} WHERE is_main",
    "section": "SELECT student_id, pin->>0, pin->>1, pin->>2"
    " FROM guidance_weekpreferences, jsonb_array_elements(pinned_sections) AS pin",
    "plan": "SELECT student_id, id FROM plans_plan",
    "placed": f"SELECT student_id, plan_id, course_id, term {_PLANNED}",
    "pinned": f"SELECT student_id, plan_id, course_id {_PLANNED} WHERE pinned",
    "name": "SELECT student_id, id, name FROM plans_plan",
}


def run(bench: Bench) -> Iterator[Row]:
    work = f"Registration morning, {bench.users} students at once"
    if not (locust := shutil.which("locust", path=sysconfig.get_path("scripts"))):
        yield Row(work, GOAL, "`locust` is not installed: install the `benchmarks` extra", None)
        return
    site, folder = bench.published, bench.scratch / "morning"
    write_scene(bench, folder)
    command = [locust, "-f", Path(__file__).with_name("locustfile.py"), "--headless", "--only-summary"]
    command += [f"--users={bench.users}", f"--spawn-rate={bench.users / ARRIVING}"]
    command += [f"--run-time={LONGEST}", "--stop-timeout=30"]
    print(f"  They arrive within {ARRIVING} s, and pause {PAUSE[0]} to {PAUSE[1]} s. It ends within {LONGEST} s.")
    with serving(site), workers(site, None), (folder / "log").open("w") as log:
        students = subprocess.Popen(
            command, env=site.env | {"MORNING": str(folder)}, cwd=folder, stdout=log, stderr=log
        )
        try:
            run_seconds = publish_meanwhile(site, students)
        finally:
            students.terminate()
            students.wait()
    # Locust logs a fault in a student's script, and carries on.
    if "Traceback" in (logged := (folder / "log").read_text()) or not (folder / "result.json").exists():
        raise RuntimeError(f"Locust failed:\n{logged[:3000]}")
    yield judge(work, site, json.loads((folder / "result.json").read_text()), run_seconds)


def write_scene(bench: Bench, folder: Path) -> None:
    site, platform = bench.published, bench.moodle.platform
    [(run, term)] = site.sql("SELECT id, term FROM runs_run WHERE state = 'published'")
    students = site.sql(NEWCOMERS, run)
    random.Random(0).shuffle(students)
    key = platform.key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()).decode()
    scene = {"url": site.url, "issuer": platform.issuer, "key": key, "kid": platform.kid}
    scene["has_sections"] = bool(site.sql("SELECT 1 FROM records_section WHERE term_id = %s LIMIT 1", term))
    folder.mkdir()
    (folder / "scene.json").write_text(json.dumps(scene | {"term": term, "students": students, "pause": PAUSE}))


def publish_meanwhile(site: Installation, students: subprocess.Popen) -> float | None:
    """How long the run took, or None if it was not published while the students were there."""
    start = time.monotonic()
    time.sleep(ARRIVING)
    recommending = site.start("recommend", "--retrain")
    while recommending.poll() is None and students.poll() is None:
        time.sleep(0.5)
    took = time.monotonic() - start - ARRIVING
    site.kill(recommending)
    [(state,)] = site.sql("SELECT state FROM runs_run ORDER BY id DESC LIMIT 1")
    if students.poll() is not None or recommending.returncode or state != "published":
        return None
    time.sleep(max(AFTER_PUBLISHING, SHORTEST - ARRIVING - took))
    return took


def judge(work: str, site: Installation, result: dict, run_seconds: float | None) -> Row:
    for name, times in sorted(result["times"].items()):
        print(f"  {name}: {spread(times)}")
    # A set may change under a student only because the run was published. Its time is set a moment before it commits.
    [(published,)] = site.sql("SELECT published_at FROM runs_run WHERE state = 'published'")
    for asked, refused in result["changed"]:
        if not asked - COMMITTING <= published.timestamp() <= refused:
            result["errors"].append("A set changed although no run was published meanwhile")
    for error, count in Counter(result["errors"]).most_common():
        print(f"  Error, {count} times: {error}")
    for problem in result["problems"]:
        print(f"  Saved, with a problem in the plan: {problem}")
    stored = {(kind, *row) for kind, query in STORED.items() for row in site.sql(query)}
    lost = [edit for edit in result["edits"] if tuple(edit) not in stored]
    for kind, count in Counter(edit[0] for edit in lost).items():
        print(f"  Lost, {count} times: {kind}")
    times = [one for each in result["times"].values() for one in each]
    measured = f"{len(result['errors'])} errors, {len(lost)} of {len(result['edits']):,} edits lost, "
    measured += f"{spread(times)} requests; {result['visits']} whole visits; "
    measured += f"{len(result['changed'])} sets or weeks had changed under the student; "
    measured += f"the run took {run_seconds:.0f} s" if run_seconds else "no run was published meanwhile"
    if result["left early"]:
        measured += f"; {result['left early']} places stood empty for want of students"
    met = not result["errors"] and not lost and p95(times) < 400
    complete = run_seconds and result["visits"] and not result["left early"]
    return Row(work, GOAL, measured, met if complete or not met else None)
