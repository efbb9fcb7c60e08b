"""Rule expressions, such as `(MAT1 OR MAT1B) AND CS1` and `CS1 OR 60 credits`.

AND binds tighter than OR. Keywords have any letter case, and a course id may contain spaces.
"""

import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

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


Rule = Needs | Credits | AllOf | AnyOf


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


def named_courses(rule: Rule | None) -> Iterator[str]:
    """Every course id in the rule, in the order written."""
    if isinstance(rule, Needs):
        yield rule.course_id
    elif isinstance(rule, AllOf | AnyOf):
        for part in rule.parts:
            yield from named_courses(part)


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
