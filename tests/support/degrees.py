"""A synthetic college with degree rules, and a student on each side of them. Spring 2026 is under way."""

from django.test import TestCase

from recommendations.records import changes
from recommendations.records.models import Record
from tests.support.folders import load

TERMS = ["Fall 2024", "Spring 2025", "Fall 2025", "Spring 2026", "Fall 2026", "Spring 2027", "Fall 2027"]
COURSES = {
    "CS1": "Programming",
    "CS2": "Data Structures",
    "AI1": "Machine Learning",
    "AI2": "Robotics",
    "SYS1": "Networks",
    "SYS2": "Operating Systems",
    "MAT1": "Calculus",
    "MAT2": "Linear Algebra",
    "BIO1": "Cells",
    "BIO2": "Genetics",
    "BIO3": "Ecology",
}
RULES = """programme,requirement,rule
CS,Total,30 credits in all
CS,Core,CS1 and CS2; by semester 4
CS,Specialisation,"1 of [Intelligence], [Systems]"
CS,Intelligence,AI1 and AI2
CS,Systems,SYS1 and SYS2
CS,Placement,approval
BIO,Total,30 credits in all
BIO,Biology,"all of BIO1, BIO2, BIO3, CS1"
MATH,Mathematics,MAT1 and MAT2
"""
# A student's courses by term, from the first on. A course has the grade 8 unless it says otherwise; "?" is in progress.
RESULTS = {
    "done": ["CS1 MAT1", "CS2", "AI1 AI2"],
    "finishing": ["CS1", "CS2", "AI1 MAT1", "AI2:?"],
    "short": ["CS1", "CS2", "AI1", "MAT1:?"],
    "unplaced": ["CS1", "CS2", "AI1 MAT1", "AI2:?"],
    "weak": ["CS1:5", "CS2:2", "MAT1:5", "BIO1:?"],
    "midway": ["", "", "CS1 MAT1", "CS2:? AI1:?"],
}
PLACED = ["done", "finishing", "short"]


def _records():
    for student, terms in RESULTS.items():
        for term, courses in zip(TERMS, terms, strict=False):
            for course, _, grade in (entry.partition(":") for entry in courses.split()):
                yield f"{student},{term},{course}," + (",in_progress" if grade == "?" else f"{grade or 8},")


def open_college():
    files = {
        "institution.toml": "[grades]\nbest = 10\nworst = 0\npass = 5\n[average]\nprobation_below = 6\n",
        "courses.csv": ["course_id,title,credits", *(f"{key},{title},6" for key, title in COURSES.items())],
        "offerings.csv": ["term,course_id", *(f"{term},{course}" for term in TERMS for course in COURSES)],
        "students.csv": ["student_id,programme,name", *(f"{one},CS,Synthetic {one.title()}" for one in RESULTS)],
        "records.csv": ["student_id,term,course_id,grade,status", *_records()],
        "rules.csv": RULES,
        "degrees.csv": "programme,title,kind\nCS,Computing,degree\nBIO,Biology,degree\nMATH,Minor in Mathematics,minor",
        "approvals.csv": ["student_id,programme,requirement", *(f"{one},CS,Placement" for one in PLACED)],
    }
    with committed():
        load({name: text if isinstance(text, str) else "\n".join(text) for name, text in files.items()})


def committed():
    """Runs what follows a commit, such as the screening, inside a test's transaction."""
    return TestCase.captureOnCommitCallbacks(execute=True)


def set_result(student_id, course_id, grade):
    with committed(), changes.exclusive():
        status = "passed" if grade >= 5 else "failed"
        Record.objects.filter(student=student_id, course=course_id).update(grade=str(grade), status=status)
        changes.announce("edit", [student_id], catalogue=False)
