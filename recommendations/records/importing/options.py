"""What the person who imports can choose."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Options:
    # Remove the stored rows that the given tables lack.
    remove_missing: bool = False
    # The number of removals that was shown and agreed to. The import stops if it would now remove more.
    agreed_removals: int | None = None
    # Stored grades are meant on the new scale as they stand.
    keep_grades: bool = False

    # What Moodle's downloads do not say.
    course: str = ""
    term: str = ""
    maximum: float | None = None
    id_column: str = ""
    id_number_locked: bool = False
    total_column: str = ""
    moodle_course: str = ""
    totals: Literal["", "final", "running", "complete"] = ""
