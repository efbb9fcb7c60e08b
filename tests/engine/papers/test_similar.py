import numpy as np
import pytest

from recommendations.demo.synthetic import generate
from recommendations.engine.eligibility import Eligibility
from recommendations.engine.history import History
from recommendations.engine.options import Options
from recommendations.engine.papers import hybrid, neighbours
from recommendations.engine.tables import COLUMNS, Tables


def scores(method, tables, order):
    history = History.of(tables, "Spring 2027")
    return method.score(method.fit(history, Options()), Eligibility(history.select(order)), Options()).values


@pytest.mark.parametrize("method", [hybrid, neighbours])
def test_scores_depend_neither_on_ids_nor_on_the_block(method, monkeypatch):
    monkeypatch.setattr(method, "POOL", 30)
    tables, everyone = generate(300, seed=2), np.arange(300)
    backwards = dict(zip(tables.students.student_id, tables.students.student_id[::-1], strict=True))
    renamed = Tables.build(
        tables.institution, {n: getattr(tables, n).replace({"student_id": backwards}) for n in COLUMNS}
    )
    expected = scores(method, tables, everyone)
    assert expected.any()
    assert np.array_equal(scores(method, renamed, everyone[::-1]), expected)
    assert np.array_equal(scores(method, tables, everyone[250:251]), expected[250:251])
