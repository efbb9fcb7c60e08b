"""A whole Courserec in processes of its own, under the production settings."""

import os
import signal
import subprocess
import sys
import uuid
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import psycopg

from tests.support.services import free_port, listens, until

ROOT = Path(__file__).resolve().parents[2]


@contextmanager
def scratch_database(server_url, template_url=None):
    name = f"scratch_{uuid.uuid4().hex}"
    template = f" TEMPLATE {template_url.rsplit('/', 1)[1]}" if template_url else ""
    with psycopg.connect(server_url, autocommit=True) as server:
        server.execute(f"CREATE DATABASE {name}{template}")
    try:
        yield f"{server_url.rsplit('/', 1)[0]}/{name}"
    finally:
        with psycopg.connect(server_url, autocommit=True) as server:
            server.execute(f"DROP DATABASE {name} WITH (FORCE)")


class Installation:
    """Without `DATABASE_URL` and `REDIS_URL` it uses the embedded ones. `source` is the checkout that it runs."""

    def __init__(self, folder, source=ROOT, **variables):
        self.source = source
        self.folder, self.port, self.processes = Path(folder), free_port(), []
        self.folder.mkdir(parents=True, exist_ok=True)
        self.url = f"http://localhost:{self.port}"
        inherited = {
            k: v
            for k, v in os.environ.items()
            if k not in ("DJANGO_SETTINGS_MODULE", "DJANGO_ALLOW_ASYNC_UNSAFE", "DATABASE_URL", "REDIS_URL")
        }
        own = {"COURSEREC_HOME": str(self.folder / "home"), "PUBLIC_URL": self.url, "PYTHONPATH": str(source)}
        self.env = inherited | own | variables

    def __enter__(self):
        return self

    def __exit__(self, *error):
        for process in self.processes:
            self.kill(process)

    def manage(self, *arguments, check=True):
        command = [sys.executable, self.source / "manage.py", *map(str, arguments)]
        done = subprocess.run(command, env=self.env, cwd=self.folder, capture_output=True, text=True, timeout=900)
        assert not (check and done.returncode), done.stdout + done.stderr
        return done

    def shell(self, code):
        """What the code prints, run in the installation with all models imported."""
        return self.manage("shell", "--verbosity=0", "--command", code).stdout.strip()

    def sql(self, query, *parameters):
        with psycopg.connect(self.env["DATABASE_URL"], autocommit=True) as database:
            rows = database.execute(query, parameters or None)
            return rows.fetchall() if rows.description else []

    def start(self, *arguments):
        """A command in the background, such as `worker` or `beat`. Its output goes to `log`."""
        return self._spawn(self.source / "manage.py", *arguments)

    def serve(self, workers=1):
        bind = f"--bind=127.0.0.1:{self.port}"
        options = [bind, f"--workers={workers}", "--threads=4", "--no-control-socket"]
        process = self._spawn("-m", "gunicorn", *options, "courserec_site.wsgi")
        until(lambda: listens(self.port))
        httpx.get(f"http://127.0.0.1:{self.port}/healthz", timeout=120).raise_for_status()
        return process

    def kill(self, process):
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()

    @property
    def log(self):
        return (self.folder / "log").read_text()

    def _spawn(self, *arguments):
        with (self.folder / "log").open("a") as log:
            command = [sys.executable, *map(str, arguments)]
            process = subprocess.Popen(command, env=self.env, cwd=self.folder, stdout=log, stderr=log, process_group=0)
        self.processes.append(process)
        return process
