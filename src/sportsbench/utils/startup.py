"""Garbage collection takes much of the time of importing large libraries, and of exiting."""

import atexit
import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

GC_THRESHOLD = 100_000


def raise_gc_threshold() -> None:
    """For processes that sportsbench owns: the command line, Snakemake, and the workflow's jobs."""
    gc.set_threshold(GC_THRESHOLD)
    atexit.register(_skip_final_collection)


def _skip_final_collection() -> None:
    if "triton" not in sys.modules:  # its bindings print every uncollected object as a leak
        gc.freeze()


@contextmanager
def raised_gc_threshold() -> Iterator[None]:
    """For a user's process, whose threshold is restored afterwards."""
    previous = gc.get_threshold()
    gc.set_threshold(GC_THRESHOLD)
    try:
        yield
    finally:
        gc.set_threshold(*previous)
