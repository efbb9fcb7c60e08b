"""Whether a run trains its models afresh, or keeps those of the published run.

New models change some students' advice although nothing of their own has changed. So they are trained only when there
is something new to learn. Otherwise a run advises again just the students whose rows have changed.
"""

from dataclasses import dataclass

import orjson

from recommendations.engine.tables import Tables
from recommendations.runs import files, fingerprints
from recommendations.runs.models import Artifact, Run

# Models are trained again once the results of more than this share of the students have changed.
CHANGED_SHARE = 0.05
# What a running total tells depends on the time of term, so models are trained again after this many days of new totals.
TOTALS_DAYS = 14


@dataclass(frozen=True)
class TrainingInput:
    """What a run's models were trained on. It names no student."""

    # One fingerprint for each student's results.
    results: list[int]
    # A fingerprint of who has opted out of training.
    opt_outs: str
    # The day of the newest running total, as an ordinal, or 0.
    newest_total: int

    @classmethod
    def of(cls, tables: Tables) -> "TrainingInput":
        students, days = tables.students, tables.running_totals.as_of[fingerprints.totals_so_far(tables)]
        return cls(
            results=sorted(fingerprints.of_results(tables)),
            opt_outs=fingerprints.of_ids(students.student_id[students.no_training].tolist()),
            newest_total=days.max().toordinal() if len(days) else 0,
        )

    def packed(self) -> bytes:
        return orjson.dumps(self)


def reason_to_train(run: Run, published: Run | None, now: TrainingInput) -> str:
    """Why the run cannot keep the published run's models, as a sentence. Blank if it can."""
    if published is None:
        return "There is no published run."
    if run.retrain:
        return "It was asked for."
    if not published.has_models() or published.model_version != run.model_version:
        return "The published run's models were erased, or are from another release."
    if published.term != run.term:
        return "It is for another term."
    if published.options != run.options:
        return "The settings have changed."
    if published.catalogue_fingerprint != run.catalogue_fingerprint:
        return "The catalogue has changed."
    trained_on = TrainingInput(**orjson.loads(files.load_one(published, Artifact.TRAINING_INPUT)))
    if trained_on.opt_outs != now.opt_outs:
        return "Somebody has opted out of training, or back in."
    if now.newest_total - trained_on.newest_total >= TOTALS_DAYS:
        return "The running totals have moved on since the last training."
    unchanged = len(set(trained_on.results) & set(now.results))
    students = max(len(trained_on.results), len(now.results))
    if students - unchanged > max(1, CHANGED_SHARE * students):
        return f"The results of {students - unchanged:,} students have changed since the last training."
    return ""
