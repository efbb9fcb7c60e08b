"""The synthetic university's degree rules agree with what its students did."""

import tomllib

from recommendations.demo.synthetic import simulate
from recommendations.demo.synthetic.folder import write_folder
from recommendations.engine.degrees.checking import impossible_rules, rule_errors
from recommendations.engine.degrees.report import audit_rows
from recommendations.engine.history import History


def test_every_rule_can_be_met_even_with_many_departments():
    tables = simulate(50, programmes=14, courses=400, plain=False).tables()
    assert rule_errors(tables) == impossible_rules(tables) == []


def test_graduates_whose_records_are_whole_are_complete():
    tables = simulate(300, plain=False).tables()
    history = History.of(tables, tables.next_term())
    graduates = set(tables.students.student_id[tables.students.outcome == "graduated"])
    graduates -= set(history.students.ids[history.truncated])
    rows = [row for row in audit_rows(tables) if row.student_id in graduates]
    assert len(rows) > 30
    # The simulation leaves some students' credit for calculus off the record.
    assert all(row.complete or "MATH101" in row.missing for row in rows)
    assert sum(row.complete for row in rows) > 0.9 * len(rows)


def test_the_folder_keeps_the_rule_for_averages(tmp_path):
    write_folder(simulate(20, plain=False), tmp_path)
    assert tomllib.loads((tmp_path / "institution.toml").read_text())["average"]["probation_below"] == 40
