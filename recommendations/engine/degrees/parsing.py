"""Reads the text of a degree rule. `docs/degrees.md` describes the language for registrars.

    rule      = body {";" clause}
    body      = count "of" list | amount | average | part {("and" | "or") part}
    part      = course | "[" name "]" | "approval" | "(" rule ")"
    selection = union ["except" union]
    union     = filter {filter} {"," filter {filter}}

A list or a selection is never followed by "and" or "or" without brackets: in `2 of A, B and C` people mean different things.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from math import inf
from typing import Literal, NoReturn, TypeVar

from recommendations.engine.degrees import syntax
from recommendations.engine.degrees.syntax import Clause, Rule, Selection, Unit
from recommendations.engine.errors import InputError
from recommendations.engine.expressions import MAX_DEPTH, MAX_LENGTH

_NUMBER_WORDS = (
    "zero",
    "one",
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
    "eleven",
    "twelve",
)
_NUMBER = rf"(\d{{1,6}}(?:[.,]\d{{1,2}})?|{'|'.join(_NUMBER_WORDS)})"
_UNIT = r"(courses?|credits?|ECTS)"
_LETTER = r"""[^\s(),;\[\]"“”<>=≥]"""
_FILTER_WORDS = "not|any|department|tagged|level|numbered|worth|graded|with|by|taken"
_KEYWORDS = f"{_FILTER_WORDS}|and|or|of|from|except|in|at|each|may|courses?|credits?"
# An id or a name is a run of words, up to the next keyword. One that contains a keyword is written in quotes.
_WORD = rf"(?!(?:{_KEYWORDS})(?!{_LETTER})){_LETTER}+"
_NAME = rf"""["“”]([^"“”]+)["“”]|({_WORD}(?: {_WORD})*)"""
_REFERENCE = r"\[([^\[\]]+)\]"
_GRADE = rf"(\d+,\d+|{_LETTER}+)"
_OF_WHICH = r",?\s*of which"

Item = TypeVar("Item")


# Each change of the catalogue has all its rules read again, and a check of them reads each twice.
@lru_cache(maxsize=10_000)
def parse_rule(text: str) -> Rule:
    """An `InputError` names the first place that is not understood."""
    if len(text) > MAX_LENGTH:
        raise InputError(f"the rule is longer than {MAX_LENGTH:,} characters")
    reader = _Reader(text)
    rule = reader.rule()
    if not reader.sees(r"\Z"):
        reader.fail("a semicolon or the end of the rule")
    return rule


class _Reader:
    def __init__(self, text: str) -> None:
        self.text, self.position, self.depth = text, 0, 0

    def sees(self, pattern: str) -> re.Match[str] | None:
        """A space in `pattern` stands for any white space, and a match never ends inside a word."""
        spaced = pattern.replace(" ", r"\s+")
        whole = re.compile(rf"\s*(?:{spaced})(?:(?<!{_LETTER})|(?!{_LETTER}))", re.IGNORECASE)
        return whole.match(self.text, self.position)

    def take(self, pattern: str) -> re.Match[str] | None:
        if found := self.sees(pattern):
            self.position = found.end()
        return found

    def expect(self, pattern: str, what: str) -> re.Match[str]:
        return self.take(pattern) or self.fail(what)

    def fail(self, expected: str) -> NoReturn:
        rest = self.text[self.position :].lstrip()
        if not rest:
            raise InputError(f"the rule ends where {expected} should follow")
        shown = " ".join(rest[:30].split())
        raise InputError(f"at character {len(self.text) - len(rest) + 1} (“{shown}”) there should be {expected}")

    @contextmanager
    def nested(self) -> Iterator[None]:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise InputError(f"the rule is nested more than {MAX_DEPTH} deep")
        yield
        self.depth -= 1

    def bracketed(self, read: Callable[[], Item]) -> Item:
        with self.nested():
            inner = read()
        self.expect(r"\)", "a closing bracket")
        return inner

    def listed(self, read: Callable[[], Item]) -> list[Item]:
        items = [read()]
        while not self.sees(_OF_WHICH) and self.take(","):
            items.append(read())
        return items

    def name(self, what: str) -> str:
        found = self.expect(_NAME, what)
        return " ".join((found[1] or found[2]).split())

    def grade(self) -> str:
        return self.expect(_GRADE, "a grade")[1].replace(",", ".")

    def rule(self) -> Rule:
        rule, clauses = self.body(), []
        while self.take(rf";(?:\s*of which)?|{_OF_WHICH}") and not self.sees(r"\Z"):
            clauses.append(self.clause())
        if clauses and isinstance(rule, syntax.Qualified):
            return syntax.Qualified(rule.rule, (*rule.clauses, *clauses))
        return syntax.Qualified(rule, tuple(clauses)) if clauses else rule

    def body(self) -> Rule:
        rule: Rule
        if found := self.take(rf"(?:(all|any)|{_NUMBER}) of"):
            rule = self.group(found[1] or found[2])
        elif self.take("(?:an )?average of at least"):
            rule = syntax.MinimumAverage(self.grade(), self.optional_selection())
        elif found := self.take(rf"up to {_NUMBER} {_UNIT}"):
            cap = syntax.Limit(False, *_amount(found[1], found[2]), syntax.AnyCourse())
            self.take("from")
            rule = syntax.Qualified(syntax.Amount(0, cap.unit, self.selection()), (cap,))
        elif found := self.take(rf"(?:at least )?{_NUMBER} (different )?{_UNIT}( in all)?"):
            if not found[4] and not self.sees(f"from|{_FILTER_WORDS}"):
                self.fail("“in all” (every course counts) or “from” and the courses")
            amount, unit = _amount(found[1], found[3])
            rule = syntax.Amount(amount, unit, self.optional_selection(), bool(found[2]), bool(found[4]))
        elif self.take(rf"{_NUMBER}(?= {_WORD} (?:from|in all))"):
            self.fail("“courses” or “credits”")
        else:
            return self.either()
        if self.sees("and|or"):
            self.fail("a comma, or brackets that show what belongs together")
        return rule

    def group(self, count_word: str) -> Rule:
        parts = self.parts()
        words = {"all": len(parts), "any": 1}
        count = words.get(count_word.lower()) or _number(count_word)
        if count != int(count) or count > len(parts):
            raise InputError(f"the rule asks for {count_word} of a list of {len(parts)}")
        return syntax.Group(int(count), tuple(parts))

    def parts(self) -> list[Rule]:
        """`A, B, C` or `(A, B, C)`. An opening bracket may also belong to the first part: `(A or B), C`."""
        if not self.take(r"\("):
            return self.listed(self.part)
        parts = self.bracketed(lambda: self.listed(self.rule if self.is_single_item() else self.part))
        if len(parts) == 1 and not self.sees(_OF_WHICH) and self.take(","):
            parts += self.listed(self.part)
        return parts

    def is_single_item(self) -> bool:
        """Whether the bracket that has just been opened holds one rule, and not a list."""
        if self.sees(rf"(?:all|any|{_NUMBER}) of|(?:an )?average|up to|at least|{_NUMBER} (?:different|{_UNIT})"):
            return True
        depth = 0
        for sign in re.findall(rf"""{_REFERENCE.replace("(", "(?:")}|"[^"]*"|[(),;]""", self.text[self.position :]):
            depth += (sign == "(") - (sign == ")")
            if depth < 0 or (depth == 0 and sign in (",", ";")):
                return sign != ","
        return True

    def either(self) -> Rule:
        options = [[self.part()]]
        while found := self.take("(and|or)"):
            if found[1].lower() == "or":
                options.append([])
            options[-1].append(self.part())
        joined = [parts[0] if len(parts) == 1 else syntax.Group(len(parts), tuple(parts)) for parts in options]
        return joined[0] if len(joined) == 1 else syntax.Group(1, tuple(joined))

    def part(self) -> Rule:
        if self.take(r"\("):
            return self.bracketed(self.rule)
        if found := self.take(_REFERENCE):
            return syntax.Reference(found[1].strip())
        if self.take("approval"):
            return syntax.Approval()
        course = syntax.Course(self.name("a course, a [requirement] or a rule in brackets"))
        if self.sees("graded|taken|with|not|>=|≥"):
            return syntax.Qualified(course, (syntax.Each(self.intersection()),))
        return course

    def clause(self) -> Clause:
        if found := self.take(rf"at (least|most) {_NUMBER} (courses?|credits?|ECTS|departments?)"):
            return syntax.Limit(found[1].lower() == "least", *_amount(found[2], found[3]), self.optional_selection())
        if self.take("each"):
            return syntax.Each(self.selection())
        if self.take("by semester"):
            return syntax.Deadline(int(self.expect(r"[1-9]\d?", "the number of a semester")[0]))
        if self.take("parts may share courses"):
            return syntax.PartsShare()
        if self.take("may share(?: courses)? with"):
            return syntax.Sharing(self.share_targets())
        if found := self.take(rf"may share (?:at most {_NUMBER}|no) {_UNIT} with"):
            return syntax.Sharing(self.share_targets(), *_amount(found[1] or "0", found[2]))
        return self.fail("“at least”, “at most”, “each”, “by semester”, “may share” or “parts may share courses”")

    def share_targets(self) -> tuple[syntax.ShareTarget, ...]:
        return () if self.take("other programmes") else tuple(self.listed(self.share_target))

    def share_target(self) -> syntax.ShareTarget:
        if self.take("any requirement"):
            return syntax.ShareTarget("", "")
        if self.take("programme"):
            return syntax.ShareTarget(self.name("a programme"), "")
        found = self.expect(_REFERENCE, "a [requirement], “any requirement”, “programme” or “other programmes”")
        programme, _, requirement = found[1].rpartition(":")
        return syntax.ShareTarget(programme.strip(), requirement.strip())

    def optional_selection(self) -> Selection:
        if self.sees("except"):
            return self.without_exceptions(syntax.AnyCourse())
        return self.selection() if self.take("from") or self.sees(_FILTER_WORDS) else syntax.AnyCourse()

    def selection(self) -> Selection:
        return self.without_exceptions(self.union())

    def without_exceptions(self, chosen: Selection) -> Selection:
        return syntax.Intersection((chosen, syntax.Not(self.union()))) if self.take("except") else chosen

    def union(self) -> Selection:
        parts = self.listed(self.intersection)
        return parts[0] if len(parts) == 1 else syntax.Union(tuple(parts))

    def intersection(self) -> Selection:
        parts = [self.filter()]
        while self.sees(rf"{_FILTER_WORDS}|\(|>=|≥"):
            parts.append(self.filter())
        return parts[0] if len(parts) == 1 else syntax.Intersection(tuple(parts))

    def filter(self) -> Selection:
        if self.take(r"\("):
            return self.bracketed(self.selection)
        if self.take("not"):
            with self.nested():
                return syntax.Not(self.filter())
        if self.take("taken with or after"):
            with self.nested():
                return syntax.TakenAfter(self.filter())
        return self.result_filter() or self.catalogue_filter()

    def result_filter(self) -> Selection | None:
        if self.take(">=|≥"):
            return syntax.Graded(self.grade())
        if self.take("graded"):
            grade = self.grade()
            self.expect("or better", "“or better”")
            return syntax.Graded(grade)
        if self.take("with a grade"):
            return syntax.Graded("")
        if self.take("by transfer"):
            return syntax.Transferred()
        return syntax.TakenIn(self.name("a term")) if self.take("taken in") else None

    def catalogue_filter(self) -> Selection:
        if found := self.take(_REFERENCE):
            return syntax.Reference(found[1].strip())
        if self.take("any course"):
            return syntax.AnyCourse()
        if self.take("department"):
            return syntax.Department(self.name("a department"))
        if self.take("tagged"):
            return syntax.Tagged(self.name("a tag"))
        if self.take("level"):
            return self.between("level")
        if self.take("numbered"):
            return self.between("number")
        if self.take("worth"):
            worth = self.between("credits")
            self.expect("credits?|ECTS", "“credits”")
            return worth
        return syntax.Course(self.name("a course, or a word such as “department”, “level” or “tagged”"))

    def between(self, column: Literal["level", "number", "credits"]) -> Selection:
        found = self.expect(rf"{_NUMBER}(?: to {_NUMBER}|( or (?:above|more))|( or (?:below|fewer)))?", "a number")
        low, high = _number(found[1]), _number(found[2] or found[1])
        return syntax.Between(column, -inf if found[4] else low, inf if found[3] else high)


def _number(text: str) -> float:
    return _NUMBER_WORDS.index(text.lower()) if text.isalpha() else float(text.replace(",", "."))


def _amount(number: str, word: str) -> tuple[float, Unit]:
    unit = {"cou": Unit.COURSES, "dep": Unit.DEPARTMENTS}.get(word[:3].lower(), Unit.CREDITS)
    if unit != Unit.CREDITS and _number(number) % 1:
        raise InputError(f"“{number} {word}” is not a whole number")
    return _number(number), unit
