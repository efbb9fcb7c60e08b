"""An advisor's students, filtered and sorted in the database."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from django.db.models import Case, Exists, F, FilteredRelation, Max, OuterRef, Q, QuerySet, Value, When
from django.db.models.functions import Coalesce, Lower, NullIf
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from courserec_common.spelling import loose_pattern
from recommendations.advising.casework.flags.from_risk import percent
from recommendations.advising.casework.flags.reconciling import departed
from recommendations.advising.casework.inputs import one_line
from recommendations.advising.casework.models import Flag, Note, SavedView, Summary
from recommendations.advising.people.access import Viewer, advised_by
from recommendations.engine.errors import InputError
from recommendations.records.models import Appointment, Institution, Student, Term
from recommendations.runs.published import current_run, risk_is_hidden, risks

MOST_VIEWS = 20
_FROM_SUMMARY = (
    *("cohort", "semester", "credits", "current", "on_leave"),
    *("average", "standing", "credits_missing", "expected_graduation"),
)
# For each filter its values. The blank one, which comes first, is the default.
CHOICES: dict[str, dict[str, Any]] = {
    "status": {
        "": gettext_lazy("Current"),
        "on_leave": gettext_lazy("On leave"),
        "probation": Summary.Standing.PROBATION.label,
        "barred": Summary.Standing.BARRED.label,
        "former": gettext_lazy("Left or graduated"),
        "all": gettext_lazy("All"),
    },
    "flag": {
        "": gettext_lazy("All"),
        "any": gettext_lazy("Any flag"),
        "none": gettext_lazy("No flag"),
        "follow_up": gettext_lazy("Follow-up due"),
        **{state.value: state.label for state in Flag.State},
        **{kind.value: kind.label for kind in Flag.Kind},
    },
    "assigned": {
        "": gettext_lazy("All"),
        "me": gettext_lazy("Me"),
        "others": gettext_lazy("A colleague"),
        "nobody": gettext_lazy("Nobody"),
    },
    "sort": {
        "": gettext_lazy("Flagged first"),
        "name": gettext_lazy("Name"),
        "risk": gettext_lazy("Highest risk"),
        "credits": gettext_lazy("Fewest credits"),
        "-credits": gettext_lazy("Most credits"),
        "semester": gettext_lazy("Earliest semester"),
        "-semester": gettext_lazy("Latest semester"),
        "average": gettext_lazy("Weakest average"),
        "credits_missing": gettext_lazy("Fewest credits missing"),
        "terms_to_go": gettext_lazy("Soonest graduation"),
    },
}


@dataclass(frozen=True)
class Filters:
    q: str = ""
    programme: str = ""
    cohort: str = ""
    status: str = ""
    flag: str = ""
    assigned: str = ""
    sort: str = ""

    def __post_init__(self) -> None:
        for name, value in self.given().items():
            if value not in CHOICES.get(name, [value]) or len(value) > 255 or "\0" in value:
                raise InputError(_("The filter “%(name)s” has a value that cannot be used.") % {"name": name})

    def given(self) -> dict[str, str]:
        return {name: value for name, value in vars(self).items() if value}


def matching(viewer: Viewer, filters: Filters) -> QuerySet[Student]:
    """The viewer's students who match, in no order. A search ignores letter case and accents in names."""
    students = advised_by(viewer)
    for word in filters.q.split()[:8]:
        named = Q(name__regex=loose_pattern(word))
        students = students.filter(named | Q(student_id__icontains=word) | Q(email__icontains=word))
    if filters.programme:
        students = students.filter(summary__programme=filters.programme)
    if filters.cohort:
        students = students.filter(summary__cohort=filters.cohort)
    status = {
        "": Q(summary__current=True) | Q(summary=None),
        "on_leave": Q(summary__on_leave=True),
        "probation": Q(summary__standing=Summary.Standing.PROBATION),
        "barred": Q(summary__standing=Summary.Standing.BARRED),
        "former": Q(summary__current=False),
    }
    assigned = {
        "me": Q(assignment__advisor=viewer.advisor),
        "others": Q(assignment__isnull=False) & ~Q(assignment__advisor=viewer.advisor),
        "nobody": Q(assignment=None),
    }
    return students.filter(status.get(filters.status, Q()), assigned.get(filters.assigned, Q()), _flagged(filters.flag))


def ordered_ids(viewer: Viewer, filters: Filters) -> QuerySet[Student, str]:
    students = matching(viewer, filters).values("pk")
    name = Lower(NullIf("name", Value(""))).asc(nulls_last=True)
    if filters.sort == "":
        live = Q(flags__active=True, flags__state__in=Flag.UNCLOSED)
        hidden = Q(live__kind=Flag.Kind.RISK) & risk_is_hidden("pk", "live__programme")
        students = students.alias(live=FilteredRelation("flags", condition=live))
        students = students.annotate(urgency=Max(Case(When(hidden, None), default="live__urgency")))
        order = [F("urgency").desc(nulls_last=True), name]
    elif filters.sort == "risk" and (run := current_run()):
        students = students.alias(latest=FilteredRelation("risks", condition=Q(risks__run=run)))
        hidden = risk_is_hidden("pk", "latest__programme") | Q(summary__current=False)
        risk = Case(When(hidden, None), default="latest__risk")
        order = [risk.desc(nulls_last=True), name]
    elif filters.sort in ("name", "risk"):
        order = [name]
    else:
        field = F(f"summary__{filters.sort.lstrip('-')}")
        # On some scales, such as the German one, a higher average is a weaker one.
        is_reversed = filters.sort == "average" and Institution.objects.filter(best__lt=F("worst")).exists()
        order = [(field.desc if filters.sort.startswith("-") or is_reversed else field.asc)(nulls_last=True), name]
    return students.order_by(*order, "pk").values_list("pk", flat=True)


def rows_of(student_ids: list[str]) -> list[dict[str, Any]]:
    """What the list shows of these students, in their order, with a few queries. The caller has applied the scope."""
    flags = defaultdict(list)
    for flag in Flag.objects.shown().live().filter(student__in=student_ids).order_by("-urgency", "pk"):
        flags[flag.student_id].append(flag)
    figures = risks().filter(~departed(), student__in=student_ids).values_list("student", "risk")
    risk = {pk: percent(risk) for pk, risk in figures}
    summary = {name: F(f"summary__{name}") for name in _FROM_SUMMARY}
    rows = Student.objects.filter(pk__in=student_ids).values(
        "student_id",
        "name",
        "email",
        "programme",
        main_programme=F("summary__programme"),
        advisor=Coalesce(NullIf("assignment__advisor__name", Value("")), "assignment__advisor__moodle_user_id"),
        **summary,
    )
    found: dict[str, Any] = {row["student_id"]: row for row in rows}
    return [found[pk] | {"flags": flags[pk], "risk": risk.get(pk)} for pk in student_ids if pk in found]


def groups_of(viewer: Viewer) -> tuple[list[str], list[str]]:
    """The programmes and cohorts that the filters offer. They come from appointments and terms, which are few."""
    pairs = Appointment.objects.filter(advisor=viewer.advisor).values_list("programme", "student__summary__programme")
    terms = Term.objects.order_by(F("starts_on").desc(nulls_first=True), "-name").values_list("name", flat=True)
    return sorted({name for pair in pairs.distinct() for name in pair if name}), list(terms)


def save_view(viewer: Viewer, name: str, filters: Filters) -> SavedView:
    """A view with the same name is replaced."""
    name = one_line(name)
    if not 0 < len(name) <= 60:
        raise InputError(_("Give the view a name of up to 60 characters."))
    if SavedView.objects.filter(advisor=viewer.advisor).exclude(name=name).count() >= MOST_VIEWS:
        raise InputError(_("You can keep %(limit)d views. Delete one first.") % {"limit": MOST_VIEWS})
    return SavedView.objects.update_or_create({"filters": filters.given()}, advisor=viewer.advisor, name=name)[0]


def _flagged(choice: str) -> Q:
    if not choice:
        return Q()
    flags, today = Flag.objects.shown().filter(student=OuterRef("pk")), timezone.localdate()
    if choice == "follow_up":
        notes = Note.objects.to_follow_up().filter(follow_up_on__lte=today)
        due = Flag.objects.shown().live().filter(due_on__lte=today)
        return Q(pk__in=notes.values("student").order_by().union(due.values("student")))
    if choice in Flag.Kind.values:
        return Q(Exists(flags.live().filter(kind=choice)))
    if choice in Flag.State.values:
        return Q(Exists((flags.live() if choice in Flag.UNCLOSED else flags).filter(state=choice)))
    flagged = Q(Exists(flags.live()))
    return flagged if choice == "any" else ~flagged
