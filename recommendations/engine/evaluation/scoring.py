"""One term's advice beside what happened, as rows that can be pooled over terms."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from recommendations.engine.evaluation.past import PastTerm, View
from recommendations.engine.evaluation.replay import Replay
from recommendations.engine.evaluation.statistics import set_f1
from recommendations.engine.rows import NO_OUTCOME
from recommendations.engine.sets import LISTED
from recommendations.engine.vocabulary import Status

PAIR = ["student_id", "course_id"]


class Scored(NamedTuple):
    """Every frame has `term` and `student_id`."""

    # A row per method and returning student.
    students: pd.DataFrame
    # A row per course that the method in use listed and the student then took.
    predictions: pd.DataFrame
    # A row per student whose staying or leaving is known. `risk` is NaN throughout a term that had no risk model.
    risks: pd.DataFrame
    # A row per method and course that it put among a student's first n, n being the number of courses taken.
    named: pd.DataFrame


def score(term: PastTerm, view: View, replay: Replay) -> Scored:
    taken, history = term.taken, replay.history
    load = taken.groupby("student_id").size()
    people = pd.DataFrame(
        {
            "programme": np.array(history.catalogue.programmes, object)[history.programme],
            "semester": history.semester,
            "has_requirements": np.array([v.has_rules for v in history.catalogue.curricula.versions])[
                history.versions[:, 0]
            ],
        },
        pd.Index(history.students.ids, name="student_id", dtype="str"),
    ).reindex(load.index)
    people["struggling"] = people.index.isin(term.struggling)
    credits = pd.Series(history.catalogue.credits, history.catalogue.course_ids)

    passed = term.earlier[term.earlier.status.isin([Status.PASSED, Status.TRANSFER])].drop_duplicates(PAIR)
    # The run could not know of these passes yet.
    passed = passed[PAIR].assign(awaited=(passed.position >= term.last) & (view != View.GRADES_KNOWN))
    students, named = [], []
    for method, listed in replay.lists.items():
        each = people.join(_recalls(taken, listed))
        repeats = listed.merge(passed)
        each["already_passed"] = repeats.student_id[~repeats.awaited].value_counts().reindex(each.index, fill_value=0)
        if "in_set" in listed:
            each = each.join(_sets(taken, listed[listed.in_set], credits))
            each["needless_retakes"] = each.index.isin(repeats.student_id[repeats.awaited & repeats.in_set]) * 1.0
        students.append(each.reset_index().assign(method=method))
        first = listed["rank"] <= load.reindex(listed.student_id).to_numpy()
        named.append(listed.loc[first, ["course_id"]].drop_duplicates().assign(method=method))

    courses = replay.advice.courses
    listed = courses.loc[courses["rank"] <= LISTED, [*PAIR, "pass_probability", "expected_grade"]]
    frames = (pd.concat(students), taken[taken.settled].merge(listed), _risks(term, replay), pd.concat(named))
    return Scored(*(frame.assign(term=term.name) for frame in frames))


def pooled(terms: list[Scored]) -> Scored:
    return Scored(*(pd.concat(frames, ignore_index=True) for frames in zip(*terms, strict=True)))


def _recalls(taken: pd.DataFrame, listed: pd.DataFrame) -> pd.DataFrame:
    both = taken.merge(listed[[*PAIR, "rank"]], how="left")
    hit = (both["rank"] <= both.load).astype(float)
    return pd.DataFrame({"recall": hit, "recall_well_graded": hit.where(both.well)}).groupby(both.student_id).mean()


def _sets(taken: pd.DataFrame, sets: pd.DataFrame, credits: pd.Series) -> pd.DataFrame:
    passed = taken.groupby("student_id").passed.sum()

    def per_student(values: pd.Series, students: pd.Series) -> pd.Series:
        return values.groupby(students).sum().reindex(passed.index, fill_value=0)

    both = taken.merge(sets)
    size, hits = per_student(sets.in_set, sets.student_id), per_student(both.passed, both.student_id)
    each = pd.DataFrame({"set_f1": set_f1(hits, passed.where(passed > 0), size), "empty_sets": (size == 0) * 1.0})
    if "requirement" in sets:
        worth = pd.Series(credits.reindex(sets.course_id).to_numpy(), sets.index)
        each["set_credits"] = per_student(worth, sets.student_id)
        each["open_requirement"] = per_student(worth * (sets.requirement != ""), sets.student_id) / each.set_credits
    return each


def _risks(term: PastTerm, replay: Replay) -> pd.DataFrame:
    history, risk = replay.history, replay.advice.risk
    # Those who were known to have gone leave nothing to predict.
    rows = term.left.rename("left").reset_index()
    rows = rows[rows.student_id.isin(history.students.ids[history.outcome == NO_OUTCOME])]
    if risk is None:
        return rows.assign(risk=np.nan, flagged=False)
    # A student whom the model passed over was not warned about.
    rows = rows.merge(risk[["student_id", "risk", "flagged"]], how="left")
    return rows.assign(risk=rows.risk.fillna(0), flagged=rows.flagged.eq(True))
