"""What launches and Moodle's grades must agree on about who is who."""

from collections.abc import Callable, Collection, Mapping

# Starts the id of a student whom only Moodle knows, so that it can never be a registrar's id for someone else.
PREFIX = "moodle-"
# A layer above adds a function here that gives the links which staff have made: Moodle user id to student id,
# or to a blank where they have ruled out the link that the records would make.
staff_links: list[Callable[[], Mapping[str, str]]] = []
# Likewise the addresses of sites that launch Courserec, but whose user ids and usernames are not those in the records.
other_sites: list[Callable[[], Collection[str]]] = []


def own_id(user: int | str) -> str:
    return f"{PREFIX}{user}"
