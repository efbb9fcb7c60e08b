import pandas as pd

from recommendations.engine.history import History
from recommendations.engine.planner.uptake import by_programme
from tests.support.university import make_tables


def test_each_programme_counts_its_own_recent_results():
    results = [(f"a{n}", "2024.1", "CALC", "failed" if n < 4 else "passed") for n in range(16)]
    results += [(f"a{n}", "2024.1", "ART", "withdrawn") for n in range(4)]
    results += [("a0", "2024.1", "OPEN", "in_progress"), ("a1", "2024.1", "BROUGHT", "transfer")]
    results += [("b", term, "OLD" if term < "2021.2" else "CALC", "failed") for term in ("2021.1", "2021.2", "2022.1")]
    results += [("b", term, "CALC", "failed") for term in ("2022.2", "2023.1", "2023.2")]
    tables = make_tables(
        records=pd.DataFrame(results, columns=["student_id", "term", "course_id", "status"]),
        students=pd.DataFrame({"student_id": [*(f"a{n}" for n in range(16)), "b"], "programme": ["A"] * 16 + ["B"]}),
    )
    assert by_programme(History.of(tables, "2024.2")) == {
        "A": ({"CALC": 1, "ART": 0.5}, {"CALC": 0.25}),
        "B": ({"CALC": 1}, {}),
    }
