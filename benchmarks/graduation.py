"""Whether students who take and pass the advised set each term graduate as early as their plan says.

    python -m benchmarks.graduation [RECORDS_FOLDER …] [--sample N]

Without a folder it uses a synthetic university. The models are trained once. A sample of current students then passes
every set, and is advised again, until nothing is left to take. Each is compared with the planner's shortest plan at
their pace. A folder with too few students, such as an example, gets synthetic ones, who first pass random courses.
"""

import argparse
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd

from recommendations.demo.synthetic import generate
from recommendations.engine import pipeline
from recommendations.engine.blocks import advise_block
from recommendations.engine.degrees.overview import overview_of
from recommendations.engine.eligibility import Eligibility
from recommendations.engine.history import History
from recommendations.engine.options import Options
from recommendations.engine.planner.context import Draft, PlanContext
from recommendations.engine.planner.solver import solve
from recommendations.engine.rows import IN_PROGRESS, PASSED
from recommendations.engine.schedule import MAX_TERMS
from recommendations.engine.tables import COLUMNS, Tables
from recommendations.records.files import read_tables

OPTIONS = Options(risk=False)
# Simulated passes have a good grade, so that minimum grades and averages are met as a plan supposes.
QUALITY = 0.95
ADDED = "synthetic-"
# An added student passes up to so many random courses in each of up to so many terms, before following any advice.
RANDOM_COURSES, RANDOM_TERMS = 5, 4


def terms_to_graduate(tables: Tables, sample: int, options: Options = OPTIONS) -> dict[str, tuple[int, int | None]]:
    """For each student of the sample who has a plan: the terms that it takes, and those that following the sets took."""
    random, term = np.random.default_rng(0), tables.next_term()
    history = pipeline.prepare(_with_newcomers(tables, term, sample - len(tables.students)), term)
    models = pipeline.Models({part: pipeline.train_part(part, history, options) for part in pipeline.parts(options)})
    history = _all_passed(history.select(np.sort(random.permutation(np.flatnonzero(history.current))[:sample])))
    ids, planned, taken = history.students.ids.tolist(), dict[int, int](), dict[int, int]()
    starts = random.integers(RANDOM_TERMS + 1, size=len(ids)) * np.char.startswith(ids, ADDED)
    for number in range(MAX_TERMS + RANDOM_TERMS):
        eligibility = Eligibility(history)
        for student in np.flatnonzero(overview_of(eligibility).finished).tolist():
            taken.setdefault(student, number - starts[student])
        if number > starts.max() and planned.keys() <= taken.keys():
            break
        block = advise_block(models, history, options)
        for student in np.flatnonzero(starts == number).tolist():
            if terms := _planned_terms(history.select(np.array([student])), block.students.pace[student]):
                planned[student] = terms
        sets = block.courses[block.courses.in_set]
        passing = _random_courses(eligibility, random) & (starts > number)[:, None]
        students = sets.student_id.map(ids.index).to_numpy(int)
        passing[students, sets.course_id.map(history.catalogue.index).to_numpy(int)] |= starts[students] <= number
        passing[history.registered.student, history.registered.course] = True
        students, courses = np.nonzero(passing)
        history = history.after_passing(students, courses, QUALITY)
    return {ids[student]: (terms, taken.get(student)) for student, terms in planned.items()}


def _with_newcomers(tables: Tables, term: str, count: int) -> Tables:
    ids = [f"{ADDED}{number}" for number in range(count)]
    added = pd.DataFrame({"student_id": ids, "programme": np.resize(tables.students.programme, len(ids))})
    students = pd.concat([tables.students, added.assign(start_term=term)])
    frames = {name: getattr(tables, name) for name in COLUMNS} | {"students": students}
    return Tables.build(tables.institution, frames) if ids else tables


def _random_courses(eligibility: Eligibility, random: np.random.Generator) -> np.ndarray:
    """Students × courses. Required courses are the likelier, or few would keep their deadlines."""
    open_ = eligibility.eligible & ~eligibility.needs_partner
    liking = (random.random(open_.shape) + overview_of(eligibility).required / 2) * open_
    count = random.integers(RANDOM_COURSES // 2, RANDOM_COURSES + 1, size=(len(open_), 1))
    return open_ & ((-liking).argsort().argsort() < count)


def _all_passed(history: History) -> History:
    """With the courses in progress passed, as a plan supposes."""
    records, scale = history.records, history.catalogue.institution.scale
    running = records.status == IN_PROGRESS
    passed = records._replace(
        status=np.where(running, PASSED, records.status).astype(records.status.dtype),
        quality=np.where(running, QUALITY, records.quality).astype(records.quality.dtype),
        points=np.where(running, scale.from_quality(QUALITY), records.points),
    )
    return replace(history, records=passed)


def _planned_terms(history: History, pace: float) -> int | None:
    return solve(PlanContext(history), Draft(pace), polish=False, seconds=3).terms


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.graduation", description=__doc__)
    parser.add_argument("folders", nargs="*", metavar="RECORDS_FOLDER")
    parser.add_argument("--sample", type=int, default=200)
    arguments = parser.parse_args()
    for folder in arguments.folders or [None]:
        results = terms_to_graduate(read_tables(folder) if folder else generate(1000, seed=1), arguments.sample)
        delays = Counter(MAX_TERMS if taken is None else max(taken - plan, 0) for plan, taken in results.values())
        print(
            f"{folder or 'Synthetic university'}: {delays[0]} of {len(results)} students graduate on time, "
            f"{delays[1]} a term late, and {delays[MAX_TERMS]} never."
        )


if __name__ == "__main__":
    main()
