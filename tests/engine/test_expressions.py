import pytest
from hypothesis import given
from hypothesis import strategies as st

from recommendations.engine.errors import InputError
from recommendations.engine.expressions import AllOf, AnyOf, Credits, Needs, parse

A, B, C = Needs("A"), Needs("B"), Needs("C")


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        (" ", None),
        ("((A))", A),
        ("A or B AND C", AnyOf((A, AllOf((B, C))))),
        ("(A OR B)and(C)", AllOf((AnyOf((A, B)), C))),
        ("A OR 7,5 Credits", AnyOf((A, Credits(7.5)))),
        ("CS 101 AND ORG-1", AllOf((Needs("CS 101"), Needs("ORG-1")))),
    ],
)
def test_parse(text, rule):
    assert parse(text) == rule


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("A AND", "ends where a course"),
        ("(A OR B", "does not close"),
        ("A) OR B", r"“\)” where AND"),
        ("OR A", "“OR” where a course"),
        ("(" * 21 + "A" + ")" * 21, "more than 20 deep"),
        ("A OR " * 3000 + "B", "longer than"),
    ],
)
def test_a_bad_rule_names_its_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        parse(text)


def joined(parts):
    kinds = st.sampled_from([(AllOf, " AND "), (AnyOf, " or ")])
    return st.builds(
        lambda kind, found: (kind[0](tuple(r for r, _ in found)), f"({kind[1].join(t for _, t in found)})"),
        kinds,
        st.lists(parts, min_size=2, max_size=3),
    )


@given(st.recursive(st.sampled_from([(A, "A"), (B, "(B)"), (Credits(60), "60 credits")]), joined, max_leaves=12))
def test_a_written_rule_reads_back(case):
    rule, text = case
    assert parse(text) == rule


@pytest.mark.parametrize("unit", ["ECTS", "ects credits", "ECTS-Punkte", "CP", "LP", "credit points", "credit hours"])
def test_credits_go_by_other_names(unit):
    assert parse(f"101CP OR 60 {unit}") == AnyOf((Needs("101CP"), Credits(60)))
