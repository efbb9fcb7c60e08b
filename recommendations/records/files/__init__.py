"""Reads a registrar's files as people save them. Needs no settings and no database.

`sources` finds the files, `sheets` turns each into cells, `recognising` tells which table they are, `checking` turns
cells into values, and `reading` joins the steps.
"""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from recommendations.engine.tables import Tables


def read_tables(path: Path | str) -> "Tables":
    """The engine's input, from a folder, a zip or a workbook. An `InputError` names what is wrong with the files."""
    # Here, because the models and the admin use this package's light modules and must start without pandas.
    from recommendations.records.files.reading import whole_tables

    return whole_tables(Path(path))
