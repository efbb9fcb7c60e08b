"""The rules of the catalogue: prerequisites, corequisites, equivalents and preclusions.

    (MAT1 OR MAT1B) AND CS1 >= C-
    60 credits AND average >= 4.0

AND binds tighter than OR. Keywords have any letter case, and a course id may contain spaces. `>=` means "this grade or
a better one", whichever way up the scale is. The requirements of degrees have a language of their own, in `degrees`.
"""

import math
import re
from collections import deque
from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from recommendations.engine.errors import InputError
from recommendations.engine.scale import GradeScale

MAX_DEPTH = 20
MAX_LENGTH = 10_000

_OPERATORS = re.compile(r"([()]|(?<![^\s()])(?:AND|OR)(?![^\s()]))", re.IGNORECASE)
_UNITS = r"(?:ECTS[\s-]*)?(?:credits?|credit[\s-]*(?:points?|hours?)|Leistungspunkte)|ECTS(?:[\s-]*(?:points?|Punkte))?"
# The shortest units need a space before them: `101CP` may well be a course.
_CREDITS = re.compile(rf"(\d+(?:[.,]\d+)?)(?:\s*(?:{_UNITS})|\s+(?:CPs?|LP|KP|EC))", re.IGNORECASE)
_MINIMUM = re.compile(r"([^<>=≤≥]*[^<>=≤≥\s])\s*(?:>=|≥|<=|≤)\s*([^<>=≤≥\s]+)")
_AVERAGE = re.compile(r"(?:grade )?average|C?GPA", re.IGNORECASE)
# What a course outside the catalogue may be called: "CS101", "ABROAD", "COMP SCI 200" or "Math 21a".
_COURSE_ID = re.compile(r"[\w./&-]*\d[\w./&-]*|[A-Z_-]+|(?:[^\W\d][^\s\d<>=]* ){1,2}[A-Z]?\d[\w.-]*")
_NO_COURSE = re.compile(r"(?:not?|none|n/a|any|all|year|semester|term|level|min\w*|grade|average|gpa)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Needs:
    """A course that must be passed, with `min_grade` or better if that is stated."""

    course_id: str
    min_grade: str = ""


@dataclass(frozen=True)
class Credits:
    amount: float


@dataclass(frozen=True)
class Average:
    min_grade: str


@dataclass(frozen=True)
class AllOf:
    parts: tuple["Expression", ...]


@dataclass(frozen=True)
class AnyOf:
    parts: tuple["Expression", ...]


Leaf = Needs | Credits | Average
Expression = Leaf | AllOf | AnyOf
Value = TypeVar("Value")


def parse(text: str) -> Expression | None:
    """The rule that `text` states, or None for a blank."""
    if len(text) > MAX_LENGTH:
        raise InputError(f"the rule is longer than {MAX_LENGTH:,} characters")
    tokens = deque(token for piece in _OPERATORS.split(text) if (token := piece.strip()))
    if not tokens:
        return None
    rule = _either(tokens, 0)
    if tokens:
        raise InputError(f"the rule has “{tokens[0]}” where AND, OR or its end should be")
    return rule


def check(text: str, scale: GradeScale, known: Container[str], grades_allowed: bool) -> None:
    """Refuse a new rule that `parse` would misread: prose in the place of a course, or a grade that is none.

    `known` holds the ids of the catalogue's courses. Only prerequisites have `grades_allowed`.
    """
    for leaf in leaves(parse(text)):
        name = leaf.course_id if isinstance(leaf, Needs) else ""
        if name and name not in known and (_NO_COURSE.match(name) or not _COURSE_ID.fullmatch(name)):
            raise InputError(
                f"“{name}” is not a course, and is not understood. A rule has course ids, and conditions such as "
                "“60 credits”, “CS1 >= C” or “average >= 3”, joined by AND and OR. If it is a course, list it as one"
            )
        if isinstance(leaf, Credits) or not leaf.min_grade:
            continue
        if not grades_allowed:
            raise InputError("only prerequisites can ask for a minimum grade")
        if math.isnan(points := scale.points(leaf.min_grade)) or not scale.holds(points):
            raise InputError(f"the rule asks for the grade “{leaf.min_grade}”, which is not on the grade scale")
        if scale.best > scale.worst and re.search("<=|≤", text):
            raise InputError("a rule can ask for a grade or better, as in “CS1 >= C”, but not for one or worse")


def written(rule: Expression | None) -> str:
    """The rule as a registrar writes it, so that `parse` reads it back."""

    def condition(leaf: Leaf) -> str:
        if isinstance(leaf, Credits):
            return f"{leaf.amount:g} credits"
        subject = leaf.course_id if isinstance(leaf, Needs) else "average"
        return f"{subject} >= {leaf.min_grade}" if leaf.min_grade else subject

    def joined(word: str) -> Callable[[list[str]], str]:
        return lambda parts: f"({f' {word} '.join(parts)})"

    text = fold(rule, condition, joined("AND"), joined("OR")) if rule else ""
    return text[1:-1] if text.startswith("(") else text


def fold(
    rule: Expression,
    leaf: Callable[[Leaf], Value],
    all_of: Callable[[list[Value]], Value],
    any_of: Callable[[list[Value]], Value],
) -> Value:
    """Work out a value for a rule from the bottom up. This is the one way to walk a rule.

    For example, `fold(rule, is_met, all, any)` says whether it holds, and `fold(rule, term_of, max, min)` from when.
    """
    if isinstance(rule, Leaf):
        return leaf(rule)
    parts = [fold(part, leaf, all_of, any_of) for part in rule.parts]
    return all_of(parts) if isinstance(rule, AllOf) else any_of(parts)


def leaves(rule: Expression | None) -> list[Leaf]:
    """Every condition in the rule, in the order written."""
    return fold(rule, lambda leaf: [leaf], concatenated, concatenated) if rule else []


def named_courses(rule: Expression | None) -> Iterator[str]:
    """Every course id in the rule, in the order written."""
    return (leaf.course_id for leaf in leaves(rule) if isinstance(leaf, Needs))


def unmet_part(rule: Expression | None, is_met: Callable[[Leaf], bool]) -> Expression | None:
    """What is left of a rule once the conditions that are met are struck out. None if the rule holds."""

    def any_of(parts: list[Expression | None]) -> Expression | None:
        return None if None in parts else combined(AnyOf, parts)

    return rule and fold(rule, lambda leaf: None if is_met(leaf) else leaf, partial(combined, AllOf), any_of)


def combined(kind: type[AllOf | AnyOf], parts: Iterable[Expression | None]) -> Expression | None:
    """Those of the parts that are not None, each once, as one rule."""
    left = tuple(dict.fromkeys(part for part in parts if part))
    return kind(left) if len(left) > 1 else next(iter(left), None)


def concatenated(lists: list[list[Value]]) -> list[Value]:
    return [item for items in lists for item in items]


def _either(tokens: deque[str], depth: int) -> Expression:
    options = [[_operand(tokens, depth)]]
    while tokens and tokens[0].upper() in ("AND", "OR"):
        if tokens.popleft().upper() == "OR":
            options.append([])
        options[-1].append(_operand(tokens, depth))
    joined = [parts[0] if len(parts) == 1 else AllOf(tuple(parts)) for parts in options]
    return joined[0] if len(joined) == 1 else AnyOf(tuple(joined))


def _operand(tokens: deque[str], depth: int) -> Expression:
    if not tokens:
        raise InputError("the rule ends where a course should follow")
    token = tokens.popleft()
    if token == "(":
        if depth >= MAX_DEPTH:
            raise InputError(f"the rule nests brackets more than {MAX_DEPTH} deep")
        inner = _either(tokens, depth + 1)
        if not tokens or tokens.popleft() != ")":
            raise InputError("the rule opens a bracket that it does not close")
        return inner
    if token.upper() in (")", "AND", "OR"):
        raise InputError(f"the rule has “{token}” where a course should be")
    if amount := _CREDITS.fullmatch(token):
        return Credits(float(amount[1].replace(",", ".")))
    if minimum := _MINIMUM.fullmatch(token):
        grade = minimum[2].replace(",", ".").replace("−", "-")
        return Average(grade) if _AVERAGE.fullmatch(minimum[1]) else Needs(minimum[1], grade)
    return Needs(token)
