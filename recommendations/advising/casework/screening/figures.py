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
COHORTS_SHOWN, BLOCKERS_SHOWN = 12, 10


def programme_figures(history: History, credits: np.ndarray, stuck: Counter[tuple[int, int]]) -> list[ProgrammeFigures]:
    """`stuck` counts, by programme and course, the students who have failed a course that they still need.

    `retention` lists cohorts: `cohort`, `students`, and in `stayed` how many were still on record, or had graduated,
    one, two and more semesters on. `credits` has each cohort's `students` and `quartiles`, without those who left.
    `blockers` lists `course_id`, `title`, `students`, and how many of the programme's courses it `unlocks`.
    """
    names, terms = history.catalogue.programmes, history.calendar.names
    figures = [ProgrammeFigures(programme=name) for name in names]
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
    for (programme, course), count in sorted(stuck.items(), key=lambda item: (-item[1], item[0])):
        if count >= MIN_GROUP and len(figures[programme].blockers) < BLOCKERS_SHOWN:
            figures[programme].blockers.append(_blocker(history, names[programme], course, count))
    return figures


def _blocker(history: History, programme: str, course: int, count: int) -> dict[str, object]:
    catalogue = history.catalogue
    course_id = catalogue.course_ids[course]
    rules = [catalogue.prerequisites[listed] for listed in catalogue.curricula.of(programme, history.term).semesters]
    unlocks = sum(course_id in named_courses(rule) for rule in rules)
    return {"course_id": course_id, "title": catalogue.title(course_id), "students": count, "unlocks": unlocks}
