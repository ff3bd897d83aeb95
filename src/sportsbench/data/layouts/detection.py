"""The decision procedure that selects a layout. docs/layouts.md describes it in the same order."""

from dataclasses import replace
from functools import cache
from pathlib import Path

from sportsbench.config.reading import Reading
from sportsbench.data.file_tree import FileTree
from sportsbench.data.layouts.camera_files import select_kind
from sportsbench.data.layouts.directories import (
    read_class_directories,
    read_split_directories,
    read_splits_within_classes,
)
from sportsbench.data.layouts.file_names import read_file_names
from sportsbench.data.layouts.frames import collapse_frame_directories
from sportsbench.data.layouts.layout import Layout
from sportsbench.data.layouts.sheet_search import find_labels_sheet
from sportsbench.data.layouts.table_layouts import read_found_tables, read_named_sheet
from sportsbench.data.layouts.tables import clear_splits
from sportsbench.utils.errors import UserError

# Each reads labels from the paths alone. The first that returns a layout decides.
PATH_RECOGNISERS = (
    (read_file_names, ("auto", "frames", "lists", "splits", "classes")),
    (read_split_directories, ("auto", "frames", "sheets", "lists", "splits")),
    (read_splits_within_classes, ("auto", "frames", "sheets", "lists", "splits")),
    (read_class_directories, ("auto", "frames", "sheets", "lists", "classes")),
)


def detect_layout(path: Path, reading: Reading) -> Layout:
    """Read the data directory or label sheet at `path`, without opening any sample."""
    layout = _read_labels(path, reading)
    # A split whose only labelled part is `train` is no split.
    entries = clear_splits(layout.entries, if_only={"train"} if reading.given_split else None)
    layout = select_kind(replace(layout, entries=entries), reading)
    if reading.layout == "frames":
        return replace(layout, description=f"{layout.description}, a directory of frames per clip")
    return layout


def _read_labels(path: Path, reading: Reading) -> Layout:
    @cache
    def scan_tree(root: Path) -> FileTree:
        tree = FileTree.scan(root)
        return collapse_frame_directories(tree) if reading.layout == "frames" else tree

    # 1. The sheet that is given as the data, or the one that is named `labels`.
    if not path.is_dir():
        return read_named_sheet(path, scan_tree, reading, with_siblings=False)
    allows_sheets = reading.layout in ("auto", "frames", "sheets")
    if allows_sheets and (sheet := find_labels_sheet(path, reading)):
        return read_named_sheet(sheet, scan_tree, reading, with_siblings=True)

    # 2. The paths. An objection to them matters only if no table supplies the labels.
    tree = scan_tree(path)
    paths, objection = None, None
    try:
        paths = _read_paths(tree, reading)
    except UserError as error:
        if reading.label_pattern:
            raise
        objection = error

    # 3. Any other label sheets and split lists, if they add to what the paths say.
    if layout := read_found_tables(tree, paths, reading) or paths:
        return layout
    raise objection or UserError(f"`layout: {reading.layout}` does not fit {path}")


def _read_paths(tree: FileTree, reading: Reading) -> Layout | None:
    for recognise, layout_names in PATH_RECOGNISERS:
        if reading.layout in layout_names and (layout := recognise(tree, reading)):
            return layout
    return None
