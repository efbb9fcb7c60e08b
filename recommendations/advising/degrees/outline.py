"""An audit in the reader's language, as plain data. Pages show it, the API serves it, and a sign-off stores it."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from recommendations.advising import phrases
from recommendations.engine.catalogue import Catalogue
from recommendations.engine.degrees.audit import Audit, Basis, Item, Requirement, Stage, Unit
from recommendations.engine.degrees.wording import Wording


@dataclass(frozen=True)
class CourseLine:
    """`stage` is a `Stage`'s name in lower case. `remarks` say how the course counts, or why it does not."""

    course_id: str
    title: str
    stage: str
    credits: float
    through: tuple[str, ...]
    basis: str
    remarks: list[str]


@dataclass(frozen=True)
class RequirementLine:
    """The amounts are in `unit` and add up to `needed`. `stage` is that at which the requirement is met.

    `rule`, `status`, `lacks` and `conditions` are text. An alternative that is not `chosen` is shown but not counted.
    """

    programme: str
    name: str
    note: str
    rule: str
    status: str
    lacks: str
    conditions: list[str]
    unit: str
    needed: float
    done: float
    in_progress: float
    planned: float
    unconfirmed: float
    missing: float
    stage: str
    chosen: bool
    total: bool
    items: list[CourseLine]
    parts: list["RequirementLine"]


@dataclass(frozen=True)
class ProgrammeLine:
    programme: str
    title: str
    kind: str
    complete: bool
    requirements: list[RequirementLine]


@dataclass(frozen=True)
class Outline:
    """`others` count for no requirement but a total. Unless it is `exact`, less may be missing than is shown."""

    programmes: list[ProgrammeLine]
    others: list[CourseLine]
    exact: bool

    @property
    def requirements(self) -> list[RequirementLine]:
        return [requirement for programme in self.programmes for requirement in programme.requirements]


def wording_for(catalogue: Catalogue) -> Wording:
    return Wording(catalogue, _, ngettext, phrases.number)


def outline_of(audit: Audit) -> Outline:
    writer = _Writer(audit)
    programmes = [
        ProgrammeLine(one.programme, one.title, one.kind, one.complete, writer.requirements(one.requirements))
        for one in audit.programmes
    ]
    return Outline(programmes, [writer.unused(item) for item in audit.others], audit.exact)


def course_line(item: Item, catalogue: Catalogue, *remarks: str) -> CourseLine:
    own = {
        Basis.TRANSFER: _("transferred"),
        Basis.CREDITED: _("credited by staff"),
        Basis.MET: _("waived, without credits"),
        Basis.LOW_GRADE: _("passed, but not with the result that is asked for here"),
        Basis.NOT_COUNTED: _("passed, but it does not count here"),
    }
    through = ", ".join(map(catalogue.title, item.through))
    all_remarks = [
        through and _("through %(courses)s") % {"courses": through},
        own.get(item.basis, ""),
        _("seems to have been met elsewhere") if item.stage == Stage.UNCONFIRMED else "",
        *remarks,
    ]
    title, stage = catalogue.title(item.course_id), item.stage.name.lower()
    return CourseLine(
        item.course_id, title, stage, item.credits, item.through, item.basis, list(filter(None, all_remarks))
    )


class _Writer:
    def __init__(self, audit: Audit) -> None:
        self.audit, self.words = audit, wording_for(audit.catalogue)
        # By course id, the names of the requirements that count it. Totals count everything, and are left out.
        self.counted_by: dict[str, list[str]] = defaultdict(list)
        self.named = {(one.programme, one.name): one for top in audit.requirements for one in top.walk()}
        for requirement in audit.requirements:
            self._note_counted(requirement, requirement.name)

    def requirements(self, requirements: Iterable[Requirement], parent_name: str = "") -> list[RequirementLine]:
        return [self._requirement(one, one.name or parent_name) for one in requirements]

    def unused(self, item: Item) -> CourseLine:
        """A course that no requirement counts, with the reason where one of them lists it."""
        leaves = (leaf for leaf in self.audit.rulebook.leaves if not leaf.total)
        listing = [self.named[leaf.programme, leaf.label] for leaf in leaves if item.course_id in leaf.matcher.courses]
        remarks = []
        if listing:
            if not listing[0].chosen:
                reason = _("belongs to “%(name)s”, an alternative that is not being counted")
            elif listing[0].stage != Stage.MISSING:
                reason = _("“%(name)s” is met without it")
            else:
                reason = _("does not fit the conditions of “%(name)s”")
            remarks.append(reason % {"name": listing[0].name})
        return course_line(item, self.audit.catalogue, *remarks)

    def _note_counted(self, requirement: Requirement, name: str) -> None:
        if requirement.chosen and not requirement.total:
            for item in requirement.items:
                if item.stage != Stage.MISSING:
                    self.counted_by[item.course_id].append(name)
        for part in requirement.parts:
            self._note_counted(part, part.name or name)

    def _requirement(self, requirement: Requirement, name: str) -> RequirementLine:
        words = self.words
        return RequirementLine(
            programme=requirement.programme,
            name=requirement.name,
            note=requirement.note,
            rule=words.rule(requirement.rule),
            status=self._status(requirement),
            lacks=words.missing(requirement) if requirement.name and requirement.chosen else "",
            conditions=[words.condition(condition) for condition in requirement.conditions],
            unit=requirement.unit,
            needed=requirement.needed,
            done=requirement.done,
            in_progress=requirement.in_progress,
            planned=requirement.planned,
            unconfirmed=requirement.unconfirmed,
            missing=requirement.missing,
            stage=requirement.stage.name.lower(),
            chosen=requirement.chosen,
            total=requirement.total,
            items=[self._course(item, requirement, name) for item in requirement.items],
            parts=self.requirements(requirement.parts, name),
        )

    def _course(self, item: Item, requirement: Requirement, name: str) -> CourseLine:
        others = [other for other in dict.fromkeys(self.counted_by[item.course_id]) if other != name]
        if requirement.total or not others:
            return course_line(item, self.audit.catalogue)
        text = _("counts for “%(names)s” instead") if item.stage == Stage.MISSING else _("also counts for “%(names)s”")
        return course_line(item, self.audit.catalogue, text % {"names": ", ".join(others)})

    def _status(self, requirement: Requirement) -> str:
        if requirement.unit == Unit.APPROVAL:
            return _("Approved by staff") if requirement.done else _("Waiting for staff")
        if requirement.unit == Unit.AVERAGE:
            if requirement.average is None:
                return _("No average yet")
            return _("%(average)s so far") % {"average": self.words.average(requirement.average)}
        if requirement.unit == Unit.PARTS:
            count = int(requirement.needed)
            needed = ngettext("%(count)s part", "%(count)s parts", count) % {"count": count}
        else:
            needed = self.words.amount(requirement.needed, requirement.unit)
        return _("%(done)s of %(needed)s") % {"done": phrases.number(requirement.done), "needed": needed}
