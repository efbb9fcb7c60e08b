"""What the person who imports can choose."""

from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True)
class Options:
    # Remove the stored rows that the given tables lack.
    remove_missing: bool = False
    # The number of removals that was shown and agreed to. The import stops if it would now remove more.
    agreed_removals: int | None = None
    # Stored grades are meant on the new scale as they stand.
    keep_grades: bool = False
    # Blank cells are meant to clear stored values, however many.
    clear_values: bool = False
    # What becomes of the appointments that advisors.csv lacks. By default they end, unless they are many.
    appointments: Literal["", "end", "keep"] = ""
    # These two are stored with the import, as if institution.toml had them.
    encoding: str = ""
    letters: dict[str, float] = field(default_factory=dict)

    # What Moodle's downloads do not say.
    course: str = ""
    term: str = ""
    maximum: float | None = None
    id_column: str = ""
    id_number_locked: bool = False
    total_column: str = ""
    moodle_course: str = ""
    totals: Literal["", "final", "running", "complete"] = ""
