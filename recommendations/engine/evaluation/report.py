"""A backtest's figures as JSON, and as one HTML page that needs no other file."""

import json
from collections.abc import Iterable
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from recommendations.engine.evaluation import charts
from recommendations.engine.evaluation.charts import Plot, Point
from recommendations.engine.evaluation.replay import DEFAULT
from recommendations.engine.evaluation.statistics import Figure
from recommendations.engine.evaluation.summary import LAST_SEMESTER
from recommendations.engine.options import METHODS, Options
from recommendations.engine.vocabulary import MIN_GROUP

LABELS = {
    "ranker": "Courserec's ranker",
    "neighbours": "Neighbours (Wagner et al.)",
    "hybrid": "Hybrid (Ma et al.)",
    "popular": "Most popular at that level",
    "neighbours_all": "Neighbours among all students",
    "multi_label_knn": "Multi-label k-NN",
    "interest": "Interest alone",
    "timing": "Timing alone",
    "grade": "Grade alone",
    "popular_in_programme": "Most popular in the programme",
    "random": "Random",
}
VIEW_LABELS = {"in_progress": "Before last term's grades are out", "grades_known": "Once last term's grades are known"}


def as_json(figures: dict[str, Any]) -> str:
    return json.dumps(figures, indent=1, ensure_ascii=False, allow_nan=False)


def render(figures: dict[str, Any]) -> str:
    pages = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters |= {"percent": percent}
    pages.globals |= {"labels": LABELS, "view_labels": VIEW_LABELS, "methods": METHODS, "default": DEFAULT}
    pages.globals |= {"charts": charts, "min_group": MIN_GROUP, "last_semester": LAST_SEMESTER}
    return pages.get_template("report.jinja").render(
        **figures,
        verdict=verdict(figures),
        plots={name: _plots(view, figures["terms"]) for name, view in figures["views"].items()},
        default_weights=list(Options().weights),
    )


def percent(figure: Figure | float) -> str:
    value = figure["value"] if isinstance(figure, dict) else figure
    return "–" if value is None else f"{value:.0%}"


def verdict(figures: dict[str, Any]) -> str:
    """The result in words, for the first view that could be tested."""
    name, view = next(iter(figures["views"].items()))
    lead, rival = view["lead"]["recall"], view["lead"]["over"]
    source = "These records are synthetic. " if figures["synthetic"] else ""
    if not lead:
        return f"{source}Fewer than {MIN_GROUP} students could be followed, so these records cannot tell how good the advice is."
    ours, theirs = (percent(view["methods"][method]["overall"]["recall"]) for method in (DEFAULT, rival))
    eligibility = (
        "clearly ahead of" if lead["low"] > 0 else "behind" if lead["high"] < 0 else "not clearly different from"
    )
    judgement = f"That is {eligibility} the best of the {len(view['methods']) - 1} other methods, which named {theirs}."
    if view["lead"]["over_random"]["low"] <= 0:
        judgement = "That is not clearly better than picking eligible courses at random: do not rely on the ranking."
    return (
        f"{source}{VIEW_LABELS[name]}, Courserec named {ours} of the courses that students went on to take. {judgement}"
    )


def _points(pairs: Iterable[tuple[float, Figure]]) -> list[Point]:
    return [Point(x, figure["value"], figure["low"], figure["high"]) for x, figure in pairs if figure]


def _plots(view: dict[str, Any], terms: list[str]) -> dict[str, Plot]:
    def recall_by(breakdown: str, keys: list[str], labels: list[str]) -> Plot:
        rows = {name: view["methods"][name][breakdown] for name in METHODS}
        lines = {
            name: _points((x, own[key]["recall"]) for x, key in enumerate(keys) if key in own)
            for name, own in rows.items()
        }
        return charts.plot(lines, labels)

    semesters, flags = list(view["methods"][DEFAULT]["by_semester"]), view["risk"]["precision_by_flags"]
    return {
        "term": recall_by("by_term", terms, terms),
        "semester": recall_by("by_semester", semesters, [s + "+" * (s == str(LAST_SEMESTER)) for s in semesters]),
        **{
            name: charts.plot(
                {DEFAULT: _points((p["predicted"], p["observed"]) for p in view[name]["calibration"])}, square=True
            )
            for name in ("predictions", "risk")
        },
        "flags": charts.plot(
            {
                DEFAULT: _points((point["share"], point["precision"]) for point in flags),
                "random": _points((point["share"], view["risk"]["overall"]["left"]) for point in flags),
            }
        ),
    }
