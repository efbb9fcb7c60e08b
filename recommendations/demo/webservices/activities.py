"""The replies about a course's activities, as Moodle 4.5 writes them."""

import json
from html import escape

from recommendations.demo.webservices.reports import Reply
from recommendations.demo.webservices.site import Course, Enrolment, Item, Site

_DEADLINES = {"assign": ("Due:", "duedate"), "quiz": ("Closes:", "timeclose")}


def contents(site: Site, course: Course) -> list[Reply]:
    sections = []
    for number, hidden in enumerate((False, True)):
        items = [item for item in course.items if item.module and item.in_hidden_section == hidden]
        if hidden and not (items and "moodle/course:viewhiddensections" in site.capabilities):
            continue
        modules = [_module(site, course, item) for item in items if site.shows(item)]
        sections.append(
            {"id": 2 * course.id + number, "section": number, "visible": int(not hidden), "modules": modules}
        )
    return sections


def assignments(site: Site, course: Course) -> tuple[Reply, list[Reply]]:
    """The course's entry, and a warning for each assignment that the token may not view."""
    found, warnings = [], []
    for item in (item for item in course.items if item.module == "assign"):
        number = course.id_of(item)
        if site.shows(item):
            entry = {"id": number, "cmid": number, "course": course.id, "name": escape(item.name)}
            found.append(entry | {"nosubmissions": int(item.offline), "duedate": item.due})
        else:
            message = "No access rights in module context"
            warnings.append({"item": "module", "itemid": number, "warningcode": "1", "message": message})
    return {"id": course.id, "shortname": escape(course.short_name), "assignments": found}, warnings


def participants(course: Course, item: Item) -> list[Reply]:
    expected = (e for e in course.enrolments if e.role == "student" and not e.suspended and item.group in (0, e.group))
    return [_participant(course.items.index(item), item, enrolment) for enrolment in expected]


def _participant(place: int, item: Item, enrolment: Enrolment) -> Reply:
    marked, extended = enrolment.grade(place) is not None, place in enrolment.extensions
    submitted = not item.offline and (marked or place in enrolment.submitted)
    status = "submitted" if submitted else "draft" if place in enrolment.drafts else "new" if extended else ""
    return {
        "id": enrolment.user.id,
        "fullname": enrolment.user.name,
        "submitted": submitted,
        "requiregrading": submitted and not marked,
        "grantedextension": extended,
        "submissionstatus": status,
    }


def _module(site: Site, course: Course, item: Item) -> Reply:
    number = course.id_of(item)
    module: Reply = {"id": number, "instance": number, "name": escape(item.name), "modname": item.module, "dates": []}
    module |= {"visible": int(not (item.hidden or item.in_hidden_section)), "uservisible": True}
    if item.due and item.module in _DEADLINES:
        label, name = _DEADLINES[item.module]
        module["dates"] = [{"label": label, "timestamp": item.due, "dataid": name}]
    if "moodle/course:viewhiddenactivities" in site.capabilities:
        conditions = [{"type": "group", "id": item.group}] if item.group else []
        conditions += [{"type": "grade", "id": course.id_of(course.items[0])}] if item.needs_grade else []
        restriction = {"op": "&", "c": conditions, "showc": [False] * len(conditions)}
        module["availability"] = json.dumps(restriction, separators=(",", ":")) if conditions else None
    return module
