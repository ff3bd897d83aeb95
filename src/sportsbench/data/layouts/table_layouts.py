"""The layouts whose labels, groups or split come from label sheets and split lists."""

from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path

from sportsbench.config.reading import Reading
from sportsbench.data.file_tree import FileTree, get_prefix
from sportsbench.data.label_sheets import create_header_error, read_label_sheet
from sportsbench.data.layouts.layout import Layout, create_entry
from sportsbench.data.layouts.listed_paths import PathResolver
from sportsbench.data.layouts.reconciliation import index_samples, reconcile_layouts
from sportsbench.data.layouts.sheet_search import (
    LABEL_SHEET_SUFFIXES,
    find_sheets,
    is_conventional_sheet,
    lacks_header,
)
from sportsbench.data.layouts.split_lists import find_split_lists, read_split_lists
from sportsbench.data.layouts.split_names import apply_directory_splits, assign_file_splits
from sportsbench.data.layouts.tables import (
    Table,
    clear_splits,
    complete_splits,
    merge_tables,
    unify_numeric_names,
)
from sportsbench.data.segments import get_file_path
from sportsbench.utils.errors import UserError

ALL_SPLITS = {"train", "val", "test"}


def read_named_sheet(
    sheet: Path, scan_tree: Callable[[Path], FileTree], reading: Reading, with_siblings: bool
) -> Layout:
    """Read `sheet`, and with `with_siblings` the split lists beside it if it has no split."""
    if sheet.suffix.lower() not in LABEL_SHEET_SUFFIXES or not sheet.is_file():
        raise UserError(f"{sheet} is not a directory, an archive, or a CSV or xlsx label sheet")
    root = sheet.parent
    resolver = PathResolver(root, lambda: scan_tree(root))
    tables = read_label_sheet(sheet.name, resolver, reading, requires_labels=True)
    if with_siblings and not any(entry.split for table in tables for entry in table.entries):
        names = [p.name for p in root.iterdir() if p.name.lower().endswith(LABEL_SHEET_SUFFIXES)]
        if siblings := sorted(assign_file_splits(names)):
            sheets, lists = _find_tables(scan_tree(root), siblings, reading)
            tables += _read_tables(sheets, lists, resolver, reading, has_labels=True)
    layout = _create_merged_layout(tables, {}, root)
    entries = complete_splits(layout.entries)
    with_splits = apply_directory_splits(entries, reading)
    # A sheet whose groups cross the split directories replaces that split.
    pairs = {(entry.group, entry.split) for entry in with_splits if entry.group}
    return replace(layout, entries=with_splits if len(pairs) == len(dict(pairs)) else entries)


def read_found_tables(tree: FileTree, paths: Layout | None, reading: Reading) -> Layout | None:
    """Read the tables in `tree`. Return None if there are none, and `paths` if they add nothing."""
    classes = _list_classes(paths, tree) if paths and tree.other_files else set()
    sheets, lists = _find_tables(tree, tree.other_files, reading, classes)
    if reading.layout in ("sheets", "lists") and not (sheets or lists):
        raise UserError(
            f"`layout: {reading.layout}` finds no table that lists the files of {tree.root}"
        )
    if reading.split_list > 1 and not lists:
        raise UserError(f"split_list={reading.split_list}, but {tree.root} has no split lists")
    if not (sheets or lists or _list_text_tables(tree)):
        return None
    paths = paths if classes else None
    if reading.layout in ("auto", "frames"):
        _require_headers(tree, sheets + lists, has_other_labels=bool(paths))
    if not (sheets or lists):
        return None

    inner = tree.unwrap(
        keep=[*sheets, *lists, get_prefix(paths.root, tree.root) if paths else tree.wrappers]
    )
    length = len(tree.wrappers) - len(inner.wrappers)
    sheets, lists = ([file[length:] for file in files] for files in (sheets, lists))
    resolver = PathResolver(inner.root, lambda: inner)
    tables = _read_tables(sheets, lists, resolver, reading)
    known = index_samples(paths, inner.root) if paths else {}
    layout = _create_merged_layout(
        tables, {file: entry.label for file, entry in known.items()}, inner.root
    )
    has_labels = any(table.has_labels for table in tables)
    if not (has_labels or any(entry.group or entry.split for entry in layout.entries)):
        for sheet in sheets:
            if not paths or Path(sheet).stem.lower() == "labels":  # raise why it has no labels
                read_label_sheet(sheet, resolver, reading, requires_labels=True)
    if paths and reading.layout not in ("sheets", "lists"):
        is_authoritative = not reading.label_pattern and any(map(_is_authoritative, tables))
        layout = reconcile_layouts(layout, paths, set(inner.media), is_authoritative)
        if layout is paths:
            return paths
    entries = apply_directory_splits(
        clear_splits(complete_splits(layout.entries), ALL_SPLITS), reading
    )
    listed = {get_file_path(entry.id) for entry in entries}
    entries += [create_entry(f, reason="not listed") for f in inner.media if f not in listed]
    return replace(layout, entries=entries)


def _list_classes(paths: Layout, tree: FileTree) -> set[str]:
    """Return the labels of the media if there are several, unlike in `videos/` beside `lists/`."""
    media = set(tree.media)
    prefix = get_prefix(paths.root, tree.root)
    classes = {e.label for e in paths.entries if e.label and prefix + e.id in media}
    return classes if len(classes) > 1 else set()


def _is_authoritative(table: Table) -> bool:
    """Return whether a sheet overrules directories. `category` in `metadata.csv` does not."""
    is_metadata = Path(table.name).stem.lower() == "metadata"
    return is_conventional_sheet(table.name) and (
        not is_metadata or table.label_column in ("label", "labels")
    )


def _find_tables(
    tree: FileTree, files: list[str], reading: Reading, classes: Collection[str] = ()
) -> tuple[list[str], list[str]]:
    """Return the label sheets and the split lists among `files`, as far as `layout` allows."""
    sheets, lists = [], []
    if reading.layout in ("auto", "frames", "sheets"):
        sheets = find_sheets(tree, files, reading, classes)
    if reading.layout in ("auto", "frames", "lists"):
        lists = find_split_lists(tree, [file for file in files if file not in sheets], reading)
    return sheets, lists


def _require_headers(tree: FileTree, tables: list[str], has_other_labels: bool) -> None:
    """Raise if the labels are evidently in a sheet that has no header."""
    for file in _list_text_tables(tree):
        is_needed = is_conventional_sheet(file) or not (tables or has_other_labels)
        if is_needed and file not in tables and lacks_header(file, tree):
            raise create_header_error(tree.root / file)


def _list_text_tables(tree: FileTree) -> list[str]:
    files = (file for file in tree.other_files if file.lower().endswith((".csv", ".tsv")))
    return [file for file in files if (tree.root / file).is_file()]


def _read_tables(
    sheets: list[str],
    lists: list[str],
    resolver: PathResolver,
    reading: Reading,
    has_labels: bool = False,
) -> list[Table]:
    splits = assign_file_splits(sheets)
    tables = [
        table
        for sheet in sheets
        for table in read_label_sheet(sheet, resolver, reading, split=splits.get(sheet, ""))
    ]
    if lists:
        use_labels = not (has_labels or any(table.has_labels for table in tables))
        tables.append(read_split_lists(lists, resolver, reading, use_labels))
    return tables


def _create_merged_layout(tables: list[Table], path_labels: dict[str, str], root: Path) -> Layout:
    entries = unify_numeric_names(merge_tables(tables, path_labels, root), root)
    description = "; ".join(table.description for table in tables)
    return Layout(root, clear_splits(entries, {"train"}), description, tables[0].layout_name)
