"""A programme's rules, joined into one tree of requirements with every name looked up.

The leaves of the tree hold courses. Amounts that are missing are compared in credits, so each node and limit that counts
something else has a `weight`: the credits that one of its units stands for.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from enum import Enum, auto
from functools import cached_property
from math import isnan
from typing import NamedTuple

from recommendations.engine.degrees import syntax
from recommendations.engine.degrees.lookup import Lookup, spelling
from recommendations.engine.degrees.matching import Listed, Matcher, ResultTest, excluding, joined
from recommendations.engine.degrees.parsing import parse_rule
from recommendations.engine.degrees.syntax import Unit
from recommendations.engine.errors import InputError

MAX_NODES, MAX_DEPTH = 10_000, 40
# A course without credits is still missing.
LEAST_WEIGHT = 0.1
# An average or an approval that is not met only breaks ties between alternatives that have the same courses missing.
CONDITION_WEIGHT = 0.01


class Row(NamedTuple):
    """A named requirement. `rule` is the text from the table `rules`, or what a row of `requirements` means."""

    name: str
    rule: str | syntax.Rule
    note: str = ""


class Kind(Enum):
    # A leaf that asks for one named course.
    COURSE = auto()
    # A leaf that asks for so many courses or credits.
    AMOUNT = auto()
    GROUP = auto()
    AVERAGE = auto()
    APPROVAL = auto()


@dataclass(eq=False)
class Limit:
    """An "at least" or "at most" clause, about the courses in `leaves`."""

    written: syntax.Limit
    matcher: Matcher
    weight: float
    leaves: tuple["Node", ...]

    @property
    def unit(self) -> Unit:
        return self.written.unit

    @property
    def amount(self) -> float:
        return self.written.amount


@dataclass(eq=False)
class Node:
    """A requirement, or an unnamed part of one. `amount` counts courses, credits or parts, or is a minimum average."""

    kind: Kind
    programme: str
    written: syntax.Rule
    unit: Unit
    amount: float = 1
    weight: float = 1
    matcher: Matcher = field(default_factory=lambda: Listed(frozenset()))
    parts: tuple["Node", ...] = ()
    name: str = ""
    note: str = ""
    course_id: str = ""
    # Whether repeats of a course are left out.
    different: bool = False
    # Whether it counts every course that matches, whatever else uses it.
    total: bool = False
    takes_any_course: bool = False
    minimums: tuple[Limit, ...] = ()
    caps: tuple[Limit, ...] = ()
    deadline: int | None = None
    sharing: tuple[syntax.Sharing, ...] = ()
    parts_share: bool = False
    # Whether it is an average or an approval that is an alternative to courses.
    replaces_courses: bool = False
    # In points: the best grade that a leaf asks of any of its courses.
    minimum_grade: float | None = None
    parent: "Node | None" = field(default=None, repr=False)

    def walk(self) -> Iterator["Node"]:
        """This node and all below it, in the order written."""
        yield self
        for part in self.parts:
            yield from part.walk()

    @cached_property
    def leaves(self) -> tuple["Node", ...]:
        return tuple(node for node in self.walk() if node.kind in (Kind.COURSE, Kind.AMOUNT))

    @cached_property
    def path(self) -> tuple["Node", ...]:
        """This node and all above it, the nearest first."""
        return (self, *self.parent.path) if self.parent else (self,)

    @cached_property
    def is_choice(self) -> bool:
        return self.kind is Kind.GROUP and self.amount < len(self.parts)

    @cached_property
    def is_compulsory(self) -> bool:
        return not any(node.is_choice for node in self.path[1:])

    @cached_property
    def label(self) -> str:
        """The name of the nearest requirement that has one."""
        return next((node.name for node in self.path if node.name), "")

    @property
    def size(self) -> float:
        """The credits that are missing while nothing counts."""
        own = self.amount * self.weight if self.kind in (Kind.COURSE, Kind.AMOUNT) else self.weight
        if self.kind is Kind.GROUP:
            own = sum(sorted(part.size for part in self.parts)[: int(self.amount)])
        return max([own, *(limit.amount * limit.weight for limit in self.minimums)])


class RuleProblem(InputError):
    """A rule that cannot be used. `cause` is the message without the place."""

    def __init__(self, programme: str, requirement: str, cause: str) -> None:
        super().__init__(f"The rule for “{requirement}” in {programme} cannot be used: {cause}.")
        self.requirement, self.cause = requirement, cause


class Tree:
    """`root` asks for every row that no other row names. `lists` are the groups of the table `curriculum`.

    `problems` are for the import and the admin to refuse. Stored rules can still come to have them, as when a course
    leaves the catalogue, and must not take other programmes' pages down. So a name that is not known matches nothing, and
    rules that cannot be read become one requirement that nobody meets and whose note says why.
    """

    def __init__(self, programme: str, rows: Sequence[Row], lists: Mapping[str, Sequence[str]], lookup: Lookup) -> None:
        self.programme, self._lookup, self._scale = programme, lookup, lookup.scale
        self.problems: list[RuleProblem] = []
        self._lists = {spelling(name): frozenset(course_ids) for name, course_ids in lists.items()}
        self._rows = {spelling(row.name): row for row in reversed(rows)}
        self._open: list[str] = []
        self._count = self._depth = 0
        self._named_as_part: set[str] = set()
        try:
            parts = self._top(rows)
        except RuleProblem as problem:
            self.problems = [problem]
            written = syntax.Amount(1, Unit.COURSES, syntax.Reference(problem.requirement))
            parts = (Node(Kind.AMOUNT, programme, written, Unit.COURSES, name=problem.requirement, note=str(problem)),)
        self.root = Node(Kind.GROUP, programme, syntax.Group(0, ()), Unit.PARTS, len(parts), parts=parts)
        for node in self.root.walk():
            for part in node.parts:
                part.parent = node

    def named(self, name: str) -> list[Node]:
        return [node for node in self.root.walk() if node.name and spelling(node.name) == spelling(name)]

    def _top(self, rows: Sequence[Row]) -> tuple[Node, ...]:
        for row in rows:
            if self._rows[spelling(row.name)] is not row:
                raise RuleProblem(self.programme, row.name, "another requirement has the same name")
        built = {key: self._row(key, []) for key in (spelling(row.name) for row in rows)}
        return tuple(node for key, node in built.items() if key not in self._named_as_part)

    def _row(self, key: str, each: list[Matcher]) -> Node:
        row = self._rows[key]
        if row.name in self._open:
            raise self._problem(f"it refers to itself through [{row.name}]")
        self._open.append(row.name)
        try:
            rule = parse_rule(row.rule) if isinstance(row.rule, str) else row.rule
        except InputError as error:
            raise self._problem(str(error)) from error
        node = self._node(rule, each)
        self._open.pop()
        if node.name:
            node = self._wrapped(node)
        node.name, node.note, node.written = row.name, row.note, rule
        return node

    def _problem(self, cause: str) -> RuleProblem:
        return RuleProblem(self.programme, self._open[-1], cause)

    def _wrapped(self, node: Node) -> Node:
        return Node(Kind.GROUP, self.programme, node.written, Unit.PARTS, parts=(node,))

    def _node(self, rule: syntax.Rule, each: list[Matcher]) -> Node:
        """`each` has what the rules above ask of every course."""
        self._count, self._depth = self._count + 1, self._depth + 1
        if self._count > MAX_NODES or self._depth > MAX_DEPTH:
            raise self._problem(f"a programme's rules may have {MAX_NODES:,} parts, nested up to {MAX_DEPTH} deep")
        node = self._built(rule, each)
        self._depth -= 1
        return node

    def _built(self, rule: syntax.Rule, each: list[Matcher]) -> Node:
        match rule:
            case syntax.Course(typed):
                node = self._amount(rule, syntax.Amount(1, Unit.COURSES, rule), each)
                node.kind, node.course_id = Kind.COURSE, self._lookup.find(typed) or typed
                return node
            case syntax.Amount():
                return self._amount(rule, rule, each)
            case syntax.Reference(name):
                self._named_as_part.add(self._key(name))
                return self._row(self._key(name), each)
            case syntax.Group():
                return self._group(rule, each)
            case syntax.MinimumAverage():
                return self._average(rule)
            case syntax.Approval():
                return Node(Kind.APPROVAL, self.programme, rule, Unit.APPROVAL, 1, CONDITION_WEIGHT)
            case syntax.Qualified():
                return self._qualified(rule, each)

    def _average(self, rule: syntax.MinimumAverage) -> Node:
        matcher = self._matcher(rule.selection)
        if matcher.filters:
            raise self._problem("an average can only be limited to courses, not to grades, transfers or terms")
        return Node(
            Kind.AVERAGE, self.programme, rule, Unit.AVERAGE, self._points(rule.grade), CONDITION_WEIGHT, matcher
        )

    def _amount(self, written: syntax.Rule, rule: syntax.Amount, each: list[Matcher]) -> Node:
        matcher = joined([self._matcher(rule.selection), *each], needs_all=True)
        weight = self._weight(rule.unit, matcher.courses)
        node = Node(Kind.AMOUNT, self.programme, written, rule.unit, rule.amount, weight, matcher)
        node.different, node.total = rule.different, rule.total
        node.takes_any_course = rule.selection == syntax.AnyCourse() and not each
        grades = [result.points for result in matcher.filters if result.points is not None]
        node.minimum_grade = max(grades, key=self._scale.quality, default=None)
        return node

    def _group(self, rule: syntax.Group, each: list[Matcher]) -> Node:
        courses = tuple(part for part in rule.parts if isinstance(part, syntax.Course))
        if rule.count < len(courses) == len(rule.parts):
            # A choice among plain courses is one leaf, which keeps the search for the best allocation small.
            return self._amount(
                rule, syntax.Amount(rule.count, Unit.COURSES, syntax.Union(courses), rule.count > 1), each
            )
        parts = tuple(self._node(part, each) for part in rule.parts)
        if len(parts) > sum(bool(part.leaves) for part in parts) >= rule.count:
            # An average or an approval that could replace courses is not taken for granted: until it is met, they are due.
            dearest = max((part.size for part in parts), default=0)
            for condition in (node for part in parts if not part.leaves for node in part.walk()):
                condition.weight, condition.replaces_courses = dearest + 1, True
        return Node(Kind.GROUP, self.programme, rule, Unit.PARTS, rule.count, parts=parts)

    def _qualified(self, rule: syntax.Qualified, each: list[Matcher]) -> Node:
        own = [self._matcher(clause.selection) for clause in rule.clauses if isinstance(clause, syntax.Each)]
        node = self._node(rule.rule, each + own)
        if node.name or isinstance(node.written, syntax.Qualified):
            node = self._wrapped(node)
        node.written = rule
        for clause in rule.clauses:
            match clause:
                case syntax.Limit(at_least=True):
                    node.minimums += (self._limit(clause, node),)
                case syntax.Limit():
                    node.caps += (self._limit(clause, node),)
                case syntax.Deadline(semester):
                    node.deadline = semester
                case syntax.Sharing():
                    node.sharing += (clause,)
                case syntax.PartsShare():
                    node.parts_share = True
        return node

    def _limit(self, clause: syntax.Limit, node: Node) -> Limit:
        leaves = tuple(leaf for leaf in node.leaves if leaf is node or not leaf.total)
        if not leaves:
            raise self._problem("“at least” and “at most” belong directly after a rule that counts courses")
        matcher = self._matcher(clause.selection)
        courses = matcher.courses & frozenset[str]().union(*(leaf.matcher.courses for leaf in leaves))
        return Limit(clause, matcher, self._weight(clause.unit, courses), leaves)

    def _weight(self, unit: Unit, course_ids: frozenset[str]) -> float:
        return 1 if unit == Unit.CREDITS else max(self._lookup.usual_credits(course_ids), LEAST_WEIGHT)

    def _matcher(self, selection: syntax.Selection) -> Matcher:
        lookup = self._lookup
        match selection:
            case syntax.Course(typed):
                found = lookup.find(typed)
                return self._listed(frozenset([found] if found else []), f"the catalogue has no course “{typed}”")
            case syntax.Department(name):
                return self._listed(lookup.in_department(name), f"no course is in the department “{name}”")
            case syntax.Tagged(tag):
                return self._listed(lookup.tagged(tag), f"no course has the tag “{tag}”")
            case syntax.Between():
                return Listed(lookup.between(selection))
            case syntax.AnyCourse():
                return Listed(lookup.everything)
            case syntax.Reference(name):
                return Listed(self._courses_of(name))
            case syntax.Not(part):
                return excluding(self._matcher(part), lookup.everything)
            case syntax.Union(parts) | syntax.Intersection(parts):
                return joined([self._matcher(part) for part in parts], isinstance(selection, syntax.Intersection))
            case syntax.Graded(grade) if grade:
                return ResultTest(lookup.everything, selection, points=self._points(grade))
            case syntax.TakenIn(term):
                if spelling(term) not in lookup.terms:
                    self.problems.append(self._problem(f"there is no term “{term}”"))
                return ResultTest(lookup.everything, selection, term=lookup.terms.get(spelling(term)))
            case syntax.TakenAfter(first):
                return ResultTest(lookup.everything, selection, first=self._matcher(first))
            case _:
                return ResultTest(lookup.everything, selection)

    def _listed(self, course_ids: frozenset[str], complaint: str) -> Matcher:
        if not course_ids:
            self.problems.append(self._problem(complaint))
        return Listed(course_ids)

    def _courses_of(self, name: str) -> frozenset[str]:
        if spelling(name) not in self._lists:
            leaves = self._row(self._key(name), []).leaves
            self._lists[spelling(name)] = frozenset[str]().union(*(leaf.matcher.courses for leaf in leaves))
        return self._lists[spelling(name)]

    def _key(self, name: str) -> str:
        if spelling(name) in self._rows:
            return spelling(name)
        if spelling(name) in self._lists:
            raise self._problem(f"[{name}] is only a list of courses, so say how many, as in “2 courses from [{name}]”")
        close = get_close_matches(name, [row.name for row in self._rows.values()], 1)
        raise self._problem(f"there is no requirement [{name}]" + "".join(f"; did you mean [{one}]" for one in close))

    def _points(self, grade: str) -> float:
        points = self._scale.points(grade if grade in self._scale.letters else grade.upper().replace("−", "-"))
        if isnan(points) or not self._scale.holds(points):
            self.problems.append(self._problem(f"“{grade}” is not a grade on the institution's scale"))
        return points
