"""What launches and Moodle's grades must agree on about who is who."""

from collections.abc import Callable, Mapping

# Starts the id of a student whom only Moodle knows, so that it can never be a registrar's id for someone else.
PREFIX = "moodle-"
# A layer above adds a function here that gives the links which staff have made: Moodle user id to student id,
# or to a blank where they have ruled out the link that the records would make.
staff_links: list[Callable[[], Mapping[str, str]]] = []


def own_id(user: int | str) -> str:
    return f"{PREFIX}{user}"
