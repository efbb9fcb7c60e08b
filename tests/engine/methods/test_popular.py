import pandas as pd

from recommendations.engine.options import Options
from recommendations.engine.pipeline import advise
from recommendations.engine.scale import GradeScale
from recommendations.engine.tables import Institution, Tables


def test_with_one_term_of_records_the_plan_puts_what_is_due_first_and_what_predates_them_last():
    frames = {
        "records": [{"student_id": "S", "term": "2024.1", "course_id": "TAKEN", "grade": "8", "status": "passed"}],
        "terms": [{"term": "2023.2"}],
        "students": [{"student_id": "S", "programme": "P", "start_term": "2023.1"}],
        "curriculum": [
            {"programme": "P", "group": "core", "course_id": f"C{semester}", "semester": semester}
            for semester in (1, 3, 4)
        ],
    }
    tables = Tables.build(Institution("", GradeScale(10, 0, 5)), {n: pd.DataFrame(rows) for n, rows in frames.items()})
    assert advise(tables, "2024.2", Options(method="popular")).courses.course_id.tolist() == ["C4", "C3", "C1"]
