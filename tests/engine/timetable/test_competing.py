import numpy as np

from recommendations.engine.history import History
from recommendations.engine.timetable.competing import chance_of_free_hours
from tests.support.university import make_tables


def test_a_course_gives_way_only_to_a_likelier_one_that_it_cannot_avoid():
    tables = make_tables(
        courses="course_id\nA\nB\nC\nD",
        records="student_id,term,course_id,status\nann,2024.1,D,failed\nbob,2024.1,D,failed",
        sections="""
            term,course_id,section,days,starts,ends
            2024.2,A,1,Mon,08:00,10:00
            2024.2,B,1,Mon Wed,09:00,11:00
            2024.2,C,1,Mon,08:00,10:00
            2024.2,C,2,Fri,08:00,10:00
        """,
    )
    students, courses = np.array([0, 0, 0, 0, 1, 1]), np.array([0, 1, 2, 3, 1, 0])
    scores = np.array([0.75, 0.5, 0.5, 0.25, 0.5, 0.25])
    free = chance_of_free_hours(History.of(tables, "2024.2"), students, courses, scores)
    assert free.tolist() == [1, 0.25, 1, 1, 1, 0.5]
