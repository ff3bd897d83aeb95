"""List a data set's files with their labels, whatever its layout."""

from pathlib import Path

from sportsbench.config.reading import DEFAULT_READING, Reading
from sportsbench.config.sections import has_archive_suffix
from sportsbench.data.entries import Entry
from sportsbench.data.layouts.detection import detect_layout
from sportsbench.data.layouts.layout import Layout, quote_names
from sportsbench.data.layouts.sheet_columns import get_stated_roles
from sportsbench.utils.errors import UserError


def find_data_root(path: Path, reading: Reading = DEFAULT_READING) -> Path:
    """Return the directory to which the sample ids of the data set at `path` are relative."""
    return detect_layout(path, reading).root


def discover_entries(path: Path, reading: Reading = DEFAULT_READING) -> tuple[Path, list[Entry]]:
    """Return the root and the entries of `discover_layout`."""
    layout = discover_layout(path, reading)
    return layout.root, layout.entries


def discover_layout(path: Path, reading: Reading = DEFAULT_READING) -> Layout:
    """List a data set without reading its samples.

    Args:
        path: A data directory or a label sheet.
        reading: How the data is read.

    Returns:
        The layout, with its entries sorted by id so that the order of files has no effect.
    """
    layout = detect_layout(path, reading)
    if all(entry.reason for entry in layout.entries):
        if archives := [e.id for e in layout.entries if has_archive_suffix(Path(e.id))]:
            raise UserError(
                f"{path} holds no labelled files, but the archives {quote_names(archives)}; "
                "give one of them as the data, or unpack them"
            )
        raise UserError(
            f"{path} holds no labelled files: give a directory with one subdirectory for each "
            "class, or a label sheet with the columns 'path' and 'label', or set `label_pattern` "
            "if the file names hold the labels"
        )
    _require_sheet_columns(layout, reading, path)
    layout.entries.sort(key=lambda entry: entry.id)
    return layout


def _require_sheet_columns(layout: Layout, reading: Reading, path: Path) -> None:
    """Raise if the study depends on a column that no label sheet has supplied."""
    if reading.metadata_columns and not any(entry.metadata for entry in layout.entries):
        raise UserError(
            f"a breakdown by '{reading.metadata_columns[0]}' needs a label sheet with that column, "
            f"and {path} has none"
        )
    for name, role in get_stated_roles(reading).items():
        if role == "group" and not any(entry.group for entry in layout.entries):
            raise UserError(
                f"`columns` makes {name!r} the group, but no label sheet in {path} has it"
            )
