"""A small synthetic college with awkward names, and a student for each situation. Advice is for 2024.1."""

import pandas as pd

from recommendations.advising.plans import editing
from recommendations.records.changes import announce
from recommendations.records.models import Record
from tests.support.runs import publish
from tests.support.university import make_tables, store

ODD_ID, LONG_DEPARTMENT = "ART/1 b", "DEPARTAMENTO DE ARTES, COMUNICAÇÃO E INTERDISCIPLINARIDADEEXPERIMENTALAPLICADA"
COURSES = f"""
    course_id,title,department,credits,prerequisites,corequisites,equivalents
    M1,Calculus I,Mathematics,5,,,
    P1,Programming I,Computing,5,,,
    W1,Academic Writing,Humanities,5,,,
    M2,Calculus II,Mathematics,5,M1,,
    P2,Programming II,Computing,5,P1,,P2X
    L2,Logic,Mathematics,5,,,
    M3,Numerical Methods,Mathematics,5,M2,,
    T3,Thesis,Computing,10,M2 AND P2,,
    P2X,Programming II (evening),Computing,5,P1,,
    PHY,Physics,Physics,5,,LAB,
    LAB,Physics Lab,Physics,2,,,
    {ODD_ID},INTRODUÇÃO À <b>HISTÓRIA</b> DA ARTE,"{LONG_DEPARTMENT}",3,,,
    X9,,,,,,
    BIG,Internship,Computing,30,,,
    AUT,Field Trip,Physics,5,,,
"""
PLAN = (("M1", "P1", "W1"), ("M2", "P2", "L2"), ("M3", "T3"))
ELECTIVES = ("PHY", "LAB", ODD_ID, "X9", "AUT")
TERMS = ("2021.1", "2021.2", "2022.1", "2022.2", "2023.1", "2023.2", "2024.1")


def college_tables(max_credits=25, curriculum=True):
    records, students = [], []

    def enrol(student_id, start, *semesters, **details):
        students.append({"student_id": student_id, "programme": "CS", "start_term": start, **details})
        for term, results in semesters:
            for course_id, grade in results.items():
                status = "in_progress" if grade is None else "passed" if grade >= 5 else "failed"
                records.append((student_id, term, course_id, "" if grade is None else str(grade), status))

    for n in range(36):
        terms = TERMS[n % 3 : n % 3 + 3]
        results = [{c: 5 + n % 4 + (c[0] == "P") for c in courses} for courses in PLAN]
        results[1] |= {"PHY": 6, "LAB": 7} if n % 4 == 0 else {ODD_ID: 10} if n % 4 == 1 else {}
        if n % 3 == 0:
            results[0]["W1"], results[1]["W1"] = 3, 7
        enrol(f"past{n}", terms[0], *zip(terms, results, strict=True), outcome="graduated", outcome_term=terms[-1])
    first, second = (dict.fromkeys(courses, 8) for courses in PLAN[:2])
    enrol("new", "2024.1")
    enrol("steady", "2023.2", ("2023.2", first))
    enrol("waiting", "2023.2", ("2023.2", dict.fromkeys(PLAN[0])))
    enrol("failed", "2023.1", ("2023.1", {"M1": 2, "P1": 7}), ("2023.2", {"M1": 3, "W1": 4, "P2": 6}))
    enrol("finishing", "2023.1", ("2023.1", first), ("2023.2", second | {"AUT": 7}))
    enrol("done", "2022.2", ("2022.2", first), ("2023.1", second), ("2023.2", {"M3": 7, "T3": 7, "AUT": 7}))
    enrol("truncated", "2020.2", ("2023.2", {"L2": 7}))

    listed = [("core", course_id, semester) for semester, courses in enumerate(PLAN, 1) for course_id in courses]
    listed += [("electives", course_id, None) for course_id in ELECTIVES]
    degree = {
        "curriculum": pd.DataFrame(listed, columns=["group", "course_id", "semester"]).assign(programme="CS"),
        "requirements": "programme,group,credits\nCS,core,\nCS,electives,5",
    }
    ids = [line.strip().split(",")[0] for line in COURSES.strip().splitlines()[1:]]
    offered = [(term, c) for term in TERMS for c in ids if c != "AUT" or term.endswith("2")]
    return make_tables(
        max_attempts=3,
        max_credits=max_credits,
        courses=COURSES,
        students=pd.DataFrame(students),
        records=pd.DataFrame(records, columns=["student_id", "term", "course_id", "grade", "status"]),
        offerings=pd.DataFrame(offered, columns=["term", "course_id"]),
        **(degree if curriculum else {}),
    )


def open_college(method="popular", **options):
    store(college_tables(**options))
    return publish("2024.1", method=method, risk=False, run_after_changes=False)


def record(student_id, term, course_id, status):
    """A change that no run has seen."""
    Record.objects.update_or_create({"status": status}, student_id=student_id, term_id=term, course_id=course_id)
    announce("import", None, False)


def plan_with(student, term, course_ids):
    """The student's main plan, started if need be, with these courses pinned to `term` by hand."""
    plan = editing.main_plan(student) or editing.create(student)
    for course_id in course_ids:
        editing.place(plan, course_id, term)
        editing.pin(plan, course_id)
    return plan
