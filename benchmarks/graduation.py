"""Whether students who take and pass the advised set each term graduate as early as their plan says.

    python -m benchmarks.graduation [RECORDS_FOLDER …] [--sample N]

Without a folder it uses a synthetic university. The models are trained once. A sample of current students then passes
every set, and is advised again, until nothing is left to take. Each is compared with the planner's shortest plan at
their pace.
"""

import argparse
from collections import Counter
from dataclasses import replace

import numpy as np

from recommendations.demo.synthetic import generate
from recommendations.engine import pipeline
from recommendations.engine.blocks import advise_block
from recommendations.engine.degrees.overview import overview
from recommendations.engine.eligibility import Eligibility
from recommendations.engine.history import History
from recommendations.engine.options import Options
from recommendations.engine.planner.context import Draft, PlanContext
from recommendations.engine.planner.solver import solve
from recommendations.engine.rows import IN_PROGRESS, PASSED
from recommendations.engine.schedule import MAX_TERMS
from recommendations.engine.tables import Tables
from recommendations.records.files import read_tables

OPTIONS = Options(risk=False)
# Simulated passes have a good grade, so that minimum grades and averages are met as a plan supposes.
QUALITY = 0.95


def terms_to_graduate(tables: Tables, sample: int, options: Options = OPTIONS) -> dict[str, tuple[int, int | None]]:
    """For each student of the sample who has a plan: the terms that it takes, and those that following the sets took."""
    history = pipeline.prepare(tables, tables.next_term())
    models = pipeline.Models({part: pipeline.train_part(part, history, options) for part in pipeline.parts(options)})
    current = np.random.default_rng(0).permutation(np.flatnonzero(history.current))
    history = _all_passed(history.select(current[:sample]))
    ids, planned, taken = history.students.ids.tolist(), dict[str, int](), dict[str, int]()
    for term in range(MAX_TERMS):
        for student in np.flatnonzero(overview(Eligibility(history)).finished):
            taken.setdefault(ids[student], term)
        if term and planned.keys() <= taken.keys():
            break
        block = advise_block(models, history, options)
        if not term:
            planned = _planned_terms(history, block.students.pace.tolist())
        sets = block.courses[block.courses.in_set]
        students = np.r_[sets.student_id.map(ids.index).to_numpy(int), history.registered.student]
        courses = np.r_[sets.course_id.map(history.catalogue.index).to_numpy(int), history.registered.course]
        history = history.after_passing(students, courses, QUALITY)
    return {student_id: (terms, taken.get(student_id)) for student_id, terms in planned.items()}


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


def _planned_terms(history: History, paces: list[float]) -> dict[str, int]:
    planned = {}
    for student, pace in enumerate(paces):
        solution = solve(PlanContext(history.select(np.array([student]))), Draft(pace), polish=False, seconds=3)
        if solution.terms:
            planned[history.students.ids[student]] = solution.terms
    return planned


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
