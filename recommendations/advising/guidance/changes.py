"""What has changed in a student's suggestion since they last took note of it, and why."""

from hashlib import sha256

from django.utils.translation import gettext as _

from recommendations.advising.guidance import wording
from recommendations.advising.guidance.explanations import ruled_out, staff_decisions
from recommendations.advising.guidance.models import AdvisorChoice, LastSeen
from recommendations.advising.guidance.shapes import Card, Changes, CourseChange, Statement
from recommendations.advising.guidance.week.clashes import clash_of
from recommendations.advising.intentions.context import StudentContext


def changes_in(context: StudentContext, cards: dict[str, Card]) -> Changes | None:
    """`cards` are those of the suggestion at least. A change that the student made themselves is no news."""
    seen, records = _comparable(context), context.records
    if seen is None or set(seen.suggestion) == set(context.suggestion):
        return None
    joined = [c for c in context.suggestion if c not in seen.suggestion]
    left = [c for c in seen.suggestion if c not in context.suggestion]
    changed = (
        source for source, digest in _source_digests(context).items() if seen.source_digests.get(source) != digest
    )
    return Changes(
        wording.change_cause(next(changed, "settings")),
        [CourseChange(records.name(c), [_why_joined(cards[c])]) for c in joined],
        [CourseChange(records.name(c), _why_left(context, c)) for c in left],
    )


def note_first_sight(context: StudentContext) -> None:
    """Called when the student is shown their advice. Later changes are told against what they saw now."""
    if context.records.has_advice and _comparable(context) is None:
        take_note(context)


def take_note(context: StudentContext) -> None:
    values = {
        "term": context.records.term,
        "suggestion": context.suggestion,
        "choices_digest": _choices_digest(context),
        "source_digests": _source_digests(context),
    }
    seen = LastSeen(student=context.records.student, **values)
    LastSeen.objects.bulk_create([seen], update_conflicts=True, unique_fields=["student"], update_fields=list(values))


def _comparable(context: StudentContext) -> LastSeen | None:
    """What the student last saw, if that was for this term and under the choices that they have now."""
    seen = context.last_seen
    is_comparable = seen and seen.term == context.records.term and seen.choices_digest == _choices_digest(context)
    return seen if is_comparable else None


def _why_joined(card: Card) -> Statement:
    if card.recommended:
        return Statement("recommended", wording.staff_text(AdvisorChoice.Kind.RECOMMENDED))
    if card.if_retake:
        return Statement("if_retake", _("It is there in case you need to retake it."))
    return card.headline


def _why_left(context: StudentContext, course_id: str) -> list[Statement]:
    records = context.records
    if course_id not in records.catalogue.index:
        return [Statement("not_in_catalogue", _("It is no longer in the catalogue."))]
    if why := ruled_out(context, course_id):
        return why
    if clash := clash_of(context, course_id, context.suggestion):
        return [clash]
    if records.rows.get(course_id, {}).get("seats_short"):
        return [Statement("seats_short", _("It has few seats, and other students need it more urgently."))]
    if not context.selection.counts(course_id):
        return [wording.surplus()]
    return [Statement("outranked", _("You may take it, but other courses rank higher for you."))]


def _choices_digest(context: StudentContext) -> str:
    intentions = context.intentions
    choices = [(choice.course_id, str(choice.kind)) for choice in intentions.choices]
    week, stated = intentions.week, sorted(context.records.expectations.stated.items())
    return _digest(choices, sorted(intentions.pins), context.preferences, stated, week.blocked, sorted(week.pinned))


def _source_digests(context: StudentContext) -> dict[str, str]:
    """Where several sources have changed, the first is named as the cause."""
    records, run = context.records, context.records.run
    assert run
    results = records.student.records.values_list("term", "course", "status", "grade")
    return {
        "records": _digest(sorted(results, key=repr), records.programme),
        "advisor": _digest(sorted((d.course.course_id, str(d.kind)) for d in staff_decisions(context))),
        "current_courses": _digest(records.retakes),
        "catalogue": _digest(run.catalogue_fingerprint),
        "models": _digest(run.trained_at),
        "seats": _digest(
            sorted(c for c, row in records.rows.items() if context.week.is_full(c) or row.get("seats_short"))
        ),
    }


def _digest(*values: object) -> str:
    return sha256(repr(values).encode()).hexdigest()
