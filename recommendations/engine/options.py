"""What an institution can choose about a run."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from recommendations.engine.tables import Institution

# For work that one process shares out, among threads or processes of its own. Each further one would add to its memory.
THREADS = 2
METHODS = ("ranker", "neighbours", "hybrid", "popular")


@dataclass(frozen=True)
class Options:
    method: str = "ranker"
    # Interest, timing and grade in the `hybrid` mix.
    weights: tuple[float, float, float] = (0.40, 0.45, 0.15)
    # The most credits in a set. None: the institution's rule, or else a high percentile of real loads.
    max_credits: float | None = None
    risk: bool = True
    # The largest share of a programme's students that the risk model may flag.
    flag_share: float = 0.1
    # By programme, the values of the fields above that differ there.
    programmes: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)

    def for_programme(self, programme: str) -> "Options":
        return replace(self, **self.programmes.get(programme, {}))

    def stated_limit(self, institution: "Institution") -> float | None:
        """The most credits in a term, where these options or else the institution's rules set that."""
        return self.max_credits or institution.max_credits

    def as_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, values: Mapping[str, Any]) -> "Options":
        options = cls(**values)
        interest, timing, grade = options.weights
        return replace(options, weights=(interest, timing, grade))
