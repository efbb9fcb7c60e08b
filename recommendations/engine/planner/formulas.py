"""Rules over what is still to take: `Needs` is that very course, and `Credits` are further credits.

None always holds and `NEVER` never does.
"""

from collections.abc import Callable, Iterable
from functools import partial
from math import inf

from recommendations.engine.expressions import AllOf, AnyOf, Expression, Leaf, fold

NEVER = AnyOf(())
_earliest = partial(min, default=inf)


def all_of(parts: Iterable[Expression | None]) -> Expression | None:
    left = tuple(dict.fromkeys(part for part in parts if part))
    return NEVER if NEVER in left else AllOf(left) if len(left) > 1 else next(iter(left), None)


def any_of(parts: Iterable[Expression | None]) -> Expression | None:
    left: dict[Expression, None] = {}
    for part in parts:
        if part is None:
            return None
        left |= dict.fromkeys(part.parts if isinstance(part, AnyOf) else [part])
    return next(iter(left)) if len(left) == 1 else AnyOf(tuple(left))


def rewritten(rule: Expression | None, leaf: Callable[[Leaf], Expression | None]) -> Expression | None:
    return rule and fold(rule, leaf, all_of, any_of)


def when(rule: Expression | None, leaf: Callable[[Leaf], float]) -> float:
    """The first term in which the rule holds, given that for each leaf."""
    return fold(rule, leaf, max, _earliest) if rule else 0


def unavoidable(rule: Expression | None) -> set[Leaf]:
    """The conditions that every way of meeting the rule has."""

    def in_all(ways: list[set[Leaf]]) -> set[Leaf]:
        return set.intersection(*ways) if ways else set()

    return fold(rule, lambda leaf: {leaf}, lambda parts: set().union(*parts), in_all) if rule else set()
