"""Merge what several label sheets and split lists say of the same samples."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from sportsbench.data.entries import Entry
from sportsbench.data.layouts.layout import create_ambiguity_error
from sportsbench.data.layouts.sheet_values import unify_numbers
from sportsbench.data.segments import get_file_path

NOT_IN_SPLIT = "in none of the listed splits"


@dataclass(frozen=True)
class Table:
    """What one label sheet, or one set of split lists, says.

    Attributes:
        name: The file's path relative to the data root, for messages.
        entries: One for each sample. A label, group or split that the table lacks is empty.
        description: Its kind and name, and the columns that were and were not used.
        layout_name: The value of the setting `layout` that selects it.
        has_labels: Whether it states labels.
        label_column: The normalized header of a sheet's label column, if it has one.
        fallback_labels: By sample id, for the samples to which nothing else gives a label.
    """

    name: str
    entries: list[Entry]
    description: str
    layout_name: str
    has_labels: bool
    label_column: str = ""
    fallback_labels: dict[str, str] = field(default_factory=dict)


def merge_tables(tables: Sequence[Table], path_labels: dict[str, str], root: Path) -> list[Entry]:
    """Merge the tables' entries by id, leaving out those that get no label from anywhere.

    Args:
        tables: The tables. One may supply the labels and another the groups or the split.
        path_labels: The labels that directories or file names give, by file.
        root: The data root, for error messages.
    """
    merged: dict[str, tuple[Table, Entry]] = {}
    for table in tables:
        for entry in table.entries:
            first_table, first = merged.setdefault(entry.id, (table, entry))
            if first is not entry:
                merged[entry.id] = table, _merge_entries(first, entry, first_table, table, root)
    has_labels = any(table.has_labels for table in tables)
    entries = []
    for table, entry in merged.values():
        file = get_file_path(entry.id)
        if file != entry.id and file in merged and not merged[file][1].label:
            file_table, file_entry = merged[file]  # the group or split of a segment's video
            entry = _merge_entries(entry, file_entry, table, file_table, root)
        if not entry.label and not entry.reason and not has_labels:
            entry = replace(
                entry, label=path_labels.get(file) or table.fallback_labels.get(file, "")
            )
        if entry.label or entry.reason:
            entries.append(entry)
    return entries


def complete_splits(entries: list[Entry]) -> list[Entry]:
    """Decide on the samples without a split, if others have one.

    They are the training split if only held-out samples are listed, and are ignored otherwise.
    """
    splits = {entry.split for entry in entries if not entry.reason}
    if "" not in splits or len(splits) == 1:
        return entries
    changes = {"reason": NOT_IN_SPLIT} if "train" in splits else {"split": "train"}
    return [e if e.reason or e.split else replace(e, **changes) for e in entries]  # type: ignore[arg-type]


def clear_splits(entries: list[Entry], if_only: set[str] | None = None) -> list[Entry]:
    """Remove the given split, or with `if_only` only if it names just one of those splits."""
    splits = {entry.split for entry in entries if not entry.reason} - {""}
    if not splits or (if_only is not None and (len(splits) > 1 or not splits <= if_only)):
        return entries
    return [replace(entry, split="") if entry.split else entry for entry in entries]


def unify_numeric_names(entries: list[Entry], source: Path) -> list[Entry]:
    """Give `1` and `1.0` one spelling, among the labels and among the groups."""
    labels = unify_numbers("labels", {entry.label for entry in entries}, source)
    groups = unify_numbers("groups", {entry.group for entry in entries}, source)
    if not labels and not groups:
        return entries
    return [
        replace(e, label=labels.get(e.label, e.label), group=groups.get(e.group, e.group))
        for e in entries
    ]


def _merge_entries(
    first: Entry, second: Entry, first_table: Table, second_table: Table, root: Path
) -> Entry:
    values = {}
    for name in ("label", "group", "split"):
        first_value, second_value = getattr(first, name), getattr(second, name)
        if first_value and second_value and first_value != second_value:
            readings = (
                f"{first.id} has the {name} {value!r}, as {table.name} says: keep only that file, "
                "or give it as the data"
                for table, value in ((first_table, first_value), (second_table, second_value))
            )
            raise create_ambiguity_error(root, *readings)
        values[name] = first_value or second_value
    reasons = [e.reason for e in (first, second) if e.reason != "no label" or not values["label"]]
    reason = next(filter(None, reasons), "")
    return Entry(first.id, **values, reason=reason, metadata=first.metadata or second.metadata)
