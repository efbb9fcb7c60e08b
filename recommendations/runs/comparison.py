"""How a run differs from the one before, and how much of that its input explains."""

import json
from collections import Counter
from math import fsum
from typing import Any

import orjson
from django.db.models import TextField
from django.db.models.functions import Cast

from recommendations.engine.options import Options
from recommendations.runs import files
from recommendations.runs.models import Artifact, Run

# Fewer changes than this hold no run: among a handful of students, one is a large share.
FEWEST_CHANGES = 10


def compare(run: Run, before: Run) -> dict[str, Any]:
    """A student's change is *explained* if their own rows changed, or those of a course that left or joined their set.

    Under another method no change counts as explained, since the method may be behind any of them.
    """
    old, new = _sets(before), _sets(run)
    old_courses, new_courses = (json.loads(files.load_one(r, Artifact.COURSE_FINGERPRINTS)) for r in (before, run))
    altered = {course for course, _ in old_courses.items() ^ new_courses.items()}
    both = old.keys() & new.keys()
    method_changed = _methods(run) != _methods(before)
    same_input = {student for student in both if old[student][1] == new[student][1]}
    moved, unexplained, seats = 0, [], Counter[str]()
    for student in old.keys() | new.keys():
        texts = [sets[student][0] if student in sets else "[]" for sets in (old, new)]
        if texts[0] != texts[1]:
            was, now = (set(orjson.loads(text)) for text in texts)
            seats.update(now - was)
            seats.subtract(was - now)
            moved += student in both and was != now
            explained = student not in same_input or not altered.isdisjoint(was ^ now)
            if student in both and was != now and (method_changed or not explained):
                unexplained.append(len(was ^ now) / len(was | now))
    old_risks, new_risks = (dict(r.risks.values_list("student_id", "flagged")) for r in (before, run))
    old_flags, new_flags = ({student for student, on in risks.items() if on} for risks in (old_risks, new_risks))
    flipped = (old_flags ^ new_flags) & old_risks.keys() & new_risks.keys() & same_input
    shifts = sorted(seats.items(), key=lambda row: (-abs(row[1]), row[0]))
    return {
        "before": before.pk,
        "same_term": before.term == run.term,
        "term_doubt": "" if before.term == run.term else files.load_one(run, Artifact.TERM_DOUBT).decode(),
        "method_changed": method_changed,
        # Another release may take its fingerprints in another way, and then every input seems to have changed.
        "input_unknown": not same_input and run.model_version != before.model_version,
        "settings_changed": sorted(name for name in run.options if run.options[name] != before.options.get(name)),
        "students_in_both": len(both),
        "students_added": len(new) - len(both),
        "students_gone": len(old) - len(both),
        "records_changed": len(both) - len(same_input),
        "courses_changed": len(altered),
        "sets_changed": moved,
        "sets_unexplained": len(unexplained),
        "advice_unexplained_share": fsum(unexplained) / max(len(both), 1),
        "flags_raised": len(new_flags - old_flags),
        "flags_cleared": len(old_flags - new_flags),
        "flags_unexplained": len(flipped),
        "flags_unexplained_share": len(flipped) / max(len(old_flags | new_flags), 1),
        "courses": [[course, change] for course, change in shifts[:10] if change],
    }


def needs_review(comparison: dict[str, Any], above: float | None) -> bool:
    """Advice for another term is expected to differ, so then only the term and the method are in question."""
    if above is None or not comparison:
        return False
    if comparison["method_changed"]:
        return True
    if not comparison["same_term"]:
        return bool(comparison["term_doubt"])
    return (comparison["sets_unexplained"] >= FEWEST_CHANGES and comparison["advice_unexplained_share"] > above) or (
        comparison["flags_unexplained"] >= FEWEST_CHANGES and comparison["flags_unexplained_share"] > above
    )


def _methods(run: Run) -> tuple[str, dict[str, str]]:
    """The institution's method, and that of each programme which uses another."""
    options = Options.from_json(run.options)
    own = {programme: options.for_programme(programme).method for programme in options.programmes}
    return options.method, {programme: method for programme, method in own.items() if method != options.method}


def _sets(run: Run) -> dict[str, tuple[str, int]]:
    """Each student's set and fingerprint. The set stays JSON text, since most are the same in both runs."""
    rows = run.advice.values_list("student_id", Cast("course_set", TextField()), "fingerprint")
    return {student: (courses, fingerprint) for student, courses, fingerprint in rows}
