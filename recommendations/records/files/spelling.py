"""Gives each student, term, course, programme and group one spelling across all tables."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable

from recommendations.engine import expressions
from recommendations.engine.errors import InputError
from recommendations.records.files.cells import fold
from recommendations.records.files.problems import quoted

_NUMERIC = re.compile(r"\d+(?:\.\d+)?")


class Spelling:
    """What is stored decides, then the table that lists such things, then the most frequent spelling."""

    def __init__(
        self, stored: Iterable[str] = (), listed: Collection[str] = (), used: Counter[str] | None = None
    ) -> None:
        self.known = set(stored)
        self.spellings: dict[str, list[str]] = defaultdict(list)
        for name in self.known:
            self.spellings[_key(name)].append(name)
        self.numbers = {_as_number(name): name for name in sorted(self.known) if _NUMERIC.fullmatch(name)}
        for name in sorted(set(listed) - self.known):
            key, number = _key(name), _as_number(name) if _NUMERIC.fullmatch(name) else None
            # A table that lists two spellings means two things by them.
            twins = [*self.spellings.get(key, []), *([self.numbers[number]] if number in self.numbers else [])]
            if all(twin in listed for twin in twins):
                self.spellings[key].append(name)
                self.known.add(name)
                if number is not None:
                    self.numbers[number] = name
        counts = used or Counter()
        for name in sorted(counts.keys() - self.known, key=lambda name: (-counts[name], name)):
            self.spellings.setdefault(_key(name), [name])
        self.changed: dict[str, str] = {}

    def of(self, name: str) -> str:
        if not name or name in self.known:
            return name
        options = self.spellings.get(_key(name), [name])
        if len(options) > 1:
            raise InputError(f"it may be {' or '.join(map(quoted, sorted(options)))}")
        if options[0] != name:
            self.changed[name] = options[0]
        return options[0]

    def in_column(self, name: str, column: Collection[str]) -> str:
        """Also refuses 7 where 007 is known, unless the column has both, which no spreadsheet would leave."""
        if name in self.known:
            return name
        twin = self.numbers.get(_as_number(name), name) if self.numbers and _NUMERIC.fullmatch(name) else name
        if twin != name and twin not in column:
            if name == f"{twin}.0":
                return twin
            raise InputError(
                f"{quoted(twin)} is known, but this is not. Has a spreadsheet dropped zeros? If not, list both"
            )
        return self.of(name)

    def in_rule(self, rule: str) -> str:
        """The rule with its courses spelled as the catalogue spells them."""
        for name in set(expressions.named_courses(expressions.parse(rule))) - self.known:
            if _key(name) in self.spellings:
                rule = re.sub(rf"(?<![^\s(]){re.escape(name)}(?![^\s)<>≥≤])", self.of(name).replace("\\", r"\\"), rule)
            elif (
                re.search("[,;&|]", name)
                or sum(_key(part) in self.spellings for part in re.split(r"[\s/+]+", name)) > 1
            ):
                raise InputError(f"the rule has {quoted(name)} as one course. Join courses with AND or OR")
        return rule


def _key(name: str) -> str:
    return fold(name).removesuffix(".")


def _as_number(name: str) -> str:
    return (name.rstrip("0").rstrip(".") if "." in name else name).lstrip("0")
