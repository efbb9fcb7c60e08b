"""What the topics share. Each part is built when a topic first asks for it, and only once."""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from subprocess import Popen
from unittest.mock import patch

import redis

from benchmarks.processes import MANAGE, Cost, measure
from courserec_site import gunicorn
from recommendations.demo.moodle.server import StandInMoodle
from tests.support.installation import Installation, scratch_database
from tests.support.services import Redis, listens, postgresql, until

# No single process is waited for any longer, in seconds.
PATIENCE = 600
# The students of the university that the goals are for.
FULL_SIZE = 50_000


class Bench(ExitStack):
    """A university of `students` synthetic students, or else the one in the records folder `given`."""

    def __init__(self, students: int, given: Path | None, rivals: Path | None, users: int) -> None:
        super().__init__()
        self.students, self.given, self.rivals, self.users = students, given, rivals, users
        self.title = f"the records in {given.name}" if given else f"{students:,} synthetic students"
        self.scratch = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="courserec-benchmarks-")))
        # Its commands need no database.
        self.offline = Installation(self.scratch / "offline")

    def generate(self, *shape: str) -> Path:
        folder, size = self.scratch / "".join(["synthetic", *shape]), ["--students", self.students, "--seed", 1]
        print(self.offline.manage("generate_records", folder, *size, *shape).stdout.strip())
        return folder

    @cached_property
    def folder(self) -> Path:
        return self.given or self.generate()

    @cached_property
    def plain_folder(self) -> Path:
        """Without the degree rules, sections and running totals, of which the rivals know nothing."""
        return self.given or self.generate("--plain")

    def advise(self, folder: Path, method: str = "") -> Cost:
        options = ["--out", self.scratch / "advice", *(["--method", method] if method else [])]
        return timed(self.offline, f"advise {method}", MANAGE, "advise", folder, *options)

    @cached_property
    def default_advise(self) -> Cost:
        return self.advise(self.folder)

    @cached_property
    def plain_advise(self) -> Cost:
        return self.default_advise if self.given else self.advise(self.plain_folder)

    @cached_property
    def server(self) -> str:
        # It waits for the disk, as a real one does.
        return self.enter_context(postgresql(durable=True))

    def new_installation(self, name: str, **variables: str) -> Installation:
        broker = Redis()
        broker.start()
        self.callback(broker.stop)
        variables |= {"DATABASE_URL": self.enter_context(scratch_database(self.server)), "REDIS_URL": broker.url}
        variables |= {"GUNICORN_CMD_ARGS": "-c python:courserec_site.gunicorn"}
        site = self.enter_context(Installation(self.scratch / name, **variables))
        site.manage("migrate")
        return site

    @cached_property
    def empty(self) -> Installation:
        """The shared installation, whether or not it has been filled yet."""
        return self.new_installation("university")

    @cached_property
    def first_import(self) -> Cost:
        return timed(self.empty, "first import", MANAGE, "import_records", self.folder, "-v0")

    @cached_property
    def imported(self) -> Installation:
        _ = self.first_import
        # Published records may name no Moodle users, and without one nobody launches.
        self.empty.sql("UPDATE records_student SET moodle_user_id = 'user-' || student_id WHERE moodle_user_id = ''")
        settle(self.empty)
        return self.empty

    @cached_property
    def first_run(self) -> Cost:
        return recommend(self.imported, "recommend --local", "--local")

    @cached_property
    def published(self) -> Installation:
        _ = self.first_run
        return self.imported

    @cached_property
    def moodle(self) -> StandInMoodle:
        moodle = self.enter_context(StandInMoodle(self.empty.url))
        self.empty.manage(*moodle.platform.registration())
        return moodle


def timed(site: Installation, label: str, *arguments: object) -> Cost:
    """One whole Python process, start-up included. Its CPU time leaves out the database server's and the workers'."""
    with patch.dict(os.environ, site.env, clear=True):
        cost = measure(label, PATIENCE, *arguments)
    if not cost.finished:
        raise RuntimeError(f"{label} did not finish")
    return cost


def settle(site: Installation) -> None:
    """Do now what autovacuum would otherwise do in the middle of a measurement."""
    site.sql("VACUUM ANALYZE")


def recommend(site: Installation, label: str, *options: str) -> Cost:
    """A whole run, stored and published. Prints how long each kind of step took, from its first to its last."""
    cost = timed(site, label, MANAGE, "recommend", *options)
    [(run, state)] = site.sql("SELECT id, state FROM runs_run ORDER BY id DESC LIMIT 1")
    if state != "published":
        raise RuntimeError(f"The run is {state}, not published")
    kinds = site.sql(
        "SELECT kind, count(*), max(finished_at) - min(created_at) FROM runs_step"
        " WHERE run_id = %s GROUP BY kind ORDER BY min(id)",
        run,
    )
    print("    " + ", ".join(f"{kind} × {count}: {took.total_seconds():.1f} s" for kind, count, took in kinds))
    settle(site)
    return cost


def inside(site: Installation, function: str, *arguments: object) -> str:
    """What a function of `benchmarks`, such as "runs.rescore", prints when it is called in the installation."""
    return site.shell(f"import benchmarks.{function.split('.')[0]}; benchmarks.{function}(*{arguments!r})")


@contextmanager
def serving(site: Installation) -> Iterator[Popen]:
    """gunicorn with the project's own settings."""
    process = site.serve(gunicorn.workers)
    try:
        yield process
    finally:
        site.kill(process)
        until(lambda: not listens(site.port))


@contextmanager
def workers(site: Installation, *cores: set[int] | None) -> Iterator[None]:
    """One Celery worker for each set of cores, ready for work. With None it may use any."""
    with ExitStack() as stack:
        broker = stack.enter_context(redis.Redis.from_url(site.env["REDIS_URL"]))
        for own in cores:
            stack.callback(site.kill, process := site.start("worker"))
            if own:
                # It forks only after loading Django, so its child is pinned too.
                os.sched_setaffinity(process.pid, own)
        until(lambda: sum(client["cmd"] == "brpop" for client in broker.client_list()) >= len(cores))
        yield


def usable_cores() -> list[int]:
    """Those that a process can be pinned to."""
    return sorted(os.sched_getaffinity(0)) if sys.platform == "linux" else []
