"""Which programme enrolments hold now. Terms have no order in SQL, so it is worked out here and named in the query."""

from functools import lru_cache

from django.db.models import Q

from recommendations.engine.errors import InputError
from recommendations.records.latest import calendar_and_current_term, recent_version
from recommendations.records.models import ProgrammeEnrolment, Term


def in_force() -> Q:
    """Enrolments that have begun, and whose last term is not past. Now is the term that most records have reached."""
    begun, not_past = _terms_around_now(recent_version())
    return Q(from_term__in=["", *begun], until_term__in=["", *not_past])


@lru_cache(maxsize=1)
def _terms_around_now(version: object) -> tuple[list[str], list[str]]:
    rows = list(Term.objects.all())
    pairs = ProgrammeEnrolment.objects.values_list("from_term", "until_term").distinct()
    names = {term.name for term in rows} | {name for pair in pairs for name in pair if name}
    try:
        calendar, now = calendar_and_current_term()
    except InputError:
        now = None
    if now is None:
        # Nothing tells the time: only enrolments without an end count.
        return sorted(names), []
    ahead = {name: (known := calendar.including(name).position)[name] - known[now] for name in sorted(names)}
    return [name for name in ahead if ahead[name] <= 0], [name for name in ahead if ahead[name] >= 0]
