"""Keeps a change of the grade scale from silently giving stored grades another meaning."""

import math
from collections import Counter
from collections.abc import Mapping

from django.db.models import Case, Count, Value, When

from recommendations.engine.errors import InputError
from recommendations.engine.scale import GradeScale
from recommendations.engine.schema import MOODLE, TABLES, Cell
from recommendations.records.files.problems import quoted, some
from recommendations.records.models import MODELS, rows_of
from recommendations.records.moodle.grading import Grading

_PASS_PERCENT = 50
# The tables that hold grades.
GRADED = [name for name in MODELS if TABLES[name].columns_of(Cell.GRADE)]


class Unconfirmed(InputError):
    """The change is possible, once someone confirms that the stored grades are meant on the new scale."""


def has_new_range(old: GradeScale, new: GradeScale) -> bool:
    """If so, grades from Moodle are converted: they never were the institution's own, and no file restates them."""
    return (old.best, old.worst) != (new.best, new.worst)


def check_stored(old: GradeScale, new: GradeScale, confirmed: bool) -> None:
    grades: Counter[str] = Counter()
    for name in GRADED:
        rows = rows_of(name)
        staying = rows.exclude(source=MOODLE) if has_new_range(old, new) else rows
        grades.update(dict(staying.values_list("grade").annotate(Count("pk"))))
    check(old, new, grades, confirmed)


def convert_moodle_grades(old: GradeScale, new: GradeScale) -> None:
    """Each keeps its place between the pass mark and the best or the worst grade."""
    if not has_new_range(old, new):
        return
    grading = Grading(new, _PASS_PERCENT)
    for name in GRADED:
        rows, cases = rows_of(name).filter(source=MOODLE), []
        for grade in rows.values_list("grade", flat=True).distinct():
            if old.holds(points := old.points(grade)):
                end, sign = (old.best, 1) if old.passes(points) else (old.worst, -1)
                share = (points - old.passing) / (end - old.passing) if points != old.passing else 0
                converted = grading.of_percent(_PASS_PERCENT * (1 + sign * share)).grade
                cases.append(When(grade=grade, then=Value(converted)))
        rows.update(grade=Case(*cases, default="grade"))


def check(old: GradeScale, new: GradeScale, grades: Mapping[str, int], confirmed: bool) -> None:
    """`grades` counts the stored grades that would stay as they are."""
    moved = (old.best, old.worst, old.passing) != (new.best, new.worst, new.passing)
    points = {grade: (old.points(grade), new.points(grade)) for grade in grades}
    if lost := sorted(grade for grade, (was, now) in points.items() if not math.isnan(was) and not new.holds(now)):
        raise InputError(
            f"{sum(grades[grade] for grade in lost):,} stored records have grades that are off the new scale: "
            f"{some(list(map(quoted, lost)))}. Import them on the new scale together with it, or remove them."
        )
    changed = sum(
        grades[grade] for grade, (was, now) in points.items() if not math.isnan(now) and (moved or was != now)
    )
    if changed and not confirmed:
        raise Unconfirmed(
            f"The new grade scale would change the meaning of {changed:,} stored grades. Import them again together "
            "with it, or confirm that they are meant on the new scale as they stand, each with the status that it has."
        )
