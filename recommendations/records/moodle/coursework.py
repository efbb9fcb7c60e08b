"""What a course's activities say about their grade items: when they are due, from whom, and who handed them in."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

import orjson

from recommendations.records.moodle.values import listed, moment

Restriction = Mapping[str, Any]
# The names that Moodle's activities give their deadlines.
_DEADLINES = ("duedate", "timeclose", "deadline", "submissionend", "timeavailableto")


class CourseModule(NamedTuple):
    """An activity as the course's page lists it."""

    kind: str
    due_at: datetime | None
    restriction: Restriction | None
    # The rest shows what the token may see.
    hidden: bool
    in_hidden_section: bool
    open_to_token: bool
    shows_restriction: bool


class Assignments(NamedTuple):
    # The instance ids of those that take work online.
    online: set[int]
    # How many the token may not view.
    refused: int


class HandIn(NamedTuple):
    submitted: bool
    extended: bool


@dataclass
class Coursework:
    due_at: datetime | None = None
    # Work is handed in through Moodle, and would show even before it is marked.
    online: bool = False
    restriction: Restriction | None = None
    # For an assignment, everyone whom Moodle expects it from. Empty where that was not asked.
    hand_ins: dict[int, HandIn] = field(default_factory=dict)
    # None for an extension whose date is not known.
    extensions: dict[int, datetime | None] = field(default_factory=dict)


def parse_contents(reply: Any) -> dict[int, CourseModule]:
    return {
        int(module["id"]): CourseModule(
            module["modname"],
            next((moment(d["timestamp"]) for d in module.get("dates", ()) if d.get("dataid") in _DEADLINES), None),
            _restriction(module.get("availability")),
            not module.get("visible", True),
            not section.get("visible", True),
            bool(module.get("uservisible", True)),
            "availability" in module,
        )
        for section in listed(reply)
        for module in section["modules"]
    }


def parse_assignments(reply: Mapping[str, Any]) -> Assignments:
    found = [assignment for course in reply["courses"] for assignment in course["assignments"]]
    refused = sum(warning.get("item") == "module" for warning in reply.get("warnings", ()))
    return Assignments({int(assignment["id"]) for assignment in found if not assignment["nosubmissions"]}, refused)


def parse_hand_ins(reply: Any) -> dict[int, HandIn]:
    return {int(u["id"]): HandIn(bool(u["submitted"]), bool(u.get("grantedextension"))) for u in listed(reply)}


def admits(restriction: Restriction, groups: Collection[int] | None) -> bool | None:
    """Whether someone in these groups may open the activity. None where that depends on more than their groups."""
    if "op" not in restriction:
        if restriction["type"] == "group" and groups is not None:
            return int(restriction["id"]) in groups if restriction.get("id") else bool(groups)
        return True if restriction["type"] == "date" else None
    verdicts = {admits(condition, groups) for condition in restriction["c"]}
    # One false condition decides an "all of", and one true condition an "any of".
    decisive = "|" in restriction["op"]
    verdict = decisive if decisive in verdicts else None if None in verdicts else not decisive
    if "!" not in restriction["op"]:
        return verdict
    # A negated date is a time window like any other, so it must not read as shutting everybody out.
    return None if verdict is None or "date" in conditions_in(restriction) else not verdict


def conditions_in(restriction: Restriction) -> set[str]:
    if "op" not in restriction:
        return {restriction["type"]}
    return {kind for condition in restriction["c"] for kind in conditions_in(condition)}


def _restriction(availability: str | None) -> Restriction | None:
    restriction = orjson.loads(availability) if availability else None
    return restriction if restriction and conditions_in(restriction) else None
