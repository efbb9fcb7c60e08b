"""Rules, what is missing, and alerts, in plain words. Pages pass their translation functions; without them it is English."""

from collections.abc import Callable, Iterable, Iterator
from gettext import NullTranslations
from math import floor, inf
from typing import NamedTuple

from recommendations.engine.catalogue import Catalogue
from recommendations.engine.curricula import Curriculum
from recommendations.engine.degrees import syntax
from recommendations.engine.degrees.academic import Alert, AlertKind
from recommendations.engine.degrees.passes import Basis, Stage
from recommendations.engine.degrees.results import Condition, Item, Requirement
from recommendations.engine.degrees.syntax import Unit
from recommendations.engine.degrees.tree import Node

_ENGLISH = NullTranslations()
_ANY = syntax.AnyCourse()


class Line(NamedTuple):
    """A requirement in a programme's read-back. `depth` is 0 for those that are not part of another."""

    depth: int
    name: str
    text: str


class Wording:
    """`number` writes a number. Courses go by their titles or, with `ids`, by their ids."""

    def __init__(
        self,
        catalogue: Catalogue,
        gettext: Callable[[str], str] = _ENGLISH.gettext,
        ngettext: Callable[[str, str, int], str] = _ENGLISH.ngettext,
        number: Callable[[float], str] = "{:g}".format,
        ids: bool = False,
    ) -> None:
        self.catalogue, self.gettext, self.ngettext, self.number, self._ids = catalogue, gettext, ngettext, number, ids

    def read_back(self, curriculum: Curriculum) -> list[Line]:
        def lines(node: Node, depth: int) -> Iterator[Line]:
            if node.name:
                yield Line(depth, node.name, self.rule(node.written))
            for part in node.parts:
                yield from lines(part, depth + bool(node.name))

        return list(lines(curriculum.tree.root, 0))

    def rule(self, rule: syntax.Rule) -> str:
        """A rule as one or more sentences."""
        own, clauses = (rule.rule, rule.clauses) if isinstance(rule, syntax.Qualified) else (rule, ())
        return " ".join(_sentence(text) for text in (self._phrase(own, bracketed=False), *map(self._clause, clauses)))

    def condition(self, condition: Condition) -> str:
        values = {"rule": self._clause(condition.rule), "amount": self.number(condition.amount)}
        return _sentence(self.gettext("%(rule)s (so far: %(amount)s)") % values)

    def missing(self, requirement: Requirement) -> str:
        """What a requirement lacks, after its name. Blank if it lacks nothing."""
        if requirement.stage != Stage.MISSING:
            return ""
        return self.gettext("“%(name)s” still needs %(what)s.") % {
            "name": requirement.name,
            "what": self._lack(requirement),
        }

    def alert(self, alert: Alert) -> str:
        values = {
            "course": self._course(alert.course_id),
            "name": alert.requirement,
            "term": alert.term,
            "amount": self.number(alert.amount),
            "limit": self.number(alert.limit),
        }
        _ = self.gettext
        match alert.kind:
            case AlertKind.NO_ATTEMPTS if alert.bars:
                text = _("Barred: the last attempt at %(course)s was failed.")
            case AlertKind.NO_ATTEMPTS:
                text = _("No attempts are left for %(course)s.")
            case AlertKind.LAST_ATTEMPT if self.catalogue.institution.barred_after_last_attempt:
                text = _("One attempt is left for %(course)s. Failing it would bar further study.")
            case AlertKind.LAST_ATTEMPT:
                text = _("One attempt is left for %(course)s, which is required.")
            case AlertKind.DEADLINE_MISSED:
                text = _("Barred: “%(name)s” was due by the end of %(term)s, semester %(limit)s.")
            case AlertKind.DEADLINE_NEAR:
                text = _("“%(name)s” must be passed by the end of %(term)s, semester %(limit)s.")
            case AlertKind.PROBATION:
                text = _("On probation: the average of %(amount)s is worse than %(limit)s.")
            case AlertKind.NEAR_PROBATION:
                text = _("The average of %(amount)s is close to %(limit)s, where probation begins.")
        if alert.kind in (AlertKind.PROBATION, AlertKind.NEAR_PROBATION):
            values["amount"] = self.average(alert.amount)
        return text % values

    def average(self, points: float) -> str:
        """Cut towards the worst grade, so that 1.999 never reads as a 2 that it does not reach."""
        scale = self.catalogue.institution.scale
        sign = 1 if scale.best > scale.worst else -1
        return self.number(sign * floor(sign * points * 100 + 1e-6) / 100)

    def amount(self, amount: float, unit: Unit) -> str:
        count = 1 if amount == 1 else max(int(amount), 2)
        if unit == Unit.CREDITS:
            text = self.ngettext("%(amount)s credit", "%(amount)s credits", count)
        elif unit == Unit.DEPARTMENTS:
            text = self.ngettext("%(amount)s department", "%(amount)s departments", count)
        else:
            text = self.ngettext("%(amount)s course", "%(amount)s courses", count)
        return text % {"amount": self.number(amount)}

    def _lack(self, requirement: Requirement) -> str:
        _ = self.gettext
        gaps = [self._gap(condition) for condition in requirement.conditions if not condition.met]
        rule = syntax.unqualified(requirement.rule)
        if requirement.unit == Unit.AVERAGE and requirement.average is not None:
            values = {"rule": self._phrase(rule), "average": self.average(requirement.average)}
            return _("%(rule)s, and has %(average)s") % values
        if requirement.unit in (Unit.AVERAGE, Unit.APPROVAL):
            return self._phrase(rule)
        if not requirement.missing:
            return self._all(gaps)
        if requirement.parts:
            own = self._lacking_parts(requirement)
        elif named := [item for item in requirement.items if item.stage == Stage.MISSING]:
            own = self._all(map(self._lacking_course, named))
        elif len(requirement.options) >= requirement.missing:
            own = self._group(int(requirement.missing), [*map(self._lacking_course, requirement.options)])
        else:
            own = self.amount(requirement.missing, requirement.unit)
        return _("%(what)s, including %(some)s") % {"what": own, "some": self._all(gaps)} if gaps else own

    def _gap(self, condition: Condition) -> str:
        """What an "at least" clause still asks for."""
        limit = condition.rule
        text = self._limit(limit, limit.amount - condition.amount)
        if limit.unit == Unit.DEPARTMENTS and condition.amount:
            return self.gettext("%(what)s besides those so far") % {"what": text}
        return text

    def _lacking_course(self, item: Item) -> str:
        _ = self.gettext
        texts = {
            Basis.LOW_GRADE: _("%(course)s with a better result"),
            Basis.NOT_COUNTED: _("%(course)s (passed, but it does not count here)"),
        }
        return texts.get(item.basis, "%(course)s") % {"course": self._course(item.course_id)}

    def _lacking_parts(self, requirement: Requirement) -> str:
        """Of a choice that has been begun, the parts that are counted. Of one that has not, all that would do."""
        lacking = [part for part in requirement.parts if part.stage == Stage.MISSING]
        counted = [part for part in lacking if part.chosen] or lacking
        is_begun = any(one.missing < one.needed for part in counted for one in part.walk())
        texts = [
            self.gettext("%(what)s for “%(name)s”") % {"what": self._lack(part), "name": part.name}
            if part.name
            else self._lack(part)
            for part in (counted if is_begun else lacking)
        ]
        if len(texts) <= requirement.missing:
            return "; ".join(texts)
        return self.gettext("%(count)s of these: %(parts)s") % {
            "count": int(requirement.missing),
            "parts": "; ".join(texts),
        }

    def _phrase(self, rule: syntax.Rule, bracketed: bool = True) -> str:
        _ = self.gettext
        match rule:
            case syntax.Course(course_id):
                return self._course(course_id)
            case syntax.Reference(name):
                return _("“%(name)s”") % {"name": name}
            case syntax.Approval():
                return _("approval by staff")
            case syntax.MinimumAverage(grade, selection):
                text = (
                    _("an average of %(grade)s or better")
                    if selection == _ANY
                    else _("an average of %(grade)s or better in %(courses)s")
                )
                return text % {"grade": grade, "courses": self._selection(selection)}
            case syntax.Amount():
                text = self._amount_rule(rule)
            case syntax.Group(count, parts):
                text = self._group(count, [self._phrase(part) for part in parts])
            case syntax.Qualified(inner, clauses):
                text = "; ".join([self._phrase(inner, bracketed=False), *map(self._clause, clauses)])
        return f"({text})" if bracketed else text

    def _group(self, count: int, parts: list[str]) -> str:
        if count == len(parts):
            return self._all(parts) or self.gettext("nothing")
        if count == 1:
            return self._any(parts)
        return self.gettext("%(count)s of these: %(parts)s") % {"count": count, "parts": ", ".join(parts)}

    def _amount_rule(self, rule: syntax.Amount) -> str:
        _ = self.gettext
        if not rule.amount:
            text = _("optionally %(courses)s")
        elif rule.total:
            text = _("%(amount)s in all") if rule.selection == _ANY else _("%(amount)s in all from %(courses)s")
        else:
            text = _("%(amount)s from %(courses)s")
        text %= {"amount": self.amount(rule.amount, rule.unit), "courses": self._selection(rule.selection)}
        return _("%(rule)s, without repeats") % {"rule": text} if rule.different else text

    def _clause(self, clause: syntax.Clause) -> str:
        _ = self.gettext
        match clause:
            case syntax.Limit():
                text = _("of these, at least %(what)s") if clause.at_least else _("of these, at most %(what)s")
                return text % {"what": self._limit(clause, clause.amount)}
            case syntax.Each(selection):
                return _("only %(courses)s count") % {"courses": self._selection(selection)}
            case syntax.Deadline(semester):
                return _("due by the end of semester %(semester)s") % {"semester": semester}
            case syntax.PartsShare():
                return _("a course may count for several of its parts")
            case syntax.Sharing(targets, most, unit):
                others = self._any(map(self._target, targets)) or _("another programme")
                if most is None:
                    return _("its courses may also count for %(others)s") % {"others": others}
                text = (
                    _("at most %(amount)s may also count for %(others)s")
                    if most
                    else _("none of its courses may also count for %(others)s")
                )
                return text % {"amount": self.amount(most, unit), "others": others}

    def _limit(self, limit: syntax.Limit, amount: float) -> str:
        values = {"amount": self.amount(round(amount, 4), limit.unit), "courses": self._selection(limit.selection)}
        return values["amount"] if limit.selection == _ANY else self.gettext("%(amount)s from %(courses)s") % values

    def _target(self, target: syntax.ShareTarget) -> str:
        _, values = self.gettext, {"name": target.requirement, "programme": target.programme}
        if not target.requirement:
            return target.programme or _("any other requirement")
        return (_("“%(name)s” of %(programme)s") if target.programme else _("“%(name)s”")) % values

    def _selection(self, selection: syntax.Selection) -> str:
        """A noun phrase, such as "courses in the department CS numbered 300 or above"."""
        _ = self.gettext
        match selection:
            case syntax.Course(course_id):
                return self._course(course_id)
            case syntax.Reference(name):
                return _("the courses of “%(name)s”") % {"name": name}
            case syntax.AnyCourse():
                return _("any courses")
            case syntax.Union(parts):
                return self._any(map(self._selection, parts))
            case syntax.Intersection((syntax.Course() | syntax.Reference() | syntax.Union() as head, *rest)):
                subject = f"({self._selection(head)})" if isinstance(head, syntax.Union) else self._selection(head)
                return " ".join([subject, *map(self._quality, rest)])
            case _:
                return _("courses %(quality)s") % {"quality": self._quality(selection)}

    def _quality(self, selection: syntax.Selection) -> str:
        """A phrase that follows the word "courses"."""
        _ = self.gettext
        match selection:
            case syntax.Department(name):
                return _("in the department %(name)s") % {"name": name}
            case syntax.Tagged(tag):
                return _("tagged %(tag)s") % {"tag": tag}
            case syntax.Between(column):
                texts = {"level": _("at level %(span)s"), "number": _("numbered %(span)s")}
                return texts.get(column, _("whose credits are %(span)s")) % {"span": self._span(selection)}
            case syntax.Graded(grade):
                return _("passed with %(grade)s or better") % {"grade": grade} if grade else _("passed with a grade")
            case syntax.Transferred():
                return _("credited by transfer")
            case syntax.Not(syntax.Transferred()):
                return _("not credited by transfer")
            case syntax.TakenIn(term):
                return _("taken in %(term)s") % {"term": term}
            case syntax.TakenAfter(first):
                return _("taken no earlier than the first of %(courses)s") % {"courses": self._selection(first)}
            case syntax.Not(part):
                return _("other than %(courses)s") % {"courses": self._selection(part)}
            case syntax.Intersection(parts):
                return " ".join(self._quality(part) for part in parts if part != _ANY)
            case _:
                return _("that are among (%(courses)s)") % {"courses": self._selection(selection)}

    def _span(self, span: syntax.Between) -> str:
        _, values = self.gettext, {"low": self.number(span.low), "high": self.number(span.high)}
        if span.low == span.high:
            return values["low"]
        open_ended = _("%(low)s or above") if span.high == inf else _("%(high)s or below")
        return (open_ended if inf in (span.high, -span.low) else _("%(low)s to %(high)s")) % values

    def _course(self, typed: str) -> str:
        course_id = self.catalogue.curricula.lookup.find(typed) or typed
        return course_id if self._ids else self.catalogue.title(course_id)

    def _all(self, texts: Iterable[str]) -> str:
        return _listed(list(texts), self.gettext("%(first)s and %(last)s"))

    def _any(self, texts: Iterable[str]) -> str:
        return _listed(list(texts), self.gettext("%(first)s or %(last)s"))


def _listed(texts: list[str], pattern: str) -> str:
    return pattern % {"first": ", ".join(texts[:-1]), "last": texts[-1]} if len(texts) > 1 else "".join(texts)


def _sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:]}."
