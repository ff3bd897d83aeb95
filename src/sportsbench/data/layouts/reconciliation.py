"""Choose between the labels of a table and those of the directories beside it."""

import re
from dataclasses import replace
from pathlib import Path

from sportsbench.data.entries import Entry
from sportsbench.data.file_tree import get_prefix
from sportsbench.data.layouts.layout import (
    Layout,
    create_ambiguity_error,
    is_large_share,
    is_one_to_one,
    quote_names,
)
from sportsbench.data.layouts.sheet_columns import are_numbers
from sportsbench.data.segments import get_file_path
from sportsbench.utils.errors import UserError


def index_samples(paths: Layout, root: Path) -> dict[str, Entry]:
    """Return the labelled entries of `paths`, by their paths relative to `root`."""
    prefix = get_prefix(paths.root, root)
    return {prefix + entry.id: entry for entry in paths.entries if not entry.reason}


def reconcile_layouts(
    tables: Layout, paths: Layout, media: set[str], is_authoritative: bool
) -> Layout:
    """Return `paths` if the tables add nothing, `tables` if they do, or raise if they contradict.

    Args:
        tables: The reading by label sheets and split lists.
        paths: The reading by directories or file names, whose root is at or below that of `tables`.
        media: The images and videos that exist, relative to the root of `tables`.
        is_authoritative: Whether the tables' labels take precedence in a contradiction.
    """
    known = index_samples(paths, tables.root)
    samples = [e for e in tables.entries if not e.reason and get_file_path(e.id) in media]
    pairs = [(e, known[file]) for e in samples if (file := get_file_path(e.id)) in known]
    if contradiction := _find_contradiction(pairs):
        if is_authoritative or _are_recordings(pairs) or _are_shards(pairs):
            return tables
        raise _create_error(tables, paths, contradiction)
    if len(pairs) == len(samples) and not any(_adds_information(*pair) for pair in pairs):
        return paths
    if not is_authoritative and _may_be_trimmed(pairs):
        raise _create_error(tables, paths, "the times lie within each file, not within its source")

    names = {listed.label: entry.label for listed, entry in pairs}
    if not are_numbers(list(names)):
        names = {}
    entries = [
        replace(
            entry,
            label=names.get(entry.label, entry.label),
            split=entry.split or known.get(get_file_path(entry.id), entry).split,
        )
        for entry in tables.entries
    ]
    listed_files = {get_file_path(entry.id) for entry in entries}
    unlisted = {id_: e for id_, e in known.items() if id_ in media and id_ not in listed_files}
    # Tables of some splits leave the other splits to the directories.
    listed_splits = {entry.split for entry in entries if not entry.reason}
    default_split = "" if listed_splits & {"", "train"} else "train"
    for file, entry in list(unlisted.items()):
        if (split := entry.split or default_split) and split not in listed_splits:
            entries.append(replace(unlisted.pop(file), id=file, split=split))
    if is_large_share(len(unlisted), len(unlisted) + len(listed_files)):
        raise _create_error(tables, paths, f"{len(unlisted):,} files are not listed")
    return replace(tables, entries=entries)


def _find_contradiction(pairs: list[tuple[Entry, Entry]]) -> str:
    """Describe how the listed entries contradict those from the paths, or return ""."""
    labels = {(listed.label, entry.label) for listed, entry in pairs}
    path_labels = {label for _, label in labels}
    renames_class = any(first != second and first in path_labels for first, second in labels)
    has_other_classes = renames_class or not is_one_to_one(labels)
    for listed, entry in pairs:
        if has_other_classes and listed.label != entry.label:
            return f"{listed.id} is listed as {listed.label!r}, not {entry.label!r}"
        if entry.split == "test" and listed.split == "train":
            return f"the test sample {listed.id} is listed for training"
    return ""


def _adds_information(listed: Entry, entry: Entry) -> bool:
    is_segment = get_file_path(listed.id) != listed.id
    has_other_split = listed.split not in ("", entry.split)
    return (
        is_segment
        or has_other_split
        or bool(listed.metadata)
        or listed.group not in ("", entry.group)
    )


def _may_be_trimmed(pairs: list[tuple[Entry, Entry]]) -> bool:
    """Return whether each file has one segment, which may say where the file was cut from."""
    files = {entry.id for listed, entry in pairs if "#t=" in listed.id}
    return len(files) == len(pairs) > 0 and all(a.label == b.label for a, b in pairs)


def _are_recordings(pairs: list[tuple[Entry, Entry]]) -> bool:
    """Return whether the directories hold untrimmed videos, or are named after the groups."""
    return all(listed.group == entry.label or "#t=" in listed.id for listed, entry in pairs)


def _are_shards(pairs: list[tuple[Entry, Entry]]) -> bool:
    """Return whether the directories' names differ only in digits, and are not the labels."""
    directories = {entry.label for _, entry in pairs}
    is_numbered = len({re.sub(r"\d+", "", name) for name in directories}) == 1
    return is_numbered and directories.isdisjoint(listed.label for listed, _ in pairs)


def _create_error(tables: Layout, paths: Layout, difference: str) -> UserError:
    def describe_layout(layout: Layout) -> str:
        labels = {entry.label for entry in layout.entries if not entry.reason}
        return f"by {layout.description}, with the classes {quote_names(labels)}"

    return create_ambiguity_error(
        tables.root,
        f"{describe_layout(tables)}, where {difference}: set `layout: {tables.name}`",
        f"{describe_layout(paths)}: set `layout: {paths.name}`",
    )
