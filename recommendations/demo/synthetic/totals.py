"""Running totals: what a gradebook would have shown of each result while the term was under way."""

import numpy as np
import pandas as pd

from recommendations.demo.synthetic.simulation import BEST, Records, Simulation
from recommendations.engine.vocabulary import Status

# The term in progress has totals, and so have this many before it.
EARLIER_TERMS = 3
# The day of term of each snapshot, the pieces of work due by then, and how far the total strays from the result.
SNAPSHOTS = ((35, 2, 14.0), (70, 5, 9.0))
SHARE_OF_COURSES_HIDDEN = 0.12


def running_totals(simulation: Simulation, records: Records, starts_on: pd.Series) -> pd.DataFrame:
    """The table, with positions for students, terms and courses. `starts_on` has each term's first day."""
    random, now = simulation.random, simulation.terms - 2
    recent = (records.term >= now - EARLIER_TERMS) & (records.term <= now) & ~records.has(Status.TRANSFER)
    student, term, course, grade, _status = (column[recent] for column in records)
    stays_away, current = grade < 0, term == now
    grade[current], stays_away[current] = simulation.performance(student[current], course[current])
    # Those who stay away do so from some day of term on, which is much the same in all of their courses.
    last_day = np.where(stays_away, random.uniform(10, 95, len(simulation.fate))[student], np.inf)
    level = np.where(grade < 0, random.normal(55, 14, len(grade)), grade)
    is_hidden = random.random(len(simulation.credits)) < SHARE_OF_COURSES_HIDDEN
    first_day, straying = starts_on.to_numpy("datetime64[D]")[term], random.normal(0, 1, len(grade))
    missed, due_before, snapshots = np.zeros(len(grade), int), 0, []
    for day, due, spread in SNAPSHOTS:
        forgetful = 0.25 * (1 - level.clip(0, BEST) / BEST) ** 2
        missed = missed + random.binomial(due - due_before, np.where(last_day < day, 0.9, forgetful))
        total = (level + spread * straying + random.normal(0, 3, len(grade))) * (1 - stays_away * missed / due)
        seen = np.minimum(last_day, day - random.exponential(2, len(grade)).clip(max=12)).round().astype(int)
        columns = {"student": student, "term": term, "course": course, "as_of": first_day + day}
        columns["grade"] = pd.array([*map(str, range(BEST + 1))], "str").take(total.round().clip(0, BEST).astype(int))
        snapshots.append(
            pd.DataFrame(columns | {"hidden": is_hidden[course], "missed": missed, "last_access": first_day + seen})
        )
        due_before = due
    return pd.concat(snapshots).sort_index(kind="stable", ignore_index=True)
