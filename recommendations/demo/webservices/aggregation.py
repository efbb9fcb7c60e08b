"""Adds up one student's marks as Moodle 4.5 does, for the methods Natural, mean, weighted mean and highest grade."""

from dataclasses import dataclass

from recommendations.demo.webservices.site import MEAN, WEIGHTED_MEAN, Category, Course, Enrolment, Item
from recommendations.records.moodle.grade_tree import HIGHEST, NATURAL

Node = Category | Item


@dataclass
class Grade:
    points: float | None
    maximum: float
    weight: float | None = None
    status: str = ""

    @property
    def share(self) -> float:
        return (self.points or 0) / self.maximum if self.maximum else 0


def grades_of(course: Course, enrolment: Enrolment) -> dict[Node, Grade]:
    """A grade for each item and category, with the weight and the status that it got in its parent."""
    grades: dict[Node, Grade] = {
        item: Grade(enrolment.grade(place), item.maximum) for place, item in enumerate(course.items) if item.graded
    }
    excluded: set[Node] = {course.items[place] for place in enrolment.excluded}
    _add_up(course, course.gradebook, grades, excluded)
    if enrolment.override is not None:
        grades[course.gradebook] = Grade(enrolment.override, _full_maximum(course, course.gradebook))
    return grades


def _add_up(course: Course, category: Category, grades: dict[Node, Grade], excluded: set[Node]) -> None:
    children = _graded_children(course, category)
    for child in children:
        if isinstance(child, Category):
            _add_up(course, child, grades, excluded)
    grades[category] = total = Grade(None, _full_maximum(course, category))
    if all(grades[child].points is None for child in children):
        return
    counted = []
    for child in children:
        grade = grades[child]
        grade.weight = 0
        if grade.points is None and category.exclude_empty:
            grade.status = "novalue"
        elif child in excluded:
            grade.status = "dropped"
        else:
            counted.append(child)
    counted = _without_dropped(category, counted, grades)
    sizes = {child: _size(category, child, grades[child], counted, grades) for child in counted}
    if whole := sum(size for child, size in sizes.items() if not _is_extra(child)):
        for child, size in sizes.items():
            grades[child].weight, grades[child].status = size / whole, "extra" if _is_extra(child) else ""
        total.maximum = whole if category.method == NATURAL else 100
        total.points = round(
            min(sum(size * grades[child].share for child, size in sizes.items()) / whole, 1) * total.maximum, 5
        )


def _without_dropped(category: Category, counted: list[Node], grades: dict[Node, Grade]) -> list[Node]:
    ranked = sorted((child for child in counted if not _is_extra(child)), key=lambda child: grades[child].share)
    dropped = ranked[: -category.keep_highest] if category.keep_highest else ranked[: category.drop_lowest]
    kept = [child for child in counted if child not in dropped]
    for child in dropped:
        # Moodle finds the dropped marks by their values, and so overlooks one that equals a kept mark.
        if all(grades[other].share != grades[child].share for other in kept):
            grades[child].status = "dropped"
    return kept


def _size(category: Category, child: Node, grade: Grade, counted: list[Node], grades: dict[Node, Grade]) -> float:
    if category.method == HIGHEST:
        return child is max(reversed(counted), key=lambda other: grades[other].share)
    return {MEAN: 1, WEIGHTED_MEAN: child.weight}.get(category.method, grade.maximum if child.weight else 0)


def _full_maximum(course: Course, node: Node) -> float:
    if isinstance(node, Item):
        return node.maximum
    if node.method != NATURAL:
        return 100
    counted = (child for child in _graded_children(course, node) if child.weight and not _is_extra(child))
    return sum(_full_maximum(course, child) for child in counted)


def _graded_children(course: Course, category: Category) -> list[Node]:
    return [child for child in course.children(category) if isinstance(child, Category) or child.graded]


def _is_extra(node: Node) -> bool:
    return isinstance(node, Item) and node.extra_credit
