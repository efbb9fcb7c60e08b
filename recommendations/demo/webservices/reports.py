"""Grade reports as Moodle 4.5 writes them, with its default aggregation: a sum that leaves blanks out."""

from html import escape
from typing import Any

from recommendations.demo.webservices.site import Course, Enrolment
from recommendations.records.moodle.grading import default_letter

_ICON = '<i class="icon fa fa-{0} text-{1} fa-fw inline"  title="{2}" role="img" aria-label="{2}"></i>'
_ALWAYS = {"itemmodule": None, "idnumber": None, "outcomeid": None, "scaleid": None, "locked": False, "feedback": ""}


def total_of(course: Course, enrolment: Enrolment) -> tuple[float | None, float]:
    """The points, and the maximum of the items that are graded."""
    graded = [(g, item.maximum) for g, item in zip(enrolment.grades, course.items, strict=False) if g is not None]
    if enrolment.override is not None or not graded:
        return enrolment.override, sum(item.maximum for item in course.items)
    return sum(grade for grade, _ in graded), sum(maximum for _, maximum in graded)


def displayed(course: Course, points: float | None, maximum: float) -> str:
    if points is None:
        return "-"
    if course.scale:
        return escape(course.scale[round(points) - 1])
    return default_letter(100 * points / maximum) if course.letters else f"{points:.2f}"


def user_report(course: Course, enrolment: Enrolment, sees_hidden: bool) -> dict[str, Any]:
    points, maximum = total_of(course, enrolment)
    rows = []
    for place, item in enumerate(course.items):
        if place in enrolment.hidden and not sees_hidden:
            continue
        grade = enrolment.grades[place] if place < len(enrolment.grades) else None
        row = {"id": course.id * 1000 + place + 1, "itemname": escape(item.name), "itemtype": "manual"}
        row |= {"iteminstance": None, "itemnumber": 0, "categoryid": course.id, "feedbackformat": 0, **_ALWAYS}
        if points is not None:
            weight = 0 if grade is None else item.maximum / maximum
            row |= {"weightraw": weight, "weightformatted": f"{100 * weight:.2f} %"}
            row |= {"status": "novalue"} if grade is None else {}
        rows.append(
            row | _columns(course, grade, item.maximum, place in enrolment.hidden, place in enrolment.submitted)
        )

    total: dict[str, Any] = {"id": course.id * 1000, "itemname": None, "itemtype": "course", "iteminstance": course.id}
    total |= {"itemnumber": None, "categoryid": None, "feedbackformat": 2, **_ALWAYS}
    shown = points if sees_hidden or not enrolment.hidden else None
    total |= _columns(course, shown, maximum, course.total_hidden, submitted=False)
    if not course.columns_off:
        total["gradeisoverridden"] = enrolment.override is not None
        total["gradedategraded"] = None if points is None else course.start
        if shown is not None and course.grade_to_pass is not None:
            icon = ("check", "success", "Pass") if shown >= course.grade_to_pass else ("xmark", "danger", "Fail")
            total["gradeformatted"] = _ICON.format(*icon) + total["gradeformatted"]
    return {
        "courseid": course.id,
        "courseidnumber": course.id_number,
        "userid": enrolment.user.id,
        "userfullname": enrolment.user.name,
        "useridnumber": enrolment.user.id_number,
        "maxdepth": 2,
        "gradeitems": [*rows, total] if sees_hidden or not course.total_hidden else rows,
    }


def _columns(course: Course, points: float | None, maximum: float, hidden: bool, submitted: bool) -> dict[str, Any]:
    if course.columns_off:
        return {}
    minimum = 1 if course.scale else 0
    ends = (course.scale[0], course.scale[-1]) if course.scale else (0, f"{maximum:g}")
    return {
        "graderaw": points,
        "gradedatesubmitted": course.start if submitted else None,
        "gradedategraded": None if points is None else course.start,
        "gradehiddenbydate": False,
        "gradeneedsupdate": False,
        "gradeishidden": hidden,
        "gradeislocked": False,
        "gradeisoverridden": False,
        "gradeformatted": displayed(course, points, maximum),
        "grademin": minimum,
        "grademax": maximum,
        "rangeformatted": "{}&ndash;{}".format(*ends),
        "percentageformatted": "-" if points is None else f"{100 * (points - minimum) / (maximum - minimum):.2f} %",
    } | ({"lettergradeformatted": displayed(course, points, maximum)} if course.letters else {})
