"""An institution's grade scale and general rules, as `institution.toml` states them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from recommendations.engine.averages import AverageRule
from recommendations.engine.scale import GradeScale


@dataclass(frozen=True)
class Institution:
    name: str
    scale: GradeScale
    max_attempts: int | None = None
    max_credits: float | None = None
    average: AverageRule = field(default_factory=AverageRule)
    # Whether failing the last attempt at any course ends a student's studies.
    barred_after_last_attempt: bool = False
    # Whether transferred credit meets a rule that asks for a minimum grade.
    transfers_meet_minimum: bool = True

    @classmethod
    def from_json(cls, values: Mapping[str, Any]) -> "Institution":
        """The reverse of `dataclasses.asdict`."""
        parts = {"scale": GradeScale(**values["scale"]), "average": AverageRule(**values.get("average", {}))}
        return cls(**{**values, **parts})
