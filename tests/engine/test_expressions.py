import pytest
from hypothesis import given
from hypothesis import strategies as st

from recommendations.engine.errors import InputError
from recommendations.engine.expressions import AllOf, AnyOf, Average, Credits, Needs, check, parse, written
from recommendations.engine.scale import GradeScale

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
        ("CS 111 >= C- OR A≥2,5", AnyOf((Needs("CS 111", "C-"), Needs("A", "2.5")))),
        ("60 credits AND GPA >= 4.0", AllOf((Credits(60), Average("4.0")))),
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


LETTERS = GradeScale(4, 0, 1, {"A": 4, "C-": 1.7})


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        *((text, "not understood") for text in ("CS111 > C-", "CS111 with C-", "CS111 C-", "CS111:C", "CS111+")),
        *(
            (text, "not understood")
            for text in ("NOT CS111", "junior standing", "consent", "60 hours", "Year 2", "N/A")
        ),
        ("CS111 >= C- or better", "“better” is not a course"),
        ("CS111 >= Z", "not on the grade scale"),
        ("average >= 7", "not on the grade scale"),
        ("CS111 <= C-", "or worse"),
    ],
)
def test_text_that_is_not_understood_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        check(text, LETTERS, {"CS111"}, grades_allowed=True)


def test_retired_codes_and_any_listed_course_are_accepted():
    check("DIM0422 OR COMP SCI 200 OR 6.042J OR ABROAD OR Linear algebra >= C-", LETTERS, {"Linear algebra"}, True)
    check("TI1 <= 2,3", GradeScale(1, 5, 4), {"TI1"}, grades_allowed=True)
    with pytest.raises(InputError, match="only prerequisites"):
        check("CS111 >= C-", LETTERS, {"CS111"}, grades_allowed=False)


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
    assert parse(text) == parse(written(rule)) == rule


@pytest.mark.parametrize("unit", ["ECTS", "ects credits", "ECTS-Punkte", "CP", "LP", "credit points", "credit hours"])
def test_credits_go_by_other_names(unit):
    assert parse(f"101CP OR 60 {unit}") == AnyOf((Needs("101CP"), Credits(60)))
