"""The language of degree rules: what is read, and what is refused."""

import contextlib
from math import inf

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from recommendations.engine.degrees import syntax
from recommendations.engine.degrees.checking import rule_errors
from recommendations.engine.degrees.parsing import parse_rule
from recommendations.engine.degrees.syntax import Unit
from recommendations.engine.degrees.wording import Wording
from recommendations.engine.errors import InputError
from tests.support.rules import CATALOGUE, degree_with, student_of

# Each of these strategies gives a text, with the nodes that it should be read as.
COURSES = st.sampled_from(["A", "CS111", "CH/BI 125", "1010", "Math 21a", "AND1", "Übung-2"]).map(
    lambda c: (c, syntax.Course(c))
)
FILTERS = COURSES | st.sampled_from(
    [
        ("[Core]", syntax.Reference("Core")),
        ('department "Arts and Crafts"', syntax.Department("Arts and Crafts")),
        ("tagged FOL-F", syntax.Tagged("FOL-F")),
        ("level 300", syntax.Between("level", 300, 300)),
        ("numbered 300 or above", syntax.Between("number", 300, inf)),
        ("worth 2,5 to 4 credits", syntax.Between("credits", 2.5, 4)),
        ("graded C- or better", syntax.Graded("C-")),
        ("not by transfer", syntax.Not(syntax.Transferred())),
        ("taken in Fall 2024", syntax.TakenIn("Fall 2024")),
    ]
)


def joined(pattern, separator, node):
    return lambda parts: (pattern.format(separator.join(text for text, _ in parts)), node(tuple(n for _, n in parts)))


SELECTIONS = st.recursive(
    FILTERS,
    lambda inner: (
        st.lists(inner, min_size=2, max_size=3).map(joined("({})", ", ", syntax.Union))
        | st.lists(inner, min_size=2, max_size=2).map(joined("(({}))", ") (", syntax.Intersection))
    ),
    max_leaves=4,
)
AMOUNTS = st.builds(
    lambda n, unit, one: (f"{n} {unit} from {one[0]}", syntax.Amount(n, unit, one[1])),
    st.integers(1, 180),
    st.sampled_from([Unit.COURSES, Unit.CREDITS]),
    SELECTIONS,
)
CLAUSES = st.one_of(
    SELECTIONS.map(lambda one: (f"at most 2 courses from {one[0]}", syntax.Limit(False, 2, Unit.COURSES, one[1]))),
    SELECTIONS.map(lambda one: (f"each {one[0]}", syntax.Each(one[1]))),
    st.just(("by semester 3", syntax.Deadline(3))),
    st.just(("may share with [M: Core]", syntax.Sharing((syntax.ShareTarget("M", "Core"),)))),
)


def qualified(rule, clause):
    inner, clauses = (rule[1].rule, rule[1].clauses) if isinstance(rule[1], syntax.Qualified) else (rule[1], ())
    return f"{rule[0]}; {clause[0]}", syntax.Qualified(inner, (*clauses, clause[1]))


def nested(inner):
    parts = st.lists(inner, min_size=2, max_size=3)
    return st.one_of(
        parts.map(joined("({})", ") and (", lambda nodes: syntax.Group(len(nodes), nodes))),
        parts.map(joined("({})", ") or (", lambda nodes: syntax.Group(1, nodes))),
        parts.map(joined("2 of ({})", "), (", lambda nodes: syntax.Group(2, nodes))),
        st.builds(qualified, inner, CLAUSES),
    )


RULES = st.recursive(COURSES | AMOUNTS | st.just(("approval", syntax.Approval())), nested, max_leaves=6)


@settings(max_examples=200)
@given(RULES, st.sampled_from([" ", "  ", "\n", "\u00a0"]))
def test_a_rule_is_read_as_it_was_meant(rule, space):
    text, nodes = rule
    assert parse_rule(text.replace(" ", space)) == nodes


@given(RULES)
def test_every_rule_is_read_back_as_sentences(rule):
    sentence = Wording(CONTEXT.catalogue).rule(rule[1])
    assert sentence.endswith(".")
    assert "%" not in sentence


CONTEXT = student_of({"Core": "A"}, CATALOGUE)
WORDS = """
    A B 2 0 1.5 two all of from and or ( ) , ; [Core] [Other] at least most each credits courses in level not except up to
    may share with by semester approval average graded better
"""


@settings(max_examples=300)
@given(st.text(max_size=30) | st.lists(st.sampled_from(WORDS.split()), max_size=10).map(" ".join))
def test_any_text_is_read_or_refused(text):
    with contextlib.suppress(InputError):
        assert isinstance(parse_rule(text), syntax.Rule)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("2 of A, B and C", "at character 11 (“and C”) there should be a comma, or brackets"),
        ("3 of A, B", "asks for 3 of a list of 2"),
        ("12 credits", "“in all”"),
        ("1.5 courses from A, B", "not a whole number"),
        ("A; soon", "at character 4 (“soon”)"),
        ("3 corses from CS111", "at character 3 (“corses from CS111”) there should be “courses” or “credits”"),
        ("(A or B", "a closing bracket"),
        ("(" * 30 + "A" + ")" * 30, "nested more than"),
        ("permission by the dean", "at character 12"),
        ("instructor consent", "the catalogue has no course “instructor consent”"),
        ("1 course from department XY", "no course is in the department “XY”"),
        ("A graded Q or better", "“Q” is not a grade"),
        ("[Cor]", "did you mean [Core]"),
        ("[Rule]", "refers to itself"),
        ("(A; by semester 2) or (B and C)", "a deadline cannot be on one of several alternatives"),
        ("B; may share with [Nothing]", "no requirement [Nothing]"),
    ],
)
def test_what_is_not_understood_is_refused_with_its_place(text, message):
    (error,) = rule_errors(degree_with({"Core": "A", "Rule": text}, CATALOGUE))
    assert (error.programme, error.requirement) == ("P", "Rule")
    assert message in error.message
