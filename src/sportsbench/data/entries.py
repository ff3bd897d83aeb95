"""The record of one file or segment of a data set, before its content is read."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from sportsbench.utils.errors import UserError

MAX_FILES = 2_000_000
SPLIT_ALIASES = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation", "dev"), "val"),
    **dict.fromkeys(("test", "testing"), "test"),
}


@dataclass(frozen=True)
class Entry:
    """A file or a segment. `Listing.digest` hashes the fields in this order.

    Attributes:
        id: The path relative to the data root, or `path#t=start,end` for a segment.
        label: The class name.
        group: The label sheet's group, if any.
        split: `train`, `val` or `test` if the data has a predefined split.
        reason: Why the entry is ignored; empty if it is not.
        metadata: The values of the requested metadata columns.
    """

    id: str
    label: str = ""
    group: str = ""
    split: str = ""
    reason: str = ""
    metadata: tuple[str, ...] = ()


def collect_within_limit[Item](items: Iterator[Item], source: Path) -> list[Item]:
    """Return `items` as a list, or raise if `source` yields more than `MAX_FILES` of them."""
    collected = list(islice(items, MAX_FILES + 1))
    if len(collected) > MAX_FILES:
        raise UserError(f"{source} holds more than the limit of {MAX_FILES:,} files")
    return collected
