"""Signing a student off against today's audit, and withdrawing that. The admin and the API both come here."""

import hashlib
import json
from dataclasses import asdict, dataclass
from typing import Any

from django.contrib.auth.models import User
from django.utils import timezone, translation

from recommendations.advising.casework.inputs import Conflict
from recommendations.advising.casework.screening.completion import completion_of
from recommendations.advising.casework.student.record import transcript_of
from recommendations.advising.clearance.lists import lack_text
from recommendations.advising.clearance.models import Completion, SignOff
from recommendations.advising.degrees.outline import Outline
from recommendations.advising.degrees.progress import DegreeProgress
from recommendations.advising.intentions.records import StudentRecords
from recommendations.engine.errors import InputError
from recommendations.records import changes
from recommendations.records.models import Approval, Student, Waiver

FORMAT = 1
COMMENT_LENGTH = 2_000


@dataclass(frozen=True)
class AuditCopy:
    """A student's audit in English, without their plan. It reads the same after the rules and records have changed."""

    completion: str
    credits: float
    average: str
    standing: str
    alerts: list[str]
    lacking: list[str]
    exceptions: list[str]
    # Each attempt's `term`, `course`, `grade` and `status`, the oldest first.
    results: list[dict[str, str]]
    outline: Outline
    format: int = FORMAT

    @property
    def can_be_signed(self) -> bool:
        return self.completion in (Completion.COMPLETE, Completion.IF_PASSED)

    @property
    def content(self) -> dict[str, Any]:
        return asdict(self)

    @property
    def version(self) -> str:
        """The same for the same audit."""
        return hashlib.sha256(json.dumps(self.content).encode()).hexdigest()[:16]


@dataclass(frozen=True)
class StudentClearance:
    """Today's audit, and all of the student's sign-offs, the newest first."""

    audit: AuditCopy
    sign_offs: list[SignOff]

    @property
    def in_force(self) -> SignOff | None:
        return next((one for one in self.sign_offs if not one.withdrawn_at), None)

    @property
    def holds(self) -> bool | None:
        return self.in_force.holds_for(self.audit.completion) if self.in_force else None

    @property
    def is_signed_as_it_is(self) -> bool:
        # Storing turns tuples into lists, so today's audit takes the same way before it is compared.
        return self.in_force is not None and self.in_force.audit == json.loads(json.dumps(self.audit.content))


def clearance_of(student: Student) -> StudentClearance:
    """An `InputError` if no records have been imported."""
    return StudentClearance(_todays_audit(student), list(student.sign_offs.order_by("-pk")))


def sign_off(student: Student, version: str, comment: str, by: str, signer: User | None = None) -> SignOff:
    """`version` is that of the audit that the signer has read. It replaces the student's earlier sign-off, if any."""
    if len(comment) > COMMENT_LENGTH:
        raise InputError(f"The comment can have at most {COMMENT_LENGTH:,} characters.")
    with changes.exclusive():
        clearance = clearance_of(student)
        audit = clearance.audit
        if audit.version != version:
            raise Conflict("The audit has changed since you read it, so nothing was signed. Read it again.")
        if not audit.can_be_signed:
            raise InputError("This student would not complete even by passing all that is in progress.")
        if clearance.is_signed_as_it_is:
            raise Conflict("This audit has been signed off already.")
        withdraw(student, by)
        return student.sign_offs.create(
            completion=audit.completion, audit=audit.content, comment=comment.strip(), signed_by=by, signer=signer
        )


def withdraw(student: Student, by: str) -> bool:
    """Whether there was a sign-off in force. It is kept, with its copy of the audit."""
    return bool(student.sign_offs.in_force().update(withdrawn_at=timezone.now(), withdrawn_by=by))


def _todays_audit(student: Student) -> AuditCopy:
    records = StudentRecords(student)
    progress, (completion, lacks) = (
        DegreeProgress(records, records.eligibility.audit),
        completion_of(records.eligibility.audit),
    )
    granted: list[Waiver | Approval] = [*student.waivers.order_by("pk"), *student.approvals.order_by("pk")]
    with translation.override("en"):
        return AuditCopy(
            completion=str(completion),
            credits=records.eligibility.audit.credits,
            average=progress.average_text,
            standing=str(progress.standing),
            alerts=[alert.text for alert in progress.alerts],
            lacking=[lack_text(lack, records.programme) for lack in lacks],
            exceptions=[f"{one} ({one.granted_by or 'from a file'})" for one in granted],
            results=[
                {key: attempt[key] or "" for key in ("term", "course", "grade", "status")}
                for _term, attempts in transcript_of(student)
                for attempt in attempts
            ],
            outline=progress.outline,
        )
