"""An installation set up as docs/deploy.md says, with the commands taken from that page and from the systemd units."""

import re
import shlex
from contextlib import contextmanager

import httpx
import psycopg
import pytest

from recommendations.demo.moodle.platform import User
from recommendations.demo.moodle.server import StandInMoodle
from tests.conftest import need_redis
from tests.support.installation import ROOT, Installation, scratch_database
from tests.support.services import listens, until

GUIDE = (ROOT / "docs/deploy.md").read_text()


class Stack(Installation):
    def start_unit(self, name):
        unit, _, instance = name.partition("@")
        text = (ROOT / f"deploy/systemd/{unit}{'@' if instance else ''}.service").read_text()
        program, *arguments = shlex.split(re.search(r"ExecStart=\S*/(.*)", text)[1].replace("%i", instance))
        if program == "courserec":
            return self.start(*arguments)
        return self._spawn("-m", program, *arguments, f"--bind=127.0.0.1:{self.port}")

    def restart_long_worker(self):
        self.kill(self.units["courserec-worker@long"])
        self.units["courserec-worker@long"] = self.start_unit("courserec-worker@long")

    def one(self, query, *parameters):
        return self.sql(query, *parameters)[0][0]

    def launch(self, moodle_user_id):
        client = httpx.Client(base_url=self.url, timeout=60)
        self.moodle.platform.launch(client, self.moodle.platform.claims(User(moodle_user_id)))
        return client

    def a_student(self):
        """The Moodle id of a student with advice."""
        return self.one(
            "SELECT moodle_user_id FROM records_student JOIN runs_studentadvice USING (student_id)"
            " WHERE semester > 2 AND jsonb_array_length(course_set) > 2 ORDER BY student_id LIMIT 1"
        )

    @contextmanager
    def stalled_at(self, table):
        """Stops whatever writes to the table, halfway through its work. Yields a function that waits for that."""
        with psycopg.connect(self.env["DATABASE_URL"]) as holder:
            holder.execute(f"LOCK TABLE {table} IN SHARE MODE")
            waiting = "SELECT pid FROM pg_locks WHERE NOT granted AND relation = %s::regclass"
            yield lambda: until(lambda: self.sql(waiting, table))[0][0]


@pytest.fixture(scope="module")
def stack(postgresql_url, tmp_path_factory):
    variables = {"SECRET_KEY": "0123456789abcdef" * 4, "JOB_STALE_SECONDS": "6", "METRICS_TOKEN": "m" * 20}
    variables |= {
        f"DJANGO_SUPERUSER_{k}": v
        for k, v in {"USERNAME": "root", "EMAIL": "root@example.edu", "PASSWORD": "x" * 20}.items()
    }
    with (
        need_redis() as redis,
        scratch_database(postgresql_url) as url,
        Stack(tmp_path_factory.mktemp("stack"), DATABASE_URL=url, REDIS_URL=redis.url, **variables) as stack,
        StandInMoodle(stack.url) as stack.moodle,
    ):
        stack.redis = redis
        commands = re.findall(r"^   courserec (.*)", GUIDE, re.MULTILINE)
        assert commands == ["check --deploy", "migrate", "createsuperuser"]
        for command in commands:
            stack.manage(*command.split(), *["--no-input"] * (command == "createsuperuser"))
        units = re.search(r"systemctl enable --now (.*)", GUIDE)[1].split()
        stack.units = {name: stack.start_unit(name) for name in units}
        stack.manage("generate_records", "records", "--students=200", "--seed=5")
        stack.manage("import_records", "records")
        stack.manage(*stack.moodle.platform.registration())
        stack.shell("Settings.objects.create(method='popular', run_after_changes=False)")
        stack.manage("recommend")
        until(lambda: listens(stack.port))
        yield stack
