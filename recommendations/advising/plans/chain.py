"""The drawing of a plan's prerequisite chain: a column for each term, and an arrow from each prerequisite."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise
from statistics import mean
from textwrap import wrap
from typing import NamedTuple

from django.utils.text import Truncator
from django.utils.translation import gettext as _

from recommendations.advising.plans.boards import Board
from recommendations.engine.expressions import named_courses

WIDTH, HEIGHT, LANE = 140, 56, 2
ACROSS, DOWN, TOP = 36, 10, 26
# How many letters fit on a line of a box, in mixed case and in capitals.
LETTERS, CAPITALS = 19, 15
# The column of the courses that are done, in progress or met elsewhere.
BEHIND = -1

# A course in a column: its box, or the lane by which its arrows cross a later column.
Slot = tuple[str, int]


class Box(NamedTuple):
    x: int
    y: int
    course_id: str
    title: str
    lines: list[str]
    kind: str


@dataclass(frozen=True)
class Chain:
    """`arrows` pair an SVG path with whether it runs the wrong way. `links` has the same by title, for those who read."""

    width: int
    height: int
    headings: list[tuple[int, str]]
    boxes: list[Box]
    arrows: list[tuple[str, bool]]
    links: list[tuple[str, str]]
    box_width: int = WIDTH
    box_height: int = HEIGHT


def chain_of(board: Board) -> Chain | None:
    """None where no planned course builds on another."""
    outlook = board.check.context
    title = outlook.catalogue.title
    places = dict.fromkeys(outlook.ids(outlook.done | outlook.taking | outlook.elsewhere), BEHIND) | board.check.places
    flawed = {problem.course_id for problem in board.check.problems if problem.kind == "prerequisites"}
    needs = {}
    for course in sorted(board.check.places, key=places.__getitem__):
        named = [name for name in dict.fromkeys(named_courses(outlook.rules(course)[0])) if name in places]
        # An alternative that comes later is of no concern while another meets the rule.
        if found := [name for name in named if places[name] < places[course] or course in flawed]:
            needs[course] = found
    if not needs:
        return None
    columns = sorted({places[name] for course, found in needs.items() for name in (course, *found)})
    routes = [
        [
            (name, places[name]),
            *((name, c) for c in columns if places[name] < c < places[course]),
            (course, places[course]),
        ]
        for course, found in needs.items()
        for name in found
    ]
    middle = _arranged(routes, columns, places)
    left = {column: ACROSS // 2 + number * (WIDTH + ACROSS) for number, column in enumerate(columns)}
    boxes = [
        Box(
            left[column],
            y - HEIGHT // 2,
            Truncator(name).chars(CAPITALS),
            title(name),
            wrap(title(name), CAPITALS if title(name).isupper() else LETTERS, max_lines=2, placeholder="…"),
            "flawed" if name in flawed else "behind" if column == BEHIND else "",
        )
        for (name, column), y in middle.items()
        if places[name] == column
    ]
    return Chain(
        left[columns[-1]] + WIDTH + 10,
        max(middle.values()) + HEIGHT // 2 + DOWN,
        [(x, _("Before this plan") if column == BEHIND else outlook.terms[column]) for column, x in left.items()],
        boxes,
        [(_path([(left[s[1]], middle[s]) for s in route]), route[0][1] >= route[-1][1]) for route in routes],
        [(title(course), ", ".join(map(title, found))) for course, found in needs.items()],
    )


def _arranged(routes: list[list[Slot]], columns: list[int], places: dict[str, int]) -> dict[Slot, int]:
    """The height of each slot's middle. Slots are ordered by where their neighbours are, which untangles the arrows."""
    neighbours = defaultdict(list)
    for first, second in (pair for route in routes for pair in pairwise(route)):
        neighbours[first].append(second)
        neighbours[second].append(first)
    middle: dict[Slot, int] = {}
    for sweep, side in ((columns, -1), (columns[::-1], 1), (columns, -1)):
        for column in sweep:
            pull = {
                slot: mean(
                    [middle[n] for n in near if (n[1] - column) * side > 0 and n in middle] or [middle.get(slot, 0)]
                )
                for slot, near in neighbours.items()
                if slot[1] == column
            }
            y = TOP
            for slot in sorted(pull, key=lambda slot: (pull[slot], slot)):
                height = HEIGHT if places[slot[0]] == column else LANE
                middle[slot], y = y + height // 2, y + height + DOWN
    return middle


def _path(points: list[tuple[int, int]]) -> str:
    """From the right of the first box, through each lane, to the left of the last."""
    (x, y), (end_x, end_y) = points[0], points[-1]
    if end_x <= x:
        # An arrow that runs backwards goes round below its box.
        return f"M{x + WIDTH} {y}h8v{(HEIGHT + DOWN) // 2}H{end_x - 16}V{end_y}h10"
    steps = [f"M{points[0][0]} {points[0][1]}"]
    for (x, y), (next_x, next_y) in pairwise(points):
        steps.append(
            f"H{x + WIDTH}C{x + WIDTH + ACROSS // 2} {y} {next_x - ACROSS * 3 // 4} {next_y} {next_x - 6} {next_y}"
        )
    return "".join(steps)
