"""The library's logger. A record with a `fraction` attribute says how far a task is."""

import logging
import time
from collections.abc import Iterable, Iterator

log = logging.getLogger("sportsbench")
REPORT_INTERVAL_SECONDS = 1


def report_progress(description: str, fraction: float) -> None:
    """Log that `fraction`, from 0 to 1, of the current task is done."""
    log.debug(description, extra={"fraction": fraction})


def track_progress[Item](
    items: Iterable[Item], total: int, description: str, span: tuple[float, float] = (0, 1)
) -> Iterator[Item]:
    """Yield `items`, reporting a fraction that moves through `span` as `total` of them pass."""
    reported = -float("inf")
    for index, item in enumerate(items):
        if time.monotonic() - reported > REPORT_INTERVAL_SECONDS:
            report_progress(description, span[0] + (span[1] - span[0]) * index / max(total, 1))
            reported = time.monotonic()
        yield item
