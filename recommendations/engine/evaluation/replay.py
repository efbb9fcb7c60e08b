"""Advice for a past term by every method: the product's own through its pipeline, and the papers' variants."""

from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from typing import NamedTuple

import numpy as np
import pandas as pd

from recommendations.engine import outcomes, pipeline
from recommendations.engine.arrays import best, places
from recommendations.engine.block_sets import choose_sets
from recommendations.engine.blocks import split
from recommendations.engine.degrees.overview import overview_of
from recommendations.engine.eligibility import Eligibility
from recommendations.engine.facts import texts
from recommendations.engine.history import History
from recommendations.engine.methods import Scores
from recommendations.engine.options import METHODS, Options
from recommendations.engine.outcomes.checking import BASELINE, NONE
from recommendations.engine.outcomes.courses import GRADE, PASS
from recommendations.engine.papers import hybrid, neighbours
from recommendations.engine.papers.neighbours import Variant
from recommendations.engine.remaining import RemainingWork
from recommendations.engine.result import Advice
from recommendations.engine.sets import LISTED
from recommendations.engine.tables import Tables
from recommendations.engine.trained import OUTCOMES

# Stands for the methods in use where they differ between programmes.
BY_PROGRAMME = "by_programme"
NEIGHBOUR_VARIANTS = {"neighbours_all": Variant(graduates=False), "multi_label_knn": Variant(multi_label=True)}


class Replay(NamedTuple):
    # By method: `student_id`, `course_id`, `rank` and, if the method makes sets, `in_set`.
    lists: dict[str, pd.DataFrame]
    # The whole advice of the method in use.
    advice: Advice
    history: History
    models: pipeline.Models


def method_in_use(settings: Options) -> str:
    """The method whose figures head the report."""
    same = all(settings.for_programme(programme).method == settings.method for programme in settings.programmes)
    return settings.method if same else BY_PROGRAMME


def replay(tables: Tables, term: str, settings: Options, pool: Executor, checkpoint: Callable[[], None]) -> Replay:
    """`checkpoint` is called between the steps, and may raise to stop the work."""
    history = pipeline.prepare(tables, term)
    in_use = method_in_use(settings)
    options = {name: _with_method(settings, name) for name in METHODS} | {in_use: settings}
    parts = list(dict.fromkeys(part for own in options.values() for part in pipeline.parts(own)))
    trained = pool.map(lambda part: pipeline.train_part(part, history, settings), parts)
    models = pipeline.Models(dict(zip(parts, trained, strict=True)))
    checkpoint()

    each = pool.map(lambda own: pipeline.advise_everyone(models, tables, own), options.values())
    advice = dict(zip(options, each, strict=True))
    checkpoint()
    columns = ["student_id", "course_id", "rank", "in_set", "requirement"]
    lists = {name: own.courses.loc[own.courses["rank"] <= LISTED, columns] for name, own in advice.items()}
    limits = advice[in_use].students.set_index("student_id").credit_limit
    blocks = list(
        pool.map(lambda task: _variant_lists(models, Eligibility(task[0]), limits), split(history, Options()))
    )
    lists |= {name: pd.concat([block[name] for block in blocks], ignore_index=True) for name in blocks[0]}
    return Replay(lists, advice[in_use], history, models)


def plain_predictions(replay: Replay, pairs: pd.DataFrame) -> pd.DataFrame:
    """`pairs` of a current student and a course, with what plain student and course biases predict for them."""
    state, history = replay.models.states[OUTCOMES], replay.history
    plain = state | {name: {"used": BASELINE} for name in (PASS, GRADE) if state[name]["used"] != NONE}
    found = np.full((2, len(pairs)), np.nan)
    courses = pd.Index(history.catalogue.course_ids).get_indexer(pairs.course_id)
    for block, _ in split(history, Options()):
        students = pd.Index(block.students.ids).get_indexer(pairs.student_id)
        if len(rows := np.argsort(students, kind="stable")[np.count_nonzero(students < 0) :]):
            found[:, rows] = outcomes.predict(plain, Eligibility(block), students[rows], courses[rows])
    return pairs.assign(plain_pass=found[0], plain_grade=history.catalogue.institution.scale.from_quality(found[1]))


def _with_method(settings: Options, name: str) -> Options:
    """The institution's settings with one method for every programme. Risk is left to the method in use."""
    fixed = {"method": name, "risk": False}
    programmes = {programme: {**own, **fixed} for programme, own in settings.programmes.items()}
    return Options.from_json(settings.as_json() | fixed | {"programmes": programmes})


def _variant_scores(models: pipeline.Models, eligibility: Eligibility) -> Iterator[tuple[str, Scores]]:
    for name, variant in NEIGHBOUR_VARIANTS.items():
        yield name, neighbours.score(models.states["neighbours"], eligibility, Options(), variant)
    for name, values in hybrid.components(models.states["hybrid"], eligibility)._asdict().items():
        yield name, Scores(values)
    yield "popular_in_programme", Scores(models.states["popular"]["programme"][eligibility.history.programme].toarray())
    yield "random", Scores(np.random.default_rng(0).random(eligibility.eligible.shape, np.float32))


def _variant_lists(models: pipeline.Models, eligibility: Eligibility, limits: pd.Series) -> dict[str, pd.DataFrame]:
    ids, lists = eligibility.history.students.ids.tolist(), {}
    work = RemainingWork(eligibility, overview_of(eligibility))
    for name, (values, sizes) in _variant_scores(models, eligibility):
        students, courses = best(values, eligibility.eligible, LISTED)
        lists[name] = pd.DataFrame(
            {
                "student_id": texts(ids, students),
                "course_id": texts(eligibility.catalogue.course_ids, courses),
                "rank": places(students) + 1,
            }
        )
        if sizes is not None:
            worth = values[students, courses]
            lists[name]["in_set"] = choose_sets(work, students, courses, worth, limits[ids].to_numpy(), sizes).in_set
    return lists
