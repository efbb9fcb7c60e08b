"""Keeps a command that lacks its environment from filling a new embedded database, and says which database is in use."""

from pathlib import Path

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.db import connection

from courserec_common.environment import env

# Where the manual has operators keep a server's settings.
SERVER_ENVIRONMENT = Path("/etc/courserec.env")
# A file in COURSEREC_HOME which shows that the home belongs to an installation on a database server.
SERVER_MARK = "uses-database-server"
IS_CHECKOUT = (Path(__file__).resolve().parents[1] / "manage.py").exists()


def refuse_embedded_by_mistake() -> None:
    """The embedded database is the default in a checkout. Anywhere else it must be asked for, with COURSEREC_HOME."""
    mark = settings.HOME / SERVER_MARK
    if env.text("DATABASE_URL"):
        if connection.vendor == "postgresql":
            mark.touch()
        return
    home_is_given = bool(env.text("COURSEREC_HOME"))
    is_new = not Path(connection.settings_dict["NAME"]).stat().st_size
    if SERVER_ENVIRONMENT.exists() and not home_is_given:
        advice = f"Load this server's settings first: set -a; . {SERVER_ENVIRONMENT}"
    elif is_new and mark.exists():
        advice = f"{settings.HOME} belongs to an installation on PostgreSQL, so set DATABASE_URL."
    elif is_new and not home_is_given and not IS_CHECKOUT:
        advice = "Set DATABASE_URL."
    else:
        return
    raise ImproperlyConfigured(
        f"No database is set, so nothing was done. {advice}\n"
        "For an embedded database instead, set COURSEREC_HOME to a folder of its own."
    )


def database_in_words() -> str:
    details = connection.settings_dict
    if connection.vendor == "sqlite":
        return f"the embedded database {details['NAME']}"
    return f"the PostgreSQL database {details['NAME']} on {details['HOST'] or 'this machine'}"
