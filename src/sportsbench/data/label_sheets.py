"""Read the entries of one CSV, Excel or JSON Lines label sheet."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from sportsbench.config.reading import Reading
from sportsbench.data.entries import Entry
from sportsbench.data.layouts.listed_paths import PathResolver
from sportsbench.data.layouts.overlooked_columns import require_no_overlooked_role
from sportsbench.data.layouts.sheet_columns import (
    assign_roles,
    get_stated_roles,
    list_unused_columns,
)
from sportsbench.data.layouts.sheet_header import SheetCells, read_sheet_cells
from sportsbench.data.layouts.sheet_values import (
    SEVERAL_LABELS,
    clear_missing_labels,
    decode_one_hot_labels,
    parse_splits,
)
from sportsbench.data.layouts.split_names import assign_file_splits, assign_splits
from sportsbench.data.layouts.tables import Table, unify_numeric_names
from sportsbench.data.segments import VIDEO_SUFFIXES, format_span_suffix, is_video_dataset
from sportsbench.data.sheets import normalize_column_name
from sportsbench.utils.errors import UserError

CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0a-\x1f\x7f-\x9f]")


def read_label_sheet(
    file: str,
    resolver: PathResolver,
    reading: Reading,
    requires_labels: bool = False,
    split: str = "",
) -> list[Table]:
    """Read a label sheet, merging rows that repeat a sample.

    Args:
        file: The sheet's path relative to `resolver.root`.
        resolver: Finds the files that the rows name.
        reading: Supplies the stated roles of columns, and the metadata columns.
        requires_labels: Whether a sheet without a label column is an error.
        split: The split of the rows that state none.

    Returns:
        One table, and one for each further worksheet that lists other files.
    """
    worksheets = read_sheet_cells(resolver.root / file, reading)
    if not worksheets:
        raise create_header_error(resolver.root / file)
    worksheets = [cells for cells in worksheets if cells.lines] or worksheets[:1]
    splits = assign_splits(cells.title for cells in worksheets) if len(worksheets) > 1 else {}
    tables: list[Table] = []
    for cells in worksheets:
        is_required = requires_labels and not tables
        table = _read_table(
            cells, file, resolver, reading, is_required, splits.get(cells.title, split)
        )
        sample_ids = {entry.id for earlier in tables for entry in earlier.entries}
        if not tables or splits or any(entry.id not in sample_ids for entry in table.entries):
            tables.append(table)
    return tables


def create_header_error(sheet: Path) -> UserError:
    """Say that `sheet` has no recognisable header."""
    return UserError(
        f"{sheet} has no header that names its files and their labels; begin it with the line "
        "`path,label`, or name its headers as in `columns: {Foto: path, Klasse: label}`"
    )


def _read_table(
    cells: SheetCells,
    file: str,
    resolver: PathResolver,
    reading: Reading,
    requires_labels: bool,
    default_split: str,
) -> Table:
    sheet = resolver.root / file
    columns, blank = cells.columns, [""] * len(cells.lines)
    roles = assign_roles(columns, reading, sheet)
    metadata_columns = [normalize_column_name(name) for name in reading.metadata_columns]
    unused = list_unused_columns(columns, roles, get_stated_roles(reading))
    unused = [name for name in unused if name not in metadata_columns]
    labels = columns.get(roles.get("label", ""))
    if labels is None and (labels := decode_one_hot_labels(cells, unused)):
        unused = []
    if requires_labels or (labels and any(labels)):
        _require_cells(cells, roles, labels, metadata_columns, reading, sheet)
    for role in ("path", "label", "group"):
        _require_printable(columns.get(roles.get(role, ""), ()), cells.lines, sheet)

    splits = parse_splits(cells, roles.get("split", ""), labels, reading, sheet)
    splits = [split or default_split for split in splits]
    hints = splits if any(splits) else [assign_file_splits([file]).get(file, "")] * len(blank)
    files = resolver.resolve(file, columns.get(roles["path"], blank), labels or blank, hints)
    has_clips = reading.layout == "frames" or is_video_dataset(files)
    applicable = {"group": True, "split": reading.given_split, "start": has_clips and bool(labels)}
    missing_roles = [role for role, applies in applicable.items() if applies and role not in roles]
    require_no_overlooked_role(
        {name: columns[name] for name in unused}, missing_roles, files, sheet
    )

    has_labels = bool(labels and any(labels))
    rows = zip(
        _list_sample_ids(cells, roles, files, reading, sheet),
        clear_missing_labels(labels or blank, files, reading, sheet),
        columns.get(roles.get("group", ""), blank),
        splits if reading.given_split else blank,
        cells.lines,
        *(columns[name] for name in metadata_columns if name in columns),
        strict=True,
    )
    entries = [_create_entry(sheet.name, has_labels, *row) for row in rows]
    entries = _merge_repeated_rows(unify_numeric_names(entries, sheet), cells.lines, sheet)
    description = _describe_sheet(file, cells, roles, unused)
    return Table(file, entries, description, "sheets", has_labels, roles.get("label", ""))


def _require_cells(
    cells: SheetCells,
    roles: dict[str, str],
    labels: Sequence[str] | None,
    metadata_columns: list[str],
    reading: Reading,
    sheet: Path,
) -> None:
    """Raise if a column that the study needs is absent or empty."""
    header = f"its header holds: {', '.join(cells.columns)[:200]}"
    stated = [name for name, role in get_stated_roles(reading).items() if role != "ignore"]
    for name in (*stated, *metadata_columns):
        if name not in cells.columns:
            raise UserError(f"{sheet} has no column {name!r}, which the study names; {header}")
    for role, values in (("path", cells.columns.get(roles["path"])), ("label", labels)):
        if values is None:
            raise UserError(
                f"{sheet} has no column {role!r}; {header}. "
                f"Set `columns: {{HEADER: {role}}}` if one of them is the {role}"
            )
        if not cells.lines:
            raise UserError(f"{sheet} has a header but no rows below it")
        if not any(values):
            raise UserError(f"{sheet}: the column {roles.get(role, role)!r} is empty in every row")


def _require_printable(values: Sequence[str], lines: list[int], sheet: Path) -> None:
    if not CONTROL_CHARACTER.search("".join(values)):
        return
    line, value = next(p for p in zip(lines, values, strict=True) if CONTROL_CHARACTER.search(p[1]))
    if "\n" in value:
        raise UserError(f"{sheet}, line {line}: a cell spans lines; is a quotation mark unclosed?")
    raise UserError(f"{sheet}, line {line}: remove the control character from {value[:80]!r}")


def _list_sample_ids(
    cells: SheetCells, roles: dict[str, str], files: list[str], reading: Reading, sheet: Path
) -> list[str]:
    """Append to each video's path the span that its row gives, if any."""
    sample_ids = list(files)
    headers = roles.get("start", "start"), roles.get("end", "end")
    starts, ends = (
        cells.columns.get(roles.get(role, ""), [""] * len(files)) for role in ("start", "end")
    )
    for row, times in enumerate(zip(starts, ends, strict=True)):
        is_clip = reading.layout == "frames" or files[row].lower().endswith(VIDEO_SUFFIXES)
        if any(times) and files[row] and is_clip:
            sample_ids[row] += format_span_suffix(
                times, headers, f"{sheet}, line {cells.lines[row]}"
            )
    return sample_ids


def _create_entry(
    sheet_name: str,
    has_labels: bool,
    sample_id: str,
    label: str,
    group: str,
    split: str,
    line: int,
    *metadata: str,
) -> Entry:
    if not sample_id:
        return Entry(f"{sheet_name}, line {line}", label, reason="no path", metadata=metadata)
    if label == SEVERAL_LABELS or (has_labels and not label):
        return Entry(sample_id, reason="several labels" if label else "no label", metadata=metadata)
    return Entry(sample_id, label, group, split, metadata=metadata)


def _merge_repeated_rows(rows: list[Entry], lines: list[int], sheet: Path) -> list[Entry]:
    entries: dict[str, tuple[int, Entry]] = {}
    for line, entry in zip(lines, rows, strict=True):
        first_line, first = entries.setdefault(entry.id, (line, entry))
        if (first.group, first.split) != (entry.group, entry.split):
            raise UserError(
                f"{sheet}, lines {first_line} and {line}: {entry.id} has two groups or splits: "
                f"group={first.group!r}, split={first.split!r} and "
                f"group={entry.group!r}, split={entry.split!r}"
            )
        if first.label != entry.label:
            entries[entry.id] = line, replace(first, reason="listed with conflicting labels")
    return [entry for _, entry in entries.values()]


def _describe_sheet(file: str, cells: SheetCells, roles: dict[str, str], unused: list[str]) -> str:
    details = [
        f"{role}: {cells.headers[name]}" for role, name in roles.items() if name not in (role, "")
    ]
    details += (
        [f"unused: {', '.join(cells.headers[name] for name in unused)[:200]}"] if unused else []
    )
    title = f", worksheet {cells.title}" if cells.title else ""
    return f"label sheet {file}{title}" + (f" ({'; '.join(details)})" if details else "")
