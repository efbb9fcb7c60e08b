"""Draws lots for the last risk flags of each programme, where the institution has chosen to.

The margin is the flagged students with the lowest risks, and as many who qualify but lie just beyond the capacity.
Half of them are flagged, by lot. The two halves then differ by chance alone, which no other comparison can say.
"""

from random import Random, SystemRandom

import pandas as pd
from django.db.models.fields.json import KT

from recommendations.advising.casework.flags.from_risk import urgent
from recommendations.advising.casework.flags.reasons import ALL_BUT_GONE
from recommendations.advising.casework.flags.reconciling import departed
from recommendations.advising.casework.models import Flag, Lot
from recommendations.engine.risk.flags import qualifies
from recommendations.records.models import Student
from recommendations.runs.models import Run
from recommendations.runs.published import risks


def draw_lots(run: Run, random: Random | None = None) -> None:
    """Draw for those who have come to the margin with this run. The caller holds the flags' lock."""
    columns = ["student", "programme", "risk", "first_reason", "flagged"]
    rows = risks().filter(~departed()).exclude(urgent()).annotate(first_reason=KT("reasons__0__code"))
    students = pd.DataFrame(rows.order_by("student").values_list(*columns), columns=columns)
    if students.empty:
        return
    # Those who have all but gone have a share of the flags to themselves, which does not go by highest risk.
    students = students[qualifies(run.card["risk"], students) & ~students.first_reason.isin(ALL_BUT_GONE)]
    # No lot takes a flag away from someone who has it, or is drawn for someone whom the report would leave out.
    settled = {
        *Lot.objects.filter(term=run.term).values_list("student", flat=True),
        *Flag.objects.filter(kind=Flag.Kind.RISK, active=True).values_list("student", flat=True),
        *Student.objects.filter(no_training=True).values_list("pk", flat=True),
    }
    lots = [
        Lot(student_id=student_id, term=run.term, flagged=flagged)
        for _programme, members in students.groupby("programme")
        for student_id, flagged in draw(members, settled, random or SystemRandom()).items()
    ]
    Lot.objects.bulk_create(lots, 500)


def draw(students: pd.DataFrame, settled: set[str], random: Random) -> dict[str, bool]:
    """By student at the margin, whether they are flagged. `students` are those of one programme who qualify."""
    by_risk = students.sort_values("risk", kind="stable")
    within, beyond = by_risk.student[by_risk.flagged].tolist(), by_risk.student[~by_risk.flagged].tolist()[::-1]
    # At least half of the flags always go by rank.
    width = min(len(within) // 2, len(beyond))
    sides = ([student for student in side[:width] if student not in settled] for side in (within, beyond))
    # As many enter from each side, so that the number of flags stays the same.
    margin = [student for pair in zip(*sides, strict=False) for student in pair]
    winners = set(random.sample(margin, len(margin) // 2))
    return {student: student in winners for student in margin}
