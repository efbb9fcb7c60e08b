"""A gradebook's replies, as Moodle 4.5 writes them."""

from collections.abc import Iterator
from html import escape
from typing import Any

from recommendations.demo.webservices.aggregation import Grade, Node, grades_of
from recommendations.demo.webservices.site import Category, Course, Enrolment, Item, Site
from recommendations.records.moodle.grading import default_letter

Reply = dict[str, Any]
_ICON = '<i class="icon fa fa-{0} text-{1} fa-fw inline"  title="{2}" role="img" aria-label="{2}"></i>'
_ALWAYS = {"idnumber": None, "outcomeid": None, "scaleid": None, "locked": False, "feedback": "", "feedbackformat": 0}


def displayed(course: Course, grade: Grade) -> str:
    if grade.points is None:
        return "-"
    if course.scale:
        return escape(course.scale[round(grade.points) - 1])
    return default_letter(100 * grade.share) if course.letters else f"{grade.points:.2f}"


def user_report(site: Site, course: Course, enrolment: Enrolment) -> Reply:
    grades, sees_hidden = grades_of(course, enrolment), "moodle/grade:viewhidden" in site.capabilities
    hidden: set[Node] = {i for place, i in enumerate(course.items) if place in enrolment.hidden or i.hidden}
    marked = [i.marked_at or course.start for place, i in enumerate(course.items) if enrolment.grade(place) is not None]
    rows = []
    for node in _in_order(site, course, course.gradebook):
        is_hidden = node in hidden or (node is course.gradebook and course.total_hidden)
        if is_hidden and not sees_hidden:
            continue
        grade = grades[node]
        row = _identity(course, node) | _weight(grade)
        if isinstance(node, Item):
            row |= _item_columns(course, enrolment, node, grade, is_hidden)
        else:
            shown = Grade(None, grade.maximum) if hidden and not sees_hidden else grade
            row |= _columns(
                course, shown, is_hidden, None if grade.points is None else max(marked, default=course.start)
            )
            if node is course.gradebook and not course.columns_off:
                row |= _verdict(course, enrolment, shown)
        rows.append(row)
    user = enrolment.user
    about = {"courseid": course.id, "courseidnumber": course.id_number, "userid": user.id, "userfullname": user.name}
    return about | {"useridnumber": user.id_number, "maxdepth": 2, "gradeitems": rows}


def grades_table(course: Course, user: int) -> Reply:
    """The rows of the totals alone, whose icons name the aggregation methods."""
    icon = '<div class="me-1"><img class="icon icon itemicon" alt="{0}" title="{0}" /></div>'
    cells = [{"content": icon.format(c.method), "id": f"row_{course.id_of(c)}_{user}"} for c in course.grade_categories]
    return {"courseid": course.id, "userid": user, "tabledata": [{"itemname": cell} for cell in cells]}


def grade_tree(course: Course, node: Node) -> Reply:
    """It lists every item, whatever the token may view."""
    entry = {"id": str(course.id_of(node)), "name": escape(node.name or course.short_name)}
    if isinstance(node, Item):
        return entry | {"iscategory": False, "children": None}
    children = [grade_tree(course, child) for child in course.children(node)]
    nested = any(child["iscategory"] for child in children)
    return entry | {"iscategory": True, "haschildcategories": nested, "children": children or None}


def _in_order(site: Site, course: Course, category: Category) -> Iterator[Node]:
    for child in course.children(category):
        if isinstance(child, Category):
            yield from _in_order(site, course, child)
        elif child.graded and (site.shows(child) or child.module == "lesson"):
            yield child
    yield category


def _identity(course: Course, node: Node) -> Reply:
    number = course.id_of(node)
    if isinstance(node, Category):
        kind = "course" if node is course.gradebook else "category"
        nothing = dict.fromkeys(("itemname", "itemmodule", "itemnumber", "categoryid"))
        return {"id": number, "itemtype": kind, "iteminstance": number, **nothing, **_ALWAYS}
    row = {"id": number, "itemname": escape(node.name), "itemnumber": 0, **_ALWAYS}
    row["categoryid"] = course.id_of(node.category or course.gradebook)
    if not node.module:
        return row | {"itemtype": "manual", "itemmodule": None, "iteminstance": None}
    return row | {"itemtype": "mod", "itemmodule": node.module, "iteminstance": number, "cmid": number}


def _weight(grade: Grade) -> Reply:
    if grade.weight is None:
        return {}
    weight = {"weightraw": round(grade.weight, 5), "weightformatted": f"{100 * grade.weight:.2f} %"}
    return weight | {"status": grade.status} if grade.status else weight


def _item_columns(course: Course, enrolment: Enrolment, item: Item, grade: Grade, hidden: bool) -> Reply:
    place, marked_at = course.items.index(item), item.marked_at or course.start
    columns = _columns(course, grade, hidden, None if grade.points is None else marked_at)
    # A quiz has the date of its marked attempt. An assignment has one, even for a draft, only until it is marked.
    waiting = place in enrolment.submitted | enrolment.drafts
    if columns and (grade.points is not None if item.module == "quiz" else grade.points is None and waiting):
        columns["gradedatesubmitted"] = marked_at
    return columns


def _verdict(course: Course, enrolment: Enrolment, total: Grade) -> Reply:
    verdict: Reply = {"gradeisoverridden": enrolment.override is not None}
    if total.points is not None and course.grade_to_pass is not None:
        icon = ("check", "success", "Pass") if total.points >= course.grade_to_pass else ("xmark", "danger", "Fail")
        verdict["gradeformatted"] = _ICON.format(*icon) + displayed(course, total)
    return verdict


def _columns(course: Course, grade: Grade, hidden: bool, marked_at: int | None) -> Reply:
    if course.columns_off:
        return {}
    points, minimum, maximum = grade.points, 1 if course.scale else 0, grade.maximum
    ends = (course.scale[0], course.scale[-1]) if course.scale else (0, f"{maximum:g}")
    return {
        "graderaw": points,
        "gradedatesubmitted": None,
        "gradedategraded": marked_at,
        "gradehiddenbydate": False,
        "gradeneedsupdate": False,
        "gradeishidden": hidden,
        "gradeislocked": False,
        "gradeisoverridden": False,
        "gradeformatted": displayed(course, grade),
        "grademin": minimum,
        "grademax": maximum,
        "rangeformatted": "{}&ndash;{}".format(*ends),
        "percentageformatted": "-" if points is None else f"{100 * (points - minimum) / (maximum - minimum):.2f} %",
    } | ({"lettergradeformatted": displayed(course, grade)} if course.letters else {})
