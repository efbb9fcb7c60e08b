"""The catalogue's rules in words. Pages pass their translation functions, and files get English."""

from collections.abc import Callable
from functools import partial

from recommendations.engine.expressions import Average, Credits, Expression, Leaf, fold

# A part of a rule: its text, and the pattern that joins it at the top ("" for a single condition).
_Part = tuple[str, str]


def rule_in_words(
    rule: Expression, title: Callable[[str], str], credits: Callable[[float], str], gettext: Callable[[str], str]
) -> str:
    """`title` names a course, and `credits` words an amount. A part that mixes "and" with "or" is put in brackets."""

    def condition(leaf: Leaf) -> _Part:
        if isinstance(leaf, Credits):
            return credits(leaf.amount), ""
        if isinstance(leaf, Average):
            return gettext("an average of at least %(grade)s") % {"grade": leaf.min_grade}, ""
        text = gettext("%(course)s with at least %(grade)s") if leaf.min_grade else "%(course)s"
        return text % {"course": title(leaf.course_id), "grade": leaf.min_grade}, ""

    all_of, any_of = gettext("%(first)s and %(second)s"), gettext("%(first)s or %(second)s")
    return fold(rule, condition, partial(_joined, all_of), partial(_joined, any_of))[0]


def _joined(pattern: str, parts: list[_Part]) -> _Part:
    # Versions of a course often share a title, which is then given once.
    distinct = list(dict.fromkeys(parts))
    if len(distinct) == 1:
        return distinct[0]
    text, *others = (text if inner in ("", pattern) else f"({text})" for text, inner in distinct)
    for other in others:
        text = pattern % {"first": text, "second": other}
    return text, pattern
