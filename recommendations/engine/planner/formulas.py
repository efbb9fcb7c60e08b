"""Rules over what is still to take: `Needs` is that very course, and `Credits` are further credits.

None always holds and `NEVER` never does.
"""

from collections.abc import Callable, Iterable, Iterator

from recommendations.engine.expressions import AllOf, AnyOf, Credits, Needs, Rule

NEVER = AnyOf(())


def all_of(parts: Iterable[Rule | None]) -> Rule | None:
    left = tuple(dict.fromkeys(part for part in parts if part))
    return NEVER if NEVER in left else AllOf(left) if len(left) > 1 else next(iter(left), None)


def any_of(parts: Iterable[Rule | None]) -> Rule | None:
    left: dict[Rule, None] = {}
    for part in parts:
        if part is None:
            return None
        left |= dict.fromkeys(part.parts if isinstance(part, AnyOf) else [part])
    return next(iter(left)) if len(left) == 1 else AnyOf(tuple(left))


def rewritten(rule: Rule | None, leaf: Callable[[Needs | Credits], Rule | None]) -> Rule | None:
    if rule is None or isinstance(rule, Needs | Credits):
        return rule and leaf(rule)
    return (all_of if isinstance(rule, AllOf) else any_of)(rewritten(part, leaf) for part in rule.parts)


def leaves(rule: Rule | None) -> Iterator[Needs | Credits]:
    if isinstance(rule, Needs | Credits):
        yield rule
    elif rule:
        for part in rule.parts:
            yield from leaves(part)


def when(rule: Rule | None, leaf: Callable[[Needs | Credits], float]) -> float:
    """The first term in which the rule holds, given that for each leaf."""
    if rule is None or isinstance(rule, Needs | Credits):
        return leaf(rule) if rule else 0
    return (max if isinstance(rule, AllOf) else min)((when(part, leaf) for part in rule.parts), default=float("inf"))
