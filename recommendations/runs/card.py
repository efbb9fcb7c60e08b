"""A run's model card, as sections that a person can read."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

_TITLES = {"data": "Records used", "outcomes": "Pass chance and expected grade", "risk": "Dropout risk"}
_WORDS = {"auc": "AUC", "rmse": "RMSE", "f1": "F1", "brier": "Brier score"}
_VERDICTS = {
    "model": "The learned model is in use.",
    "baseline": "The learned model did not beat its simple baseline, so the baseline is in use.",
    "none": "The records cannot support an estimate, so none is shown.",
}
# A longer list is shown by its ends.
_LONGEST_LIST = 8


class Section(NamedTuple):
    title: str
    rows: list[tuple[str, str]]
    # What the self-check chose: a key of `_VERDICTS`, or blank where there was none.
    used: str

    @property
    def verdict(self) -> str:
        return _VERDICTS.get(self.used, "")


def sections(card: Mapping[str, Any]) -> list[Section]:
    parts = {name: part for name, part in card.items() if isinstance(part, Mapping) and name != "coverage"}
    # The database keeps no order of keys.
    names = sorted(parts, key=lambda name: (name != "data", name in _TITLES, name))
    return [
        Section(_TITLES.get(name, f"Course choice: {name}"), list(rows(parts[name])), _used(parts[name]))
        for name in names
    ]


def rows(values: Mapping[str, Any], within: str = "") -> Iterator[tuple[str, str]]:
    """Each figure with a label. Tables of figures, which the pages use, are left out."""
    for name in sorted(values, key=lambda name: (name != "used", name != "check", name)):
        value = values[name]
        label = " ".join(_WORDS.get(word, word) for word in name.split("_"))
        label = f"{within}: {label}" if within else label[:1].upper() + label[1:]
        if isinstance(value, Mapping):
            yield from rows(value, label)
        elif not isinstance(value, list):
            yield label, _text(value)
        elif value and not isinstance(value[0], Mapping | list):
            ends = f"{_text(value[0])} to {_text(value[-1])} ({len(value)})"
            yield label, ends if len(value) > _LONGEST_LIST else ", ".join(map(_text, value))


def _used(part: Mapping[str, Any]) -> str:
    return {"ranker": "model", "popular": "baseline"}.get(used := part.get("used", ""), used)


def _text(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.3f}".rstrip("0").rstrip(".")
    return "–" if value is None else f"{value:,}" if isinstance(value, int) else str(value)
