"""A backtest's figures as JSON, and as one HTML page that needs no other file."""

import json
from collections.abc import Iterable
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from recommendations.engine.evaluation import charts
from recommendations.engine.evaluation.charts import Plot, Point
from recommendations.engine.evaluation.past import View
from recommendations.engine.evaluation.replay import BY_PROGRAMME
from recommendations.engine.evaluation.statistics import Figure
from recommendations.engine.evaluation.summary import LAST_SEMESTER
from recommendations.engine.options import METHODS, Options
from recommendations.engine.vocabulary import MIN_GROUP

LABELS = {
    "ranker": "Courserec's ranker",
    "neighbours": "Neighbours (Wagner et al.)",
    "hybrid": "Hybrid (Ma et al.)",
    "popular": "Most popular at that level",
    BY_PROGRAMME: "Each programme's own method",
    "neighbours_all": "Neighbours among all students",
    "multi_label_knn": "Multi-label k-NN",
    "interest": "Interest alone",
    "timing": "Timing alone",
    "grade": "Grade alone",
    "popular_in_programme": "Most popular in the programme",
    "random": "Random",
}
VIEW_LABELS = {
    View.IN_PROGRESS: "Before any grade of last term",
    View.EARLY_TERM: "With last term's early running totals",
    View.MID_TERM: "With last term's mid-term running totals",
    View.GRADES_KNOWN: "Once last term's grades are known",
}
# Students register while the term runs, so the headline is about the first of these views that could be tested.
HEADLINE_VIEWS = (View.MID_TERM, View.EARLY_TERM, View.IN_PROGRESS, View.GRADES_KNOWN)
# The one line in the plots of passing and of risk.
OURS = "ours"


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
    pages.globals |= {"labels": LABELS, "view_labels": VIEW_LABELS, "methods": METHODS, "in_use": figures["method"]}
    pages.globals |= {"charts": charts, "min_group": MIN_GROUP, "last_semester": LAST_SEMESTER}
    return pages.get_template("report.jinja").render(
        **figures,
        verdict=verdict(figures),
        headline=_headline_view(figures),
        plots={name: _plots(view, figures["terms"]) for name, view in figures["views"].items()},
        default_weights=list(Options().weights),
    )


def percent(figure: Figure | float) -> str:
    value = figure["value"] if isinstance(figure, dict) else figure
    return "–" if value is None else f"{value:.0%}"


def verdict(figures: dict[str, Any]) -> str:
    """The result in words, for the method in use."""
    name, in_use = _headline_view(figures), figures["method"]
    view = figures["views"][name]
    lead, rival = view["lead"]["recall"], view["lead"]["over"]
    source = "These records are synthetic. " if figures["synthetic"] else ""
    if not lead:
        return f"{source}Fewer than {MIN_GROUP} students could be followed, so these records cannot tell how good the advice is."
    ours, theirs = (percent(view["methods"][method]["overall"]["recall"]) for method in (in_use, rival))
    standing = "clearly ahead of" if lead["low"] > 0 else "behind" if lead["high"] < 0 else "not clearly different from"
    judgement = f"That is {standing} the best of the {len(view['methods']) - 1} other methods, which named {theirs}."
    if view["lead"]["over_random"]["low"] <= 0:
        judgement = "That is not clearly better than picking eligible courses at random: do not rely on the ranking."
    method = "each programme's own method" if in_use == BY_PROGRAMME else f"the method “{in_use}”"
    result = f"{VIEW_LABELS[name]}, Courserec with {method} named {ours} of the courses that students went on to take."
    return f"{source}{result} {judgement}"


def _headline_view(figures: dict[str, Any]) -> View:
    return next(view for view in HEADLINE_VIEWS if view in figures["views"])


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

    semesters, flags = list(view["methods"][METHODS[0]]["by_semester"]), view["risk"]["precision_by_flags"]
    return {
        "term": recall_by("by_term", terms, terms),
        "semester": recall_by("by_semester", semesters, [f"{s}+" if s == str(LAST_SEMESTER) else s for s in semesters]),
        **{
            name: charts.plot(
                {OURS: _points((p["predicted"], p["observed"]) for p in view[name]["calibration"])}, square=True
            )
            for name in ("predictions", "risk")
        },
        "flags": charts.plot(
            {
                OURS: _points((point["share"], point["precision"]) for point in flags),
                "random": _points((point["share"], view["risk"]["overall"]["left"]) for point in flags),
            }
        ),
    }
