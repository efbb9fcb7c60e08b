"""A past term as a test: the tables as they were before it, and what then happened."""

from dataclasses import replace
from enum import StrEnum
from functools import cached_property
from math import ceil

import numpy as np
import pandas as pd

from recommendations.engine.risk.leaving import EARLY_SEMESTERS
from recommendations.engine.schema import ENGINE_TABLES
from recommendations.engine.tables import STUDENT_TABLES, Tables
from recommendations.engine.vocabulary import Outcome, Status

STRUGGLING_SHARE = 1 / 3
SETBACKS = (Status.FAILED, Status.ABSENT, Status.WITHDRAWN)
PENDING = (Status.IN_PROGRESS, Status.REGISTERED)


class View(StrEnum):
    """How much of last term a run knows."""

    IN_PROGRESS = "in_progress"
    EARLY_TERM = "early_term"
    MID_TERM = "mid_term"
    GRADES_KNOWN = "grades_known"


# Of the dates on which last term has running totals, each view knows this share.
TOTALS_KNOWN = {View.IN_PROGRESS: 0, View.EARLY_TERM: 1 / 3, View.MID_TERM: 2 / 3, View.GRADES_KNOWN: 1}


class Hindsight:
    """The whole records, with each row's term `position` and grade `points`."""

    def __init__(self, tables: Tables) -> None:
        self.tables, self.calendar = tables, tables.calendar
        grades, scale = tables.records.grade, tables.institution.scale
        points = grades.map({grade: scale.points(grade) for grade in grades.unique()}).astype(float)
        self.records = tables.records.assign(position=self.positions(tables.records.term), points=points)
        self.regular = np.flatnonzero(self.calendar.regular)
        self.begun = self.records.position[self.records.status != Status.REGISTERED].drop_duplicates()
        span = self.records.groupby("student_id").position.agg(first="min", last="max")
        self.students = tables.students.set_index("student_id").join(span)
        self.students["start"] = self.positions(self.students.start_term).fillna(self.students["first"])

    def positions(self, terms: pd.Series) -> pd.Series:
        """NaN for a blank."""
        return terms.map(self.calendar.position).astype(float)

    def finished_terms(self) -> list[str]:
        """The regular terms that have an earlier term to learn from, and most of their results."""
        pending = self.records.status.isin(PENDING).groupby(self.records.position).mean()
        finished = pending.index[(pending < 0.5) & (pending.index > self.begun.min())].intersection(self.regular)
        return [self.calendar.names[int(position)] for position in finished.sort_values()]


class PastTerm:
    def __init__(self, hindsight: Hindsight, name: str) -> None:
        self.hindsight, self.name, self.position = hindsight, name, hindsight.calendar.position[name]
        self.earlier = hindsight.records[hindsight.records.position < self.position]
        # A summer session is no semester of study, so "last term" is the last regular one.
        *_, self.before_last, self.last = -1, -1, *hindsight.regular[hindsight.regular < self.position]

    def known(self, view: View) -> Tables:
        """What a run had at that time."""
        tables, positions = self.hindsight.tables, self.hindsight.positions
        in_progress = view != View.GRADES_KNOWN
        settled_before = self.last if in_progress else self.position
        records = self.earlier[self.earlier.position <= self.last] if in_progress else self.earlier
        open_ = records.position >= settled_before
        records = records.assign(
            grade=records.grade.mask(open_, ""), status=records.status.mask(open_, Status.IN_PROGRESS)
        )
        students = tables.students
        students = students[
            (positions(students.start_term) <= self.position) | students.student_id.isin(records.student_id)
        ]
        # An outcome with no date may lie in the future, unless the student's records end before then.
        dated = positions(students.outcome_term).fillna(students.student_id.map(self.hindsight.students["last"]))
        students = students.copy()
        students.loc[~(dated < settled_before), ["outcome", "outcome_term"]] = ""
        spells = tables.programmes
        spells = spells[~(positions(spells.from_term) > self.position)]
        frames = {
            "records": records[tables.records.columns],
            "students": students,
            "programmes": spells,
            "offerings": tables.offerings[positions(tables.offerings.term) <= self.position],
            "sections": tables.sections[positions(tables.sections.term) <= self.position],
            "running_totals": self._totals(view),
            # Waivers and approvals have no date, so they may lie in the future.
            **{name: getattr(tables, name)[:0] for name, table in ENGINE_TABLES.items() if table.is_staff_work},
        }
        for name in STUDENT_TABLES:
            frame = frames.get(name, getattr(tables, name))
            frames[name] = frame[frame.student_id.isin(students.student_id)]
        return replace(tables, **{name: frame.reset_index(drop=True) for name, frame in frames.items()})

    @cached_property
    def dates_of_totals(self) -> list[pd.Timestamp]:
        """The days on which last term has running totals, in order."""
        totals = self.hindsight.tables.running_totals
        return sorted(totals.as_of[self.hindsight.positions(totals.term) == self.last].unique())

    def _totals(self, view: View) -> pd.DataFrame:
        totals = self.hindsight.tables.running_totals
        position = self.hindsight.positions(totals.term)
        dates = self.dates_of_totals[: ceil(TOTALS_KNOWN[view] * len(self.dates_of_totals))]
        known = (position < self.last) | ((position == self.last) & totals.as_of.isin(dates))
        return totals[known]

    @cached_property
    def taken(self) -> pd.DataFrame:
        """What returning students took, whether they `passed`, and whether `well`: at their earlier average or above."""
        records, quality = self.hindsight.records, self.hindsight.tables.institution.scale.quality
        returning = self.earlier.student_id[self.earlier.position >= self.before_last]
        taken = records[(records.position == self.position) & records.student_id.isin(returning.unique())]
        average = taken.student_id.map(self.earlier.groupby("student_id").points.mean()).astype(float)
        return taken[["student_id", "course_id", "points"]].assign(
            passed=taken.status == Status.PASSED,
            settled=~taken.status.isin([*PENDING, Status.UNKNOWN]),
            well=quality(taken.points) >= quality(average) - 1e-9,
            load=taken.groupby("student_id").course_id.transform("size"),
        )

    @cached_property
    def struggling(self) -> pd.Index:
        """Students who failed or missed a third of last term's courses."""
        last = self.earlier[self.earlier.position == self.last]
        share = last.status.isin(SETBACKS).groupby(last.student_id).mean()
        return share.index[share >= STRUGGLING_SHARE - 1e-9]

    @cached_property
    def semesters(self) -> pd.Series:
        """By student, the regular terms from their start to this one, both counted."""
        regular, start = self.hindsight.regular, self.hindsight.students.start
        return pd.Series(
            np.searchsorted(regular, self.position, "right") - np.searchsorted(regular, start), start.index
        )

    @cached_property
    def left(self) -> pd.Series:
        """Whether each early student of last term has no record after this one. Empty while no later term can tell."""
        students = self.hindsight.students
        judged = students.index.isin(self.earlier.student_id[self.earlier.position == self.last]) & ~students.no_risk
        judged &= self.semesters <= EARLY_SEMESTERS + 1
        judged &= self.hindsight.begun[self.hindsight.begun.isin(self.hindsight.regular)].max() > self.position
        excused = students.outcome.isin([Outcome.GRADUATED, Outcome.ON_LEAVE])
        return ((students["last"] <= self.position) & ~excused)[judged]
