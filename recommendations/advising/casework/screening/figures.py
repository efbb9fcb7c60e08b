"""Each programme's figures. Students who opted out of aggregates are left out, and so is every small group."""

from collections import Counter, defaultdict

import numpy as np

from recommendations.advising.casework.models import ProgrammeFigures
from recommendations.engine.expressions import named_courses
from recommendations.engine.history import History
from recommendations.engine.rows import GRADUATED
from recommendations.engine.vocabulary import MIN_GROUP

# Later than this, someone who is no longer on record may have finished without the records saying so.
SEMESTERS_FOLLOWED = 4
COHORTS_SHOWN = 12


def programme_figures(history: History, credits: np.ndarray) -> list[ProgrammeFigures]:
    """`credits` has each student's earned credits.

    `retention` lists cohorts: `cohort`, `students`, and in `stayed` how many were still on record, or had graduated,
    one, two and more semesters on. `credits` has each cohort's `students` and `quartiles`, without those who left.
    `unlocks` counts, by course id, the programme's courses that have it as a prerequisite.
    """
    names, terms = history.catalogue.programmes, history.calendar.names
    figures = [ProgrammeFigures(programme=name, unlocks=_unlocks(history, name)) for name in names]
    cohorts = defaultdict(list)
    for student in np.flatnonzero(~history.students.no_training & (history.entered < history.now)).tolist():
        cohorts[history.programme[student], history.entered[student]].append(student)
    graduated = history.outcome == GRADUATED
    for (programme, entered), members in sorted(cohorts.items()):
        own, students = figures[programme], np.array(members)
        if len(peers := students[(history.current | graduated)[students]]) >= MIN_GROUP:
            quartiles = np.percentile(credits[peers], [25, 50, 75]).round(1).tolist()
            own.credits[terms[entered]] = {"students": len(peers), "quartiles": quartiles}
        later = history.past_terms[history.past_terms > entered][:SEMESTERS_FOLLOWED]
        # Of a cohort that began before the records, only those who stayed are known.
        if len(students) >= MIN_GROUP and len(later) and entered in history.begun:
            stayed = [int(((history.last_term[students] >= term) | graduated[students]).sum()) for term in later]
            cohort = {"cohort": terms[entered], "students": len(students), "stayed": stayed}
            own.retention = [*own.retention, cohort][-COHORTS_SHOWN:]
    return figures


def _unlocks(history: History, programme: str) -> dict[str, int]:
    catalogue = history.catalogue
    rules = [catalogue.prerequisites[listed] for listed in catalogue.curricula.of(programme, history.term).semesters]
    return dict(Counter(course_id for rule in rules for course_id in set(named_courses(rule))))
