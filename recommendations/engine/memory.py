"""Keeps a large run's memory low."""

import pyarrow as pa


def release_freed_memory() -> None:
    """Call this between stages. Allocators keep what a stage has freed, and the next seldom fits into those gaps."""
    for pool in (pa.default_memory_pool(), pa.system_memory_pool()):
        pool.release_unused()
