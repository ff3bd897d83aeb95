"""The result of a recogniser, and the helpers that all recognisers share."""

import os
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path

from sportsbench.data.entries import Entry
from sportsbench.data.file_tree import is_hidden
from sportsbench.utils.errors import UserError

MAX_LOST_SHARE = 0.2
MIN_LOST_COUNT = 3
MAX_QUOTED_NAMES = 5


@dataclass(frozen=True)
class Layout:
    """One reading of a data set.

    Attributes:
        root: The directory to which the entries' ids are relative.
        entries: The files or segments, in any order.
        description: Says in a few words where the labels and the split come from.
        name: The value of the setting `layout` that selects this reading.
        clips: Whether the samples are clips rather than images.
    """

    root: Path
    entries: list[Entry]
    description: str
    name: str
    clips: bool = False


def create_ambiguity_error(path: Path, first: str, second: str) -> UserError:
    """Name two readings of `path`, each of which says how to select it."""
    return UserError(f"{path} can be read in two ways: (1) {first}; (2) {second}")


def is_large_share(lost_count: int, total_count: int) -> bool:
    """Return whether `lost_count` of `total_count` files are too many to go on without."""
    return lost_count >= MIN_LOST_COUNT and lost_count > MAX_LOST_SHARE * total_count


def is_one_to_one(pairs: Iterable[tuple[str, str]]) -> bool:
    """Return whether the first and the second values of `pairs` determine each other."""
    distinct = set(pairs)
    return len(distinct) == len(dict(distinct)) == len({second for _, second in distinct})


def quote_names(names: Collection[str]) -> str:
    """Quote the first few `names` in sorted order, for a message."""
    quoted = ", ".join(map(repr, sorted(names)[:MAX_QUOTED_NAMES]))
    remaining_count = len(names) - MAX_QUOTED_NAMES
    return f"{quoted} and {remaining_count:,} more" if remaining_count > 0 else quoted


def create_entry(
    file: str, label: str = "", group: str = "", split: str = "", reason: str = ""
) -> Entry:
    """Return the entry of a file that was found on disk, whose name may rule it out."""
    if not file.isascii():
        printable = os.fsencode(file).decode(errors="backslashreplace")
        if printable != file:
            return Entry(printable, reason="name is not UTF-8")
    if is_hidden(file):
        return Entry(file, reason="hidden")
    return Entry(file, reason=reason) if reason else Entry(file, label, group, split)
