"""Opens a workbook on trial, in a process of its own that has little memory.

The workbook library loads a whole sheet before anything can be counted. A tiny file can make that take gigabytes: one
cell far from the table, or one long text that many cells share. A limit on memory stops every such file, whatever its
format. This module is also the script that the process runs, so it imports nothing of the project.
"""

import io
import resource
import subprocess
import sys
from contextlib import suppress

from python_calamine import CalamineError, CalamineWorkbook

# What the interpreter and a small workbook need. A real table needs about six times its unpacked size on top.
_BASE_BYTES = 100_000_000
_TIMES_ITS_SIZE = 20
_MOST_BYTES = 3_000_000_000


def fits_in_memory(content: bytes, unpacked_bytes: int) -> bool:
    """Whether the workbook needs no more memory than a table of its size would. A damaged one counts as fitting."""
    allowed = min(_BASE_BYTES + _TIMES_ITS_SIZE * unpacked_bytes, _MOST_BYTES)
    command = [sys.executable, "-P", __file__, str(allowed)]
    return subprocess.run(command, input=content, capture_output=True, check=False).returncode == 0


def _open_every_sheet(allowed_bytes: int) -> None:
    # macOS refuses the limit, and the trial then passes.
    with suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_DATA, (allowed_bytes, allowed_bytes))
    with suppress(CalamineError):
        book = CalamineWorkbook.from_filelike(io.BytesIO(sys.stdin.buffer.read()))
        for name in book.sheet_names:
            with suppress(CalamineError):
                book.get_sheet_by_name(name, load_merged_cells=False)


if __name__ == "__main__":
    _open_every_sheet(int(sys.argv[1]))
