"""The `courserec` command, which is also `manage.py`."""

import gc
import os
import signal
import sys

import django
from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line, load_command_class
from django.db import DatabaseError

from courserec_site import database_choice
from courserec_site.schema import check_database
from recommendations import __version__
from recommendations.engine.errors import InputError

# These work on files or set up an installation of their own: they read no settings and leave no COURSEREC_HOME behind.
STANDALONE = {
    "advise": "recommendations.runs",
    "audit": "recommendations.runs",
    "backtest": "recommendations.runs.backtests",
    "generate_records": "recommendations.demo",
    "demo": "recommendations.demo",
}
WITHOUT_DATABASE = {"help", "check", "makemigrations", "makemessages", "compilemessages", "spectacular"}
# These work on a database whose tables are not yet those of this release.
WITHOUT_SCHEMA = {"migrate", "showmigrations", "sqlmigrate", "dbshell"}
# These say which database they use, so that nobody writes to the wrong one unawares.
NAMING_THE_DATABASE = {"migrate", "createsuperuser", "add_platform", "import_records", "export_records"}
NAMING_THE_DATABASE |= {"sync_moodle", "recommend", "erase_student", "erase_again", "reset_second_factor"}
# Python looks for garbage after every 700 new objects. A run makes millions, and would spend a tenth of its time on that.
OBJECTS_BETWEEN_COLLECTIONS = 100_000


def main() -> None:
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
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
    finally:
        # Otherwise Python would look through every object for garbage once more before it ends.
        gc.freeze()


def run(argv: list[str]) -> None:
    name = argv[1] if len(argv) > 1 else "help"
    if name in ("version", "--version"):
        print(f"Courserec {__version__}")
        return
    if name == "advise":
        # XGBoost imports scikit-learn if it can. That takes as long as all other imports, and only backtests use it.
        sys.modules.setdefault("sklearn", None)  # type: ignore[arg-type]
    if name in STANDALONE:
        os.environ.pop("DJANGO_SETTINGS_MODULE", None)
        load_command_class(STANDALONE[name], name).run_from_argv(argv)
        return
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "courserec_site.settings")
    if name not in WITHOUT_DATABASE and not name.startswith("-") and not {"-h", "--help"} & set(argv):
        django.setup()
        database_choice.refuse_embedded_by_mistake()
        if name not in WITHOUT_SCHEMA:
            check_database()
        if name in NAMING_THE_DATABASE:
            print(f"Using {database_choice.database_in_words()}.", flush=True)
    execute_from_command_line(argv)
