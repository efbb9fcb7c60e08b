import pandas as pd

from recommendations.engine.history import History
from recommendations.engine.planner.uptake import by_programme
from tests.support.university import make_tables


def test_each_programme_counts_its_own_recent_results():
    results = [(f"a{n}", "2024.1", "CALC", "failed" if n < 10 else "passed") for n in range(40)]
    results += [(f"a{n}", "2024.1", "ART", "withdrawn") for n in range(10)]
    results += [(f"a{n}", "2024.1", "RARE", "passed") for n in range(9)]
    for course, term, status in (
        ("OPEN", "2024.1", "in_progress"),
        ("BROUGHT", "2024.1", "transfer"),
        ("OLD", "2021.1", "passed"),
    ):
        results += [(f"a{n}", term, course, status) for n in range(10)]
    results += [("b", term, "CALC", "failed") for term in ("2021.2", "2022.1", "2022.2", "2023.1", "2023.2")]
    tables = make_tables(
        records=pd.DataFrame(results, columns=["student_id", "term", "course_id", "status"]),
        students=pd.DataFrame({"student_id": [*(f"a{n}" for n in range(40)), "b"], "programme": ["A"] * 40 + ["B"]}),
    )
    assert by_programme(History.of(tables, "2024.2")) == {"A": ({"CALC": 1, "ART": 0.5}, {"CALC": 0.25, "ART": 1})}
