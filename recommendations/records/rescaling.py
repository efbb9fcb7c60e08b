"""Keeps a change of the grade scale from silently giving stored grades another meaning."""

import math
from collections.abc import Mapping

from recommendations.engine.errors import InputError
from recommendations.engine.scale import GradeScale
from recommendations.records.files.problems import quoted, some


class Unconfirmed(InputError):
    """The change is possible, once someone confirms that the stored grades are meant on the new scale."""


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
