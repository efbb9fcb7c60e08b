"""Each programme's figures. Students who opted out of aggregates are left out."""

from collections import Counter, defaultdict
from collections.abc import Collection

import numpy as np

from recommendations.advising.casework.models import ProgrammeFigures, Summary
from recommendations.advising.casework.screening.cohorts import Cohort
from recommendations.engine.expressions import named_courses
from recommendations.engine.history import History
from recommendations.engine.rows import GRADUATED
from recommendations.engine.vocabulary import MIN_GROUP

# Later than this, someone who is no longer on record may have finished without the records saying so.
SEMESTERS_FOLLOWED = 4


def programme_figures(history: History, credits: np.ndarray) -> list[ProgrammeFigures]:
    """`credits` has each student's earned credits. `count_blocking` fills in the rest once the summaries are stored."""
    names, terms = history.catalogue.programmes, history.calendar.names
    figures = [ProgrammeFigures(programme=name, unlocks=_unlocks(history, name)) for name in names]
    cohorts = defaultdict(list)
    for student in np.flatnonzero(~history.students.no_training & (history.entered < history.now)).tolist():
        cohorts[history.programme[student], history.entered[student]].append(student)
    not_left = history.current | (history.outcome == GRADUATED)
    for (programme, entered), members in sorted(cohorts.items()):
        own, students = figures[programme], np.array(members)
        if len(peers := students[not_left[students]]) >= MIN_GROUP:
            quartiles = np.percentile(credits[peers], [25, 50, 75]).round(1).tolist()
            own.credits[terms[entered]] = {"students": len(peers), "quartiles": quartiles}
        # Of a cohort that began before the records, only those who stayed are known.
        if entered in history.begun:
            own.cohorts.append(_cohort(history, names[programme], int(entered), students))
    return figures


def count_blocking(programmes: Collection[str] | None = None) -> None:
    """Count the stored summaries' blocking courses for these programmes, or for all."""
    figures = (
        ProgrammeFigures.objects.all() if programmes is None else ProgrammeFigures.objects.filter(pk__in=programmes)
    )
    counts: dict[str, Counter[str]] = {name: Counter() for name in figures.values_list("pk", flat=True)}
    summaries = Summary.objects.filter(programme__in=list(counts), current=True, student__no_training=False)
    for programme, course_ids in summaries.exclude(blocking_courses=[]).values_list("programme", "blocking_courses"):
        counts[programme].update(course_ids)
    for programme, blocking in counts.items():
        figures.filter(pk=programme).update(blocking=dict(blocking))


def _cohort(history: History, programme: str, entered: int, students: np.ndarray) -> Cohort:
    curricula, term = history.catalogue.curricula, history.calendar.names[entered]
    graduated = history.outcome[students] == GRADUATED
    later = history.past_terms[history.past_terms > entered][:SEMESTERS_FOLLOWED]
    regular_so_far = np.cumsum(history.regular & (np.arange(len(history.regular)) >= entered))
    return Cohort(
        cohort=term,
        order=entered,
        students=len(students),
        stayed=[int(((history.last_term[students] >= one) | graduated).sum()) for one in later],
        semesters_over=int((history.finished_terms >= entered).sum()),
        plan_semesters=int(curricula.semester[curricula.number(programme, term)].max(initial=0)),
        graduates=np.bincount(regular_so_far[history.students.outcome_term[students[graduated]]]).tolist(),
    )


def _unlocks(history: History, programme: str) -> dict[str, int]:
    catalogue = history.catalogue
    rules = [catalogue.prerequisites[listed] for listed in catalogue.curricula.of(programme, history.term).semesters]
    return dict(Counter(course_id for rule in rules for course_id in set(named_courses(rule))))
