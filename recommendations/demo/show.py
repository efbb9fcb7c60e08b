"""Sets the demo up with the real commands, and serves it until it is stopped."""

import os
import socket
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

import django

from recommendations.demo import isolation
from recommendations.demo.processes import COURSEREC, Processes
from recommendations.engine.errors import InputError

TOOL_PORT, MOODLE_PORT = 8000, 8001
Say = Callable[[str], None]


def run(data: Path | None, port: int | None, say: Say) -> None:
    with ExitStack() as stack:
        home = stack.enter_context(isolation.own_home(data))
        course_socket = stack.enter_context(isolation.listen(MOODLE_PORT) if port is None else _listen_on(port))
        tool_socket = stack.enter_context(isolation.listen(TOOL_PORT))
        tool_url = f"http://localhost:{tool_socket.getsockname()[1]}"
        isolation.replace_environment(home, tool_url)
        processes = stack.enter_context(Processes(home))
        folder = data or home / "records"
        _prepare(processes, folder, generate=not folder.exists(), say=say)

        # These need the settings, which could not be read before.
        from recommendations.demo import cast
        from recommendations.demo.moodle.server import StandInMoodle
        from recommendations.records.models import Institution

        if data is None:
            _serve_web_services(stack, folder)
        if not (ready := cast.has_advice()):
            _load(processes, folder, sync=data is None, say=say)
            cast.give_accounts()
        processes.serve("worker", *COURSEREC, "worker", "--beat")
        gunicorn = ["-m", "gunicorn", "-c", "python:courserec_site.gunicorn", "--workers=2"]
        processes.serve("web server", *gunicorn, f"--bind=fd://{tool_socket.fileno()}", pass_fds=[tool_socket.fileno()])
        if not ready:
            say("A Celery worker is computing the advice…")
            processes.finish(processes.begin("recommend"), "No advice could be computed.")

        name = Institution.objects.get().name
        synthetic = data is None or "synthetic" in name.lower()
        page = {"institution": name, "synthetic": synthetic, "admin_url": f"{tool_url}/admin/"}
        moodle = stack.enter_context(StandInMoodle(tool_url, cast.users(), course_socket, **page))
        cast.register(moodle.platform)
        say(
            f"\nThe demo is ready{', with synthetic data' * synthetic}. Open {moodle.url}/\n"
            f"  Admin: {tool_url}/admin/ (username {cast.ADMIN}, password {cast.new_admin_password()})\n"
            f"  Its database and log are in {home}\n"
            "  Ctrl-C stops it."
        )
        while True:
            processes.watch(0.5)


def _listen_on(port: int) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", port))
    except (OSError, OverflowError):
        raise InputError(f"Port {port} is busy or not allowed. Choose another, or leave --port out.") from None


def _prepare(processes: Processes, folder: Path, generate: bool, say: Say) -> None:
    """Make the database and the queue, and meanwhile the synthetic records."""
    from courserec_site.celery import app
    from courserec_site.schema import ensure_schema

    draft = folder.with_name("draft")
    say(f"Preparing the demo's own database{' and a synthetic university' if generate else ''}…")
    generating = processes.begin("generate_records", str(draft), quiet=True) if generate else None
    django.setup()
    ensure_schema()
    # The worker and its first caller start together, and would race to create the embedded queue's tables.
    with app.connection() as broker:
        broker.default_channel.queue_declare(app.conf.task_default_queue)
    if generating:
        processes.finish(generating, "The synthetic university could not be made.")
        draft.rename(folder)


def _serve_web_services(stack: ExitStack, folder: Path) -> None:
    from recommendations.demo.webservices.app import serve
    from recommendations.demo.webservices.synthetic import synthetic_site

    services = stack.enter_context(serve(synthetic_site(folder)))
    os.environ.update(MOODLE_URL=services.url, MOODLE_TOKEN=services.site.token)


def _load(processes: Processes, folder: Path, sync: bool, say: Say) -> None:
    say("Importing the records…")
    importing = processes.begin("import_records", str(folder), quiet=True)
    processes.finish(importing, "The demo cannot start without its records.")
    if sync:
        say("Syncing this term's activity from the stand-in Moodle…")
        processes.finish(processes.begin("sync_moodle", quiet=True), "The demo's sync failed.")
