"""The audit against brute force, and the overview of many students against the audit."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from recommendations.demo.synthetic import simulate
from recommendations.engine.degrees.academic import academic_standings
from recommendations.engine.degrees.audit import Auditor
from recommendations.engine.degrees.overview import credits_still_to_take, overview_of
from recommendations.engine.eligibility import Eligibility
from recommendations.engine.history import History
from recommendations.records.files import read_tables
from tests.support.examples import REGULATIONS, random_students, write
from tests.support.rules import CATALOGUE, CREDITS, least_missing, random_rules, student_of


@settings(max_examples=70)
@given(
    random_rules(), st.dictionaries(st.sampled_from(list(CREDITS)), st.sampled_from([5, 8, 8]), min_size=2, max_size=4)
)
def test_no_allocation_leaves_less_missing(rules, grades):
    results = " ".join(f"{course_id}:{grade}" for course_id, grade in grades.items())
    audit = student_of(courses=CATALOGUE, results=results, **rules.texts).audit
    found = [sum(amount for block, amount in audit.today.missing.items() if block.programme == name) for name in "PM"]
    best = least_missing(rules, grades)
    assert found == pytest.approx(best)
    assert audit.exact
    assert audit.complete == (not any(best))
    assert [one.complete for one in audit.programmes] == [
        all(not r.missing and not r.stage for r in one.requirements) for one in audit.programmes
    ]


def assert_overview_agrees(eligibility):
    found, auditor, names = overview_of(eligibility), Auditor(eligibility), eligibility.catalogue.course_ids
    standings, to_take = academic_standings(eligibility), credits_still_to_take(eligibility, found)
    for student in range(len(eligibility.history)):
        audit = auditor.audit(student)
        wanted = {
            names[course]: found.names[found.group[student, course]] for course in np.flatnonzero(found.group[student])
        }
        assert wanted == audit.wanted
        lacking = {leaf.course_id for leaf in audit.rulebook.fixed if leaf not in audit.ahead.claims}
        assert set(eligibility.ids(found.required, student)) == lacking & wanted.keys()
        assert found.finished[student] == (bool(audit.curricula) and not audit.missing)
        assert audit.lacks_courses == bool(audit.missing)
        assert to_take[student] == pytest.approx(sum(one.missing for one in audit.programmes[:1]))
        assert standings[student] == audit.academic


@given(
    random_rules(),
    st.lists(
        st.tuples(
            st.sampled_from(list(CREDITS)), st.sampled_from(["5", "8", "2", "transfer", "in_progress", "registered"])
        ),
        unique_by=lambda pair: pair[0],
    ),
    st.sampled_from(["", "B", "A AND C"]),
    st.booleans(),
)
def test_the_overview_agrees_with_the_audit(rules, results, equivalents, names_courses):
    courses = CATALOGUE.replace("credits", "credits,equivalents").replace("F,1", f"F,1,{equivalents}")
    texts = rules.texts
    texts["rules"] |= {"Named": "F and (D or (B and E))"} if names_courses else {}
    assert_overview_agrees(student_of(courses=courses, results=" ".join(map(":".join, results)), **texts))


@pytest.mark.parametrize("example", REGULATIONS)
def test_the_overview_agrees_on_the_examples(example, tmp_path):
    tables = read_tables(write(example, random_students(example, 80, finished=False), tmp_path))
    assert_overview_agrees(Eligibility(History.of(tables, tables.next_term())))


def test_the_overview_agrees_on_the_synthetic_university():
    tables = simulate(150, plain=False).tables()
    assert_overview_agrees(Eligibility(History.of(tables, tables.next_term())))
