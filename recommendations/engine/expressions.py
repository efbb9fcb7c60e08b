"""Rule expressions, such as `(MAT1 OR MAT1B) AND CS1` and `CS1 OR 60 credits`.

AND binds tighter than OR. Keywords have any letter case, and a course id may contain spaces.
"""

import re
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import TypeVar

from recommendations.engine.errors import InputError

MAX_DEPTH = 20
MAX_LENGTH = 10_000

_OPERATORS = re.compile(r"([()]|(?<![^\s()])(?:AND|OR)(?![^\s()]))", re.IGNORECASE)
_UNITS = r"(?:ECTS[\s-]*)?(?:credits?|credit[\s-]*(?:points?|hours?)|Leistungspunkte)|ECTS(?:[\s-]*(?:points?|Punkte))?"
# The shortest units need a space before them: `101CP` may well be a course.
_CREDITS = re.compile(rf"(\d+(?:[.,]\d+)?)(?:\s*(?:{_UNITS})|\s+(?:CPs?|LP|KP|EC))", re.IGNORECASE)


@dataclass(frozen=True)
class Needs:
    course_id: str


@dataclass(frozen=True)
class Credits:
    amount: float


@dataclass(frozen=True)
class AllOf:
    parts: tuple["Rule", ...]


@dataclass(frozen=True)
class AnyOf:
    parts: tuple["Rule", ...]


Leaf = Needs | Credits
Rule = Leaf | AllOf | AnyOf
Value = TypeVar("Value")


@lru_cache(maxsize=50_000)
def parse(text: str) -> Rule | None:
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


def fold(
    rule: Rule,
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


def leaves(rule: Rule | None) -> list[Leaf]:
    """Every condition in the rule, in the order written."""
    return fold(rule, lambda leaf: [leaf], concatenated, concatenated) if rule else []


def named_courses(rule: Rule | None) -> Iterator[str]:
    """Every course id in the rule, in the order written."""
    return (leaf.course_id for leaf in leaves(rule) if isinstance(leaf, Needs))


def unmet_part(rule: Rule | None, is_met: Callable[[Leaf], bool]) -> Rule | None:
    """What is left of a rule once the conditions that are met are struck out. None if the rule holds."""

    def all_of(parts: list[Rule | None]) -> Rule | None:
        left = tuple(part for part in parts if part)
        return AllOf(left) if len(left) > 1 else next(iter(left), None)

    def any_of(parts: list[Rule | None]) -> Rule | None:
        left = tuple(part for part in parts if part)
        return AnyOf(left) if len(left) == len(parts) else None

    return rule and fold(rule, lambda leaf: None if is_met(leaf) else leaf, all_of, any_of)


def concatenated(lists: list[list[Value]]) -> list[Value]:
    return [item for items in lists for item in items]


def _either(tokens: deque[str], depth: int) -> Rule:
    options = [[_operand(tokens, depth)]]
    while tokens and tokens[0].upper() in ("AND", "OR"):
        if tokens.popleft().upper() == "OR":
            options.append([])
        options[-1].append(_operand(tokens, depth))
    joined = [parts[0] if len(parts) == 1 else AllOf(tuple(parts)) for parts in options]
    return joined[0] if len(joined) == 1 else AnyOf(tuple(joined))


def _operand(tokens: deque[str], depth: int) -> Rule:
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
    return Needs(token)
