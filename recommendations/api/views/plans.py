"""Degree progress, and plans for the terms ahead."""

from datetime import datetime
from typing import Annotated, Any, Literal

from django.http import QueryDict

from recommendations.advising.plans import actions, editing, proposals, services
from recommendations.advising.plans.boards import Entry, board_of
from recommendations.advising.plans.candidates import MAX_QUERY, Candidates, candidates
from recommendations.advising.plans.models import Plan
from recommendations.advising.plans.progress import progress_of
from recommendations.api.callers import Audience
from recommendations.api.endpoints import Endpoint, operation
from recommendations.api.subjects import subject
from recommendations.records.models import Student

Version = Annotated[int, {"help_text": "The version that was read. If there is a newer one, nothing is saved."}]


class AuditedCourse:
    course_id: str
    stage: Annotated[str, lambda item: item.stage.name.lower()]
    credits: float
    through: list[str]
    basis: str


class Requirement:
    programme: str
    name: str
    every_course: Annotated[bool, {"help_text": "The amounts count courses. Otherwise they are credits."}]
    needed: float
    done: float
    in_progress: float
    planned: float
    unconfirmed: float
    missing: float
    items: list[AuditedCourse]


class DegreeProgress:
    credits_earned: Annotated[float, {"source": "credits"}]
    credits_in_progress: float
    truncated: bool
    complete: bool
    requirements: list[Requirement]
    others: list[AuditedCourse]


class PlanReview:
    approved: bool
    comment: str
    advisor_name: str
    created_at: datetime


class PlanRow:
    id: int
    student_id: str
    name: str
    is_main: bool
    version: int
    status: Plan.Status
    courses: Annotated[dict[str, str], lambda plan: plan.content()["courses"]]
    terms_off: list[str]
    max_credits: float | None
    last_review: PlanReview | None
    sent_at: datetime | None
    changed_at: datetime


class PlannedTerm:
    term: str
    off: bool
    credits: float
    entries: list[Entry]
    problems: list[str]


class Board:
    limit: float
    terms: Annotated[list[PlannedTerm], {"source": "columns"}]
    stranded: list[Entry]
    problems: Annotated[list[str], lambda board: [finding.text for finding in board.problems]]
    gaps: list[str]
    unconfirmed: list[str]
    graduates: bool
    graduation: str | None
    broken: bool


class CheckedPlan(PlanRow):
    board: Annotated[Board, board_of]


class Proposal:
    version: int
    courses: dict[str, str]
    board: Board | None
    changes: list[proposals.Change]
    shortest: bool
    blockers: list[str]


class Progress(Endpoint):
    @operation(Audience.READER, DegreeProgress)
    def get(self, student: Student) -> Any:
        """What is done, in progress, planned and missing in each requirement."""
        return progress_of(student)


class Plans(Endpoint):
    @operation(Audience.SHARED, PlanRow, paged=True)
    def get(self, student: Student) -> Any:
        """A student's plans. Advisors see only those that were sent to them."""
        if student == self.caller.student:
            return self.page(student.plans.prefetch_related("courses", "reviews"))
        return self.page(services.shared_plans(Student.objects.filter(pk=student.pk)))

    @operation(Audience.STUDENT, CheckedPlan, status=201, cost=5)
    def post(self, student: Student, name: str = "", copy_of: int | None = None, fastest: bool = False) -> Any:
        """Start a plan: empty, as a copy, or filled with the fastest way to graduate where there is one."""
        source = None if copy_of is None else subject(self.caller, Audience.STUDENT, "plan_id", copy_of)
        plan = editing.create(student, name, source)
        if fastest:
            proposals.fill(plan)
        return _afresh(plan)


class OnePlan(Endpoint):
    @operation(Audience.SHARED, CheckedPlan)
    def get(self, plan: Plan) -> Any:
        """A plan by term, checked against today's records."""
        return plan

    @operation(Audience.STUDENT, CheckedPlan)
    def put(self, plan: Plan, courses: dict[str, str], version: Version) -> Any:
        """Replace the courses, as when a proposal is accepted. `courses` maps course ids to terms."""
        editing.replace(plan, courses, version)
        return _afresh(plan)

    @operation(Audience.STUDENT)
    def delete(self, plan: Plan, version: Version) -> None:
        """Delete a plan."""
        editing.delete(plan, version)


class PlanEdits(Endpoint):
    @operation(Audience.STUDENT, CheckedPlan)
    def post(
        self,
        plan: Plan,
        action: Literal["place", "remove", "pin", "unpin", "off", "on", "limit", "rename", "main", "send", "withdraw"],
        course_id: str = "",
        term: str = "",
        name: str = "",
        credits: float | None = None,
    ) -> Any:
        """Make one edit, or send the plan for review. An edit that breaks a rule is saved, and `board` names the problem.

        `place` takes `course_id` and `term`; `remove`, `pin` and `unpin` take `course_id`; `off` and `on` take `term`;
        `limit` takes `credits`, or null for the usual limit; `rename` takes `name`.
        """
        form = QueryDict(mutable=True)
        form.update({"action": action, "course": course_id, "term": term, "name": name})
        form["credits"] = "" if credits is None else str(credits)
        actions.perform(plan, form)
        return _afresh(plan)


class PlanCandidates(Endpoint):
    @operation(Audience.STUDENT, Candidates)
    def get(self, plan: Plan, term: str, q: Annotated[str, {"max_length": MAX_QUERY}] = "") -> Any:
        """The courses that could be added to a term, those that fit and count first."""
        return candidates(plan, term, q)


class PlanProposal(Endpoint):
    @operation(Audience.STUDENT, Proposal, cost=5)
    def get(self, plan: Plan, repair: bool = False) -> Any:
        """The fastest plan around the pins or, with `repair`, the one with the fewest changes. Nothing is saved."""
        return proposals.propose(plan, repair)


class PlanReviews(Endpoint):
    @operation(Audience.ACTING_ADVISOR, PlanReview, status=201)
    def post(self, plan: Plan, approved: bool, version: Version, comment: str = "") -> Any:
        """Approve a plan that was sent, or ask for changes."""
        assert self.viewer.advisor
        return services.review(plan, self.viewer.advisor, approved, comment, version)


def _afresh(plan: Plan) -> Plan:
    """Edits leave behind the courses that were fetched before them."""
    return Plan.objects.select_related("student").prefetch_related("courses", "reviews").get(pk=plan.pk)
