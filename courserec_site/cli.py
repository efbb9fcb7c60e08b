"""The `courserec` command, which is also `manage.py`."""

import atexit
import gc
import os
import signal
import sys

from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line, load_command_class
from django.db import DatabaseError

from recommendations import __version__
from recommendations.engine.errors import InputError

# These work on files or set up an installation of their own: they read no settings and leave no COURSEREC_HOME behind.
STANDALONE = {
    "advise": "recommendations.runs",
    "backtest": "recommendations.runs.backtests",
    "generate_records": "recommendations.demo",
    "demo": "recommendations.demo",
}
WITHOUT_SCHEMA = {"help", "check", "migrate", "makemigrations", "showmigrations", "sqlmigrate", "dbshell"}
WITHOUT_SCHEMA |= {"makemessages", "compilemessages", "spectacular"}


def main() -> None:
    try:
        run(sys.argv)
    except (InputError, ImproperlyConfigured) as error:
        sys.exit(f"Error: {error}")
    except DatabaseError as error:
        sys.exit(f"Error: the database cannot be used: {error}")
    except OSError as error:
        sys.exit(f"Error: {error.filename}: {error.strerror}" if error.filename else f"Error: {error}")
    except KeyboardInterrupt:
        # Threads may still be finishing a step. A second Ctrl-C ends that at once, with no traceback.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        sys.exit(130)


def run(argv: list[str]) -> None:
    name = argv[1] if len(argv) > 1 else "help"
    if name in ("version", "--version"):
        print(f"Courserec {__version__}")
        return
    if name in STANDALONE:
        os.environ.pop("DJANGO_SETTINGS_MODULE", None)
        if name == "advise":
            # Collecting what the process is about to give back anyway costs a tenth of a small run.
            atexit.register(gc.freeze)
        load_command_class(STANDALONE[name], name).run_from_argv(argv)
        return
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "courserec_site.settings")
    if name not in WITHOUT_SCHEMA and not name.startswith("-") and not {"-h", "--help"} & set(argv):
        import django

        from courserec_site.schema import check_database

        django.setup()
        check_database()
    execute_from_command_line(argv)
