"""What staff tick by hand: a requirement that asks for approval, or a deadline that they lift for one student.

An advisor's approval is within their scope, and goes into the student's timeline.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from recommendations.advising.casework.inputs import signature
from recommendations.advising.casework.models import Decision
from recommendations.advising.guidance.inputs import written
from recommendations.advising.people.access import Viewer, advisee_or_404
from recommendations.engine.curricula import Curriculum
from recommendations.engine.degrees.lookup import spelling
from recommendations.engine.degrees.tree import Kind, Node
from recommendations.engine.errors import InputError
from recommendations.records.changes import announce
from recommendations.records.models import Approval, Student
from recommendations.runs import histories


class Approvable(NamedTuple):
    """`approval` is set once it has been given. With `lifts_deadline`, it lifts a deadline and meets nothing."""

    programme: str
    requirement: str
    lifts_deadline: bool
    approval: Approval | None

    @property
    def name(self) -> str:
        return f"{self.programme}: {self.requirement}"

    @property
    def label(self) -> str:
        return _("Lift the deadline of “%(name)s”") % {"name": self.name} if self.lifts_deadline else self.name


def approvable_nodes(curricula: Iterable[Curriculum]) -> Iterator[Node]:
    nodes = (node for curriculum in curricula for node in curriculum.tree.root.walk())
    return (node for node in nodes if node.kind is Kind.APPROVAL or node.deadline)


def approvable(student: Student) -> list[Approvable]:
    """What staff could approve in the student's programmes, and what they have approved. The rules' order is kept."""
    given = {(one.programme, spelling(one.requirement)): one for one in student.approvals.order_by("pk")}
    found: dict[tuple[str, str], Approvable] = {}
    for node in approvable_nodes(histories.history_of(student.pk).curricula()):
        key = (node.programme, spelling(node.label))
        found[key] = Approvable(node.programme, node.label, node.kind is not Kind.APPROVAL, given.get(key))
    # An approval outlives a change of programme or of the rules, and must stay within reach to be withdrawn.
    earlier = [Approvable(one.programme, one.requirement, False, one) for key, one in given.items() if key not in found]
    return [*found.values(), *earlier]


def find_approvable(student: Student, programme: str, requirement: str) -> Approvable:
    options = approvable(student)
    for option in options:
        if (option.programme, spelling(option.requirement)) == (programme, spelling(requirement)):
            return option
    if not options:
        raise InputError(_("This student's programmes have nothing that staff approve by hand."))
    names = ", ".join(option.name for option in options)
    raise InputError(_("For this student, staff can approve only these: %(names)s.") % {"names": names})


@transaction.atomic
def approve(viewer: Viewer, student_id: str, programme: str, requirement: str, reason: str) -> Approval:
    """The student sees it at once, with `reason`."""
    student, by = advisee_or_404(viewer, student_id), signature(viewer)
    found = find_approvable(student, programme, requirement)
    reason = written(reason, _("Give a reason. The student will see it."))
    approval, _created = student.approvals.update_or_create(
        defaults={"reason": reason, "granted_by": by, "granted_at": timezone.now()},
        programme=found.programme,
        requirement=(found.approval or found).requirement,
    )
    student.decisions.create(action=Decision.Action.APPROVED, course=found.label, reason=reason, actor_name=by)
    announce("edit", [student.pk], False)
    return approval


@transaction.atomic
def withdraw(viewer: Viewer, student_id: str, programme: str, requirement: str) -> None:
    student = advisee_or_404(viewer, student_id)
    found = find_approvable(student, programme, requirement)
    if found.approval:
        found.approval.delete()
        student.decisions.create(action=Decision.Action.WITHDRAWN, course=found.label, actor_name=signature(viewer))
        announce("edit", [student.pk], False)
