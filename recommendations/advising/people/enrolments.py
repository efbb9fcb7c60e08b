"""Which programme enrolments hold now. Terms have no order in SQL, so it is worked out here and named in the query."""

import time
from functools import lru_cache

from django.db.models import Q

from recommendations.engine.errors import InputError
from recommendations.records.latest import calendar_and_current_term
from recommendations.records.models import Institution, ProgrammeEnrolment, Term


def in_force() -> Q:
    """Enrolments that have begun, and whose last term is not past. Now is the term that most records have reached."""
    version = Institution.objects.values_list("revision", "changed_at").first()
    # An edit in the admin leaves the version as it is, so the answer is kept for a minute at most.
    begun, not_past = _terms_around_now(version, time.monotonic() // 60 if version else time.monotonic())
    return Q(from_term__in=["", *begun], until_term__in=["", *not_past])


@lru_cache(maxsize=1)
def _terms_around_now(*cache_key: object) -> tuple[list[str], list[str]]:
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
