"""Split lists without a header: UCF's `trainlist01.txt`, HMDB's `<class>_test_split1.txt`."""

import posixpath
import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from sportsbench.config.reading import Reading
from sportsbench.data.entries import Entry
from sportsbench.data.file_tree import FileTree
from sportsbench.data.layouts.listed_paths import PathResolver
from sportsbench.data.layouts.sheet_columns import SAMPLE_SIZE, has_media_names
from sportsbench.data.layouts.split_names import assign_file_splits
from sportsbench.data.layouts.tables import NOT_IN_SPLIT, Table
from sportsbench.data.segments import MEDIA_SUFFIXES
from sportsbench.utils.errors import UserError

LIST_SUFFIXES = (".txt", ".lst", ".csv")
HMDB_NAME = re.compile(r"(?:.*/)?(.+)_test_split\d+\.txt")
HMDB_FLAGS = {"0": "", "1": "train", "2": "test"}
LIST_NUMBER = re.compile(r"(?i)(?:list|split|fold)[ _-]?(\d\d?)(?!\d)[^/]*$")
EXTENSIONS = "|".join(map(re.escape, MEDIA_SUFFIXES))
# A file name and any label, or else a name without an extension and any numbers.
LINE = re.compile(f"(?i)(.+(?:{EXTENSIONS}))(?:[\\s,;]+(.+))?|(.+?)(?:[\\s,;]+(\\d+)){{0,2}}")


class ListedFile(NamedTuple):
    """One line of a split list."""

    path: str
    label: str
    split: str
    location: str


def find_split_lists(tree: FileTree, files: list[str], reading: Reading) -> list[str]:
    """Return those of `files` that are the split lists numbered `reading.split_list`."""
    candidates = [file for file in files if file.lower().endswith(LIST_SUFFIXES)]
    candidates = [file for file in candidates if not tree.has_media_named(file)]
    lists = [file for file in _assign_lists(candidates) if (tree.root / file).is_file()]
    numbers = {file: int(match[1]) if (match := LIST_NUMBER.search(file)) else 1 for file in lists}
    if not any(_lists_media(tree, file) for file in lists):
        return []
    if reading.split_list not in numbers.values():
        raise UserError(
            f"split_list={reading.split_list}, but the split lists in {tree.root} are numbered "
            f"{sorted(set(numbers.values()))}"
        )
    return [file for file in lists if numbers[file] == reading.split_list]


def read_split_lists(
    lists: list[str], resolver: PathResolver, reading: Reading, use_labels: bool
) -> Table:
    """Read `lists`, which are relative to `resolver.root`, as one table.

    Labels count only if `use_labels` is set and every line has one: UCF's test lists have none.
    """
    rows = [
        row for item in _assign_lists(lists).items() for row in _parse_list(resolver.root, *item)
    ]
    has_labels = use_labels and all(row.label for row in rows)
    paths, labels, splits, _ = zip(*rows, strict=True)
    files = resolver.resolve(lists[0], paths, labels, splits)
    entries: dict[str, tuple[ListedFile, Entry]] = {}
    for file, row in zip(files, rows, strict=True):
        entry = Entry(file, row.label if has_labels else "")
        if reading.given_split:
            entry = Entry(
                file, entry.label, split=row.split, reason="" if row.split else NOT_IN_SPLIT
            )
        first_row, first = entries.setdefault(file, (row, entry))
        if first != entry:
            raise UserError(
                f"{resolver.root}: {file} has two labels or splits, in {first_row.location} and "
                f"{row.location}; correct the lists, or set `given_split: false`"
            )
    parents = {
        file: posixpath.basename(posixpath.dirname(row.path.replace("\\", "/")))
        for file, row in zip(files, rows, strict=True)
    }
    name = ", ".join(lists) if len(lists) <= 3 else f"{lists[0]} and {len(lists) - 1} more"
    table_entries = [entry for _, entry in entries.values()]
    return Table(name, table_entries, f"split lists {name}", "lists", has_labels, "", parents)


def _assign_lists(files: list[str]) -> dict[str, str]:
    """Map each of `files` that is named as a split list to its split, or to "" in HMDB's format."""
    hmdb_lists = list(filter(HMDB_NAME.fullmatch, files))
    if hmdb_lists and hmdb_lists[0].replace("_test_split", "_train_split") not in files:
        return dict.fromkeys(hmdb_lists, "")
    return assign_file_splits(files)


def _lists_media(tree: FileTree, file: str) -> bool:
    paths = (path for _, path, _ in _read_lines(tree.root / file) if "://" not in path)
    head = list(islice(paths, SAMPLE_SIZE))
    if has_media_names(head):
        return any(map(tree.has_media_named, chain(head, paths)))
    return 2 * sum(map(tree.has_media_named, head)) > len(head)


def _parse_list(root: Path, file: str, split: str) -> Iterator[ListedFile]:
    hmdb_match = None if split else HMDB_NAME.fullmatch(file)
    for line, path, value in _read_lines(root / file):
        location = f"{file}, line {line}"
        if not hmdb_match:
            yield ListedFile(path, value, split, location)
        elif value in HMDB_FLAGS:
            yield ListedFile(path, hmdb_match[1], HMDB_FLAGS[value], location)
        else:
            raise UserError(
                f"{root / location}: expected 1 (train), 2 (test) or 0 (unused) after the file "
                f"name; got {value!r}"
            )


def _read_lines(path: Path) -> Iterator[tuple[int, str, str]]:
    """Yield each line's number, its path, and the value after the path."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        for number, line in enumerate(file, start=1):
            if match := LINE.fullmatch(line.strip()):
                yield number, match[1] or match[3], match[2] or match[4] or ""
