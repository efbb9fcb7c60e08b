"""How a gradebook nests its items in categories, and how each category adds them up."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import orjson

from recommendations.records.moodle.gradebook import Item, Mark, Report, Total
from recommendations.records.moodle.values import plain

NATURAL, HIGHEST, LOWEST = "Natural", "Highest grade", "Lowest grade"
# These pick one mark and give all others the weight 0, so a weight says nothing about the item.
PICKING_METHODS = (HIGHEST, LOWEST, "Median of grades", "Mode of grades")
_NO_ROW = Mark()


@dataclass(eq=False)
class Category:
    id: int
    # Moodle's English name for the aggregation method. Blank where it is not known.
    method: str = ""
    children: list["Node"] = field(default_factory=list)


Node = Category | Item


class Outline(NamedTuple):
    """The gradebook's setup. Unlike the report, it also lists the items of activities that the token may not view."""

    parents: dict[int, int]
    item_names: dict[int, str]


def parse_outline(reply: str) -> Outline:
    outline, waiting = Outline({}, {}), [orjson.loads(reply)]
    for category in waiting:
        for child in category["children"] or ():
            if child["iscategory"]:
                outline.parents[int(child["id"])] = int(category["id"])
                waiting.append(child)
            else:
                outline.item_names[int(child["id"])] = plain(child["name"])
    return outline


def parse_methods(reply: Mapping[str, Any]) -> dict[int, str]:
    """The first title in each row of a grades table, by row id. For a total, that is its icon's: the method."""
    methods = {}
    for table in reply["tables"]:
        for cell in (row["itemname"] for row in table["tabledata"] if "itemname" in row):
            row_id, title = re.match(r"row_(\d+)_", cell["id"]), re.search(r'title="([^"]*)"', cell["content"])
            if row_id and title:
                methods[int(row_id[1])] = title[1]
    return methods


def build(report: Report, parents: Mapping[int, int], methods: Mapping[int, str]) -> Category:
    """The course's own category. A category whose parent is not known is put straight under it."""
    ids = {report.top_category, *report.categories.values(), *parents, *(i.category for i in report.items.values())}
    categories = {number: Category(number) for number in ids}
    for row, number in report.categories.items():
        categories[number].method = methods.get(row, "")
    for item in report.items.values():
        categories[item.category].children.append(item)
    top = categories[report.top_category]
    for number in sorted(ids - {top.id}):
        categories.get(parents.get(number, top.id), top).children.append(categories[number])
    return top


def mark_of(node: Node, total: Total) -> Mark:
    return (total.subtotals if isinstance(node, Category) else total.marks).get(node.id, _NO_ROW)


def items_in(node: Node) -> Iterator[Item]:
    if isinstance(node, Category):
        for child in node.children:
            yield from items_in(child)
    else:
        yield node


def categories_in(category: Category) -> Iterator[Category]:
    yield category
    for child in category.children:
        if isinstance(child, Category):
            yield from categories_in(child)
