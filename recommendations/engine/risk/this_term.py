"""What the running totals, missed work and last access of the courses in progress say about a risk, as factors."""

from collections.abc import Iterator

import numpy as np

from recommendations.engine.current_courses.model import Prospects
from recommendations.engine.history import History
from recommendations.engine.risk.features import Factor, of_first_semester

# A student who opened any of their courses within so many days is not away.
USUAL_DAYS_AWAY = 7


def this_term(history: History, running: Prospects) -> Iterator[Factor]:
    total = history.total
    informed, lacking = total(running.informed), total(lacks_total(running))
    values = {"count": total(has_passing_total(history, running)), "of": informed}
    yield Factor("running_totals", informed > 0, _expected_results(history, running), values)
    yield Factor(
        "no_totals", lacking > 0, {"no_totals": lacking / (informed + 0.5)}, {"count": lacking, "of": informed}
    )

    missed, courses = total(np.nan_to_num(running.missed)), total(~np.isnan(running.missed))
    yield Factor("missed_work", missed > 0, {"missed_work": np.log1p(missed / courses.clip(min=1))}, {"count": missed})
    days = np.full(len(history), np.nan)
    np.fmin.at(days, history.records.student, running.days_away)
    weeks = {"weeks_away": np.log((days / USUAL_DAYS_AWAY).clip(1, 10))}
    yield Factor("last_access", days > USUAL_DAYS_AWAY, weeks, {"count": days})


def has_passing_total(history: History, running: Prospects) -> np.ndarray:
    """The records whose running total is at the pass mark or better."""
    # Totals are held with less precision than the pass mark.
    return running.quality >= _pass_mark(history) - 1e-5


def lacks_total(running: Prospects) -> np.ndarray:
    """The records without a total, in courses where most of the class has one."""
    return running.informed & np.isnan(running.quality)


def _pass_mark(history: History) -> float:
    scale = history.catalogue.institution.scale
    return round(scale.quality(scale.passing), 6)


def _expected_results(history: History, running: Prospects) -> dict[str, np.ndarray]:
    total, passed, first = history.total, history.records.passed, of_first_semester(history)
    taking, graded = ~np.isnan(running.chance), ~np.isnan(running.quality)
    failing, passes = np.nan_to_num(1 - running.chance), total(np.nan_to_num(running.chance))
    return {
        "expected_not_passed": total(failing) / (total(taking) + 0.5),
        "likely_to_pass_nothing": np.exp(total(np.log(np.where(taking, failing.clip(min=1e-6), 1)))),
        "low_totals": 2 * total(np.nan_to_num(_pass_mark(history) - running.quality)) / (total(graded) + 1),
        "first_courses_in_doubt": total(failing * first) / (total(first & (passed | taking)) + 0.5),
        "few_passes_expected": -0.5 * np.log1p(passes),
        "few_passes_in_all": -0.3 * np.log1p(passes + total(passed)),
    }
