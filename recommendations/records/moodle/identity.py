"""What launches and Moodle's grades must agree on about who is who."""

from django.conf import settings
from django.utils.module_loading import import_string

# Starts the id of a student whom only Moodle knows, so that it can never be a registrar's id for someone else.
PREFIX = "moodle-"


def staff_links() -> dict[str, str]:
    """Moodle user id to student id as staff have linked them, or to a blank where they have ruled a link out."""
    return import_string(settings.MOODLE_STAFF_LINKS)()


def other_sites() -> list[str]:
    """The addresses of sites that launch Courserec, but whose user ids and usernames are not those in the records."""
    return import_string(settings.MOODLE_OTHER_SITES)()


def own_id(user: int | str) -> str:
    return f"{PREFIX}{user}"
