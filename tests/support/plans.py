"""A small synthetic degree, and students at every stage of it. The term to advise is Fall 2025."""

import textwrap

from recommendations.engine.history import History
from recommendations.engine.planner.context import PlanContext
from tests.support.university import make_tables

FALL25, SPRING26, FALL26, SPRING27, FALL27 = "Fall 2025", "Spring 2026", "Fall 2026", "Spring 2027", "Fall 2027"
COURSES = """
    course_id,title,credits,prerequisites,corequisites,equivalents
    MAT1,Calculus I,6,,,OLD1
    MAT2,Calculus II,6,MAT1,,
    PHY2,Mechanics,6,,MAT2,
    CS1,Programming,6,,,
    CS2,Algorithms,6,CS1,,
    THE,Thesis,6,CS2 AND 30 credits,,
    AST,Astronomy,6,PHY2,,
    ART,Drawing,6,,,
    MUS,Music,6,,,
    OLD1,Analysis,6,,,
"""
CORE, ELECTIVES = ["MAT1", "MAT2", "PHY2", "CS1", "CS2", "THE"], ["AST", "ART", "MUS"]
RECORDS = """
    student_id,term,course_id,grade,status
    failed,Fall 2024,MAT1,2,failed
    failed,Fall 2024,CS1,3,failed
    failed,Spring 2025,ART,7,passed
    busy,Fall 2024,CS1,8,passed
    busy,Spring 2025,MAT1,,in_progress
    nearly,Fall 2023,OLD1,8,passed
    nearly,Fall 2023,CS1,8,passed
    nearly,Spring 2024,MAT2,8,passed
    nearly,Spring 2024,PHY2,8,passed
    nearly,Fall 2024,CS2,8,passed
    nearly,Fall 2024,ART,,transfer
    nearly,Spring 2025,AST,,in_progress
    truncated,Fall 2023,MAT2,7,passed
    truncated,Spring 2025,MUS,7,passed
"""
STUDENTS = """
    student_id,programme,start_term
    new,Science,Fall 2025
    failed,Science,Fall 2024
    busy,Science,Fall 2024
    nearly,Science,Fall 2023
    truncated,Science,Fall 2022
    guest,,Fall 2025
"""


def rows(*lines):
    return "\n".join(textwrap.dedent(line).strip() for line in lines)


def degree(**changes):
    """Astronomy runs in spring alone. A term holds 18 credits, and a course allows 2 attempts."""
    seasons = {"Spring 2025": CORE + ELECTIVES, FALL25: [*CORE, "ART", "MUS"]}
    tables = {
        "max_attempts": 2,
        "max_credits": 18,
        "courses": COURSES,
        "records": RECORDS,
        "students": STUDENTS,
        "offerings": rows("term,course_id", *(f"{term},{c}" for term, courses in seasons.items() for c in courses)),
        "curriculum": rows(
            "programme,group,course_id",
            *(f"Science,core,{c}" for c in CORE),
            *(f"Science,electives,{c}" for c in ELECTIVES),
        ),
        "requirements": rows("programme,group,credits", "Science,core,all", "Science,electives,12"),
    }
    return make_tables(**tables | changes)


def context_of(student_id, tables=None):
    history = History.of(tables or degree(), FALL25)
    return PlanContext(history.select(history.students.ids == student_id))
