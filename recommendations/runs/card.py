"""A run's model card, in words. Cards outlive releases, so a figure that one lacks is left out."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

Part = Mapping[str, Any]
Rows = Iterator[tuple[str, str]]

_VERDICTS = {
    "model": "The learned model is in use.",
    "baseline": "The learned model did not beat its simple baseline, so the baseline is in use.",
    "none": "The records cannot support an estimate, so none is shown.",
}
_RIVALS = {"model": "The model", "baseline": "The baseline", "average": "The same guess for everyone"}
_METHODS = {
    "ranker": "A model learns from earlier terms which courses students in a like position took next.",
    "neighbours": "Courses are ranked by what the most similar former students passed next.",
    "hybrid": "Courses are ranked by a weighted mix of interest, timing and expected grade.",
    "popular": "Courses are ranked by how often students of the same programme and semester take them.",
    "ridge": "Courses are ranked by a ridge regression from what a student has taken to what comes next.",
    "follows": "Courses are ranked by how often they followed the student’s latest courses.",
    "department_habit": "Courses are ranked by how often the student chooses from their department.",
}
_SIMPLE_METHODS = {
    "popular": "popularity",
    "ridge": "ridge regression",
    "follows": "follow-on",
    "department_habit": "usual departments",
}
_SETTINGS: dict[str, tuple[str, Callable[[Any], str]]] = {
    "method": ("Method", str),
    "weights": ("Weights of the hybrid method", lambda w: "interest {:g}, timing {:g}, grade {:g}".format(*w)),
    "max_credits": ("Most credits in a set", lambda most: f"{most:g}" if most else "the institution’s rule"),
    "risk": ("Dropout risk", lambda on: "on" if on else "off"),
    "flag_share": ("Flag capacity", lambda share: f"{100 * share:g}% of a programme"),
}


class Section(NamedTuple):
    title: str
    rows: list[tuple[str, str]]
    # What the self-check chose: a key of `_VERDICTS`, or blank where there was none.
    used: str = ""

    @property
    def verdict(self) -> str:
        return _VERDICTS.get(self.used, "")


def sections(card: Part) -> list[Section]:
    found = [Section("Records used", list(_records(card["data"])))] if "data" in card else []
    if "method" in card:
        used = {"ranker": "model", "": ""}.get(card.get("ranker", {}).get("used", ""), "baseline")
        found.append(Section("Course choice", list(_choice(card)), used))
    outcomes = card.get("outcomes", {})
    for title, part, rows in (
        ("Chance of passing", outcomes, _passing),
        ("Courses in progress", card.get("running_totals"), _running_totals),
        ("Expected grade", outcomes.get("grade"), _grade),
        ("Dropout risk", card.get("risk"), _risk),
    ):
        if part:
            found.append(Section(title, list(rows(part)), part.get("used", "")))
    return found


def settings(options: Part) -> Rows:
    """The settings that a run was computed with."""
    yield from ((label, words(options[name])) for name, (label, words) in _SETTINGS.items() if name in options)
    for programme, own in sorted(options.get("programmes", {}).items()):
        if own:
            yield f"In {programme}", "; ".join(f"{label}: {text}" for label, text in settings(own))


def _records(data: Part) -> Rows:
    yield "Size", f"{data['records']:,} records of {data['students']:,} students"
    if terms := data.get("terms"):
        yield "Terms", f"{_span(terms)}: {len(terms)} in all"
    if data.get("grades_pending"):
        yield "Latest term", "Most of its grades were not out yet. Its courses count as “if you pass it”."


def _choice(card: Part) -> Rows:
    if how := _METHODS.get(card.get("method_used", "")):
        yield "What it does", f"{how} Only courses that the student may take are ranked."
    ranker = card.get("ranker", {})
    if terms := ranker.get("terms"):
        yield "Learnt from", f"{_span(terms)}: {ranker['examples']:,} pairs of a student and a course"
    if not (check := ranker.get("check")):
        yield "How it was tested", "This run did not test it. A backtest does."
        return
    how = "Learnt from earlier terms and tested" if check["by"] == "term" else "Cross-validated by student"
    yield "How it was tested", f"{how} on {check['students']:,} students in {check['term']}."
    simple = check.get("simple_recalls", {"popular": check["baseline_recall"]})
    rival = max(simple, key=simple.__getitem__)
    yield (
        "Courses foreseen (recall)",
        f"The model: {check['recall']:.0%}. The best simple method, {_SIMPLE_METHODS[rival]}: {simple[rival]:.0%}. "
        "This is the share of a student’s real courses that were among as many of the top suggestions.",
    )


def _passing(part: Part) -> Rows:
    yield (
        "What it does",
        "Estimates a student’s chance of passing a course. The baseline is student and course averages.",
    )
    yield from _tested(part)
    yield from _figure(part, "auc", "Telling passes from fails (AUC)", "Guessing gives 0.5, and perfect is 1.")
    yield from _figure(part, "brier", "Error of the chances (Brier score)", "Lower is better.")


def _running_totals(part: Part) -> Rows:
    purpose = "Estimates the chance of passing each course in progress from the running totals that students may see."
    yield "What it does", f"{purpose} The baseline knows all but how high the student’s own totals are."
    yield "Totals as of", part["as_of"]
    yield from _tested(part)
    yield from _figure(part, "auc", "Telling passes from fails (AUC)", "Guessing gives 0.5, and perfect is 1.")
    yield from _figure(part, "brier", "Error of the chances (Brier score)", "Lower is better.")


def _grade(part: Part) -> Rows:
    yield "What it does", "Estimates a student’s grade in a course. The baseline is student and course averages."
    yield from _tested(part)
    yield from _figure(part, "rmse", "Typical error (RMSE)", "In points of the grade scale; lower is better.", digits=2)


def _risk(part: Part) -> Rows:
    purpose = "Estimates, for advisors alone, the chance that a student leaves without a degree."
    yield "What it does", f"{purpose} The baseline knows only the latest term and the semester."
    yield from _tested(part)
    yield from _figure(part, "auc", "Telling leavers from stayers (AUC)", "Guessing gives 0.5, and perfect is 1.")
    harder = "This is the harder task, and the one that matters for offering help."
    yield from _figure(part, "auc_enrolled", "The same, among those still enrolled", harder)
    yield from _figure(part, "brier", "Error of the chances (Brier score)", "Lower is better.")
    if "usual_risk" in part:
        yield "Usual risk", f"{part['usual_risk']:.0%} among enrolled students. A flag needs a risk well above that."
    for group in part.get("reliability", []):
        left, size = group["left"], group["students"]
        yield (
            f"Given a risk of {group['low']:.0%} to {group['high']:.0%}",
            f"The student left in {left:,} of {size:,} cases ({left / size:.0%})",
        )


def _tested(part: Part) -> Rows:
    if check := part.get("check"):
        yield "How it was tested", check


def _figure(part: Part, name: str, label: str, reading: str, digits: int = 3) -> Rows:
    values = {rival: (part.get(kind) or {}).get(name) for kind, rival in _RIVALS.items()}
    if known := [f"{rival}: {value:.{digits}f}." for rival, value in values.items() if value is not None]:
        yield label, " ".join([*known, reading])


def _span(terms: list[str]) -> str:
    return " to ".join(dict.fromkeys([terms[0], terms[-1]]))
