"""What a plan takes for granted about future grades and approvals, beyond that every course is passed."""

from collections.abc import Container, Iterator, Sequence
from math import ceil, inf, isnan

import numpy as np

from recommendations.engine.degrees import tree
from recommendations.engine.degrees.audit import Audit
from recommendations.engine.degrees.passes import Stage
from recommendations.engine.degrees.tally import weights_in_average
from recommendations.engine.eligibility import MET
from recommendations.engine.expressions import Average, Needs, leaves
from recommendations.engine.linear import TOLERANCE
from recommendations.engine.planner.context import Placed, PlanContext
from recommendations.engine.planner.problems import Problem, ProblemKind


def suppositions(context: PlanContext, planned: Sequence[Placed], audit: Audit) -> list[Problem]:
    """`audit` is that of the plan. An average that any passing grades would reach is left out."""
    scale = context.catalogue.institution.scale
    grades: dict[str, float] = {}
    for course_id, points in [*_grades_for_degree(audit), *_grades_for_prerequisites(context, planned)]:
        grades[course_id] = max(points, grades.get(course_id, scale.passing), key=scale.quality)
    letters = {points: letter for letter, points in reversed(list(scale.letters.items()))}
    found = [
        Problem(ProblemKind.SUPPOSES_GRADE, course_id, name=letters.get(points, f"{points:g}"), limit=points)
        for course_id, points in sorted(grades.items())
        if points != scale.passing
    ]
    found += (
        [Problem(ProblemKind.MET_ELSEWHERE, course_id) for course_id in audit.unconfirmed]
        if context.elsewhere.any()
        else []
    )
    averages = [*_averages_for_prerequisites(context, planned)]
    for node in _conditions_relied_on(audit):
        if node.kind is tree.Kind.AVERAGE:
            needed = _Grades(context, _ahead(context, planned), node.matcher.courses).needed_for(node.amount)
            averages.append(Problem(ProblemKind.SUPPOSES_AVERAGE, name=node.label, amount=needed, limit=node.amount))
        elif node in audit.today.unmet:
            found.append(Problem(ProblemKind.SUPPOSES_APPROVAL, name=node.label))
    return found + [one for one in averages if scale.quality(scale.passing) < scale.quality(one.amount) <= 1]


def averages_out_of_reach(context: PlanContext, planned: Sequence[Placed]) -> Iterator[Problem]:
    """The degree's minimum averages that even the best grades in all that is ahead would not reach."""
    scale = context.catalogue.institution.scale
    for node in context.audit.today.unmet if context.audit.rulebook.conditions else ():
        if node.kind is tree.Kind.AVERAGE and node.is_compulsory:
            best = _Grades(context, _ahead(context, planned), node.matcher.courses).at_best()
            if not scale.quality(best) >= scale.quality(node.amount) - TOLERANCE:
                shown = scale.worst if isnan(best) else best
                yield Problem(ProblemKind.AVERAGE_OUT_OF_REACH, name=node.label, amount=shown, limit=node.amount)


class _Grades:
    """The grades among the courses `among` that will stay in the average, and the weight of the results `ahead`."""

    def __init__(self, context: PlanContext, ahead: list[str], among: Container[str]) -> None:
        catalogue, rule = context.catalogue, context.catalogue.institution.average
        self._scale, ahead = catalogue.institution.scale, [course_id for course_id in ahead if course_id in among]
        weights = weights_in_average(context.audit.source, 0, among)
        if rule.attempts != "all":
            replaced = [catalogue.index[course_id] for course_id in ahead if not context.is_repeatable(course_id)]
            weights = weights * ~np.isin(context.history.records.course, replaced)
        quality = np.nan_to_num(self._scale.quality(context.history.transcript.points))
        self._total, self._weight = float(weights @ quality), float(weights.sum())
        self._ahead = sum(map(context.credits_of, ahead)) if rule.weighted else len(ahead)

    def at_best(self) -> float:
        """NaN where there would be no grade at all."""
        if not self._weight + self._ahead:
            return float("nan")
        return float(self._scale.from_quality((self._total + self._ahead) / (self._weight + self._ahead)))

    def needed_for(self, points: float) -> float:
        """The average that the results ahead must have, rounded towards the best grade. It may be off the scale."""
        sign = 1 if self._scale.best > self._scale.worst else -1
        if not self._ahead:
            return -sign * inf
        quality = (self._scale.quality(points) * (self._weight + self._ahead) - self._total) / self._ahead
        return sign * ceil(sign * float(self._scale.from_quality(quality)) * 100 - TOLERANCE) / 100


def _ahead(context: PlanContext, planned: Sequence[Placed], before: float = inf) -> list[str]:
    """The courses whose results are still to come, up to the term at the place `before`."""
    running = dict.fromkeys([*context.in_progress[0], *context.booked])
    return [
        *(name for name in running if context.under_way.get(name, 0) <= before),
        *(name for name, place in planned if place + context.span_of(name) <= before),
    ]


def _conditions_relied_on(audit: Audit) -> Iterator[tree.Node]:
    """Those that are compulsory, and those that are counted in a choice that is not met today."""
    chosen = {part for assignment in audit.ahead.assignments for part in assignment.allocation.chosen}
    for node in audit.rulebook.conditions:
        is_counted = all(one in chosen for one in node.path if one.parent and one.parent.is_choice)
        if node.is_compulsory or (is_counted and any(audit.today.missing.get(one) for one in node.path)):
            yield node


def _grades_for_degree(audit: Audit) -> Iterator[tuple[str, float]]:
    tally = audit.ahead
    counted = dict(tally.claims)
    for assignment in tally.assignments:
        counted |= {
            leaf: [assignment.positions[at] for at in own] for leaf, own in assignment.allocation.counted.items()
        }
    for leaf, positions in counted.items():
        for one in (tally.passes[position] for position in positions):
            is_open = Stage.DONE < one.stage < Stage.UNCONFIRMED
            if leaf.minimum_grade is not None and is_open and not (one.today and leaf.minimum_grade in one.today.meets):
                yield one.course_id, leaf.minimum_grade


def _grades_for_prerequisites(context: PlanContext, planned: Sequence[Placed]) -> Iterator[tuple[str, float]]:
    scale = context.catalogue.institution.scale
    for course_id, place in planned:
        for leaf in leaves(context.remaining(context.rules(course_id)[0], level=MET)):
            if isinstance(leaf, Needs) and leaf.min_grade and leaf.course_id in _ahead(context, planned, place):
                yield leaf.course_id, scale.points(leaf.min_grade)


def _averages_for_prerequisites(context: PlanContext, planned: Sequence[Placed]) -> Iterator[Problem]:
    catalogue, before = context.catalogue, None
    for course_id, place in planned:
        rule = context.rules(course_id)[0]
        if any(isinstance(leaf, Average) for leaf in leaves(rule)):
            before = before or context.facts(planned, max(at for _, at in planned) + 1)[0]
            facts = before.sure[:, place].copy()
            facts[[row for leaf, row in catalogue.other_leaves.items() if isinstance(leaf, Average)]] = False
            for leaf in leaves(context.unmet(rule, facts)):
                if isinstance(leaf, Average):
                    points = catalogue.institution.scale.points(leaf.min_grade)
                    needed = _Grades(context, _ahead(context, planned, place), catalogue.index).needed_for(points)
                    yield Problem(
                        ProblemKind.SUPPOSES_AVERAGE, course_id, context.terms[place], amount=needed, limit=points
                    )
