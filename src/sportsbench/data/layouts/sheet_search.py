"""Find the label sheets among a data set's other files."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path

from sportsbench.config.reading import Reading
from sportsbench.data.file_tree import FileTree, get_parent, iterate_wrappers
from sportsbench.data.layouts.incidental_tables import has_relevant_header, is_incidental
from sportsbench.data.layouts.sheet_columns import (
    SAMPLE_SIZE,
    find_path_column,
    get_stated_roles,
    has_media_names,
)
from sportsbench.data.layouts.sheet_header import SheetCells, read_sheet_cells
from sportsbench.data.layouts.split_names import assign_file_splits
from sportsbench.data.segments import MEDIA_SUFFIXES
from sportsbench.data.sheets import SHEET_SUFFIXES
from sportsbench.utils.errors import UserError

LABEL_SHEET_SUFFIXES = (*SHEET_SUFFIXES, ".jsonl")
LABELS_SHEET_NAMES = ("labels.csv", "labels.tsv", "labels.xlsx")
CONVENTIONAL_STEMS = ("labels", "metadata", "_classes")
# Model outputs, and the lock file of an open workbook.
EXCLUDED_NAME = re.compile(r"(?i)(?:submission|prediction|misclassifi|(?<![^/])~\$)[^/]*$")
MAX_SHEET_DEPTH = 2
MAX_SHEETS_PER_DIRECTORY = 200
HEAD_BYTES = 2**16


def find_labels_sheet(directory: Path, reading: Reading) -> Path | None:
    """Return the sheet named `labels` that has the columns `path` and `label`, if any."""
    stated = get_stated_roles(reading)
    for wrapper, names in iterate_wrappers(directory):
        for name in names:
            if name.lower() in LABELS_SHEET_NAMES:
                tables = read_sheet_cells(wrapper / name, reading, row_limit=0)
                roles = {stated.get(column, column) for table in tables for column in table.columns}
                if {"path", "label"} <= roles:
                    return wrapper / name
    return None


def is_conventional_sheet(file: str) -> bool:
    """Return whether the name of `file` declares it to be the data set's label sheet."""
    return Path(file).stem.lower() in CONVENTIONAL_STEMS


def find_sheets(
    tree: FileTree, files: list[str], reading: Reading, classes: Collection[str] = ()
) -> list[str]:
    """Return those of `files` that have a header, and a column that names media of `tree`.

    Args:
        tree: The data.
        files: The candidates, relative to `tree.root`.
        reading: How the data is read.
        classes: The classes that the paths give, if any. Incidental tables are then left out.
    """
    max_depth = tree.wrappers.count("/") + MAX_SHEET_DEPTH
    candidates = [
        file
        for file in files
        if file.lower().endswith(LABEL_SHEET_SUFFIXES) and file.count("/") <= max_depth
        if not EXCLUDED_NAME.search(file) and (tree.root / file).is_file()
        if is_conventional_sheet(file) or not tree.has_media_named(file)
    ]
    counts = Counter(map(get_parent, candidates))
    candidates = [f for f in candidates if counts[get_parent(f)] <= MAX_SHEETS_PER_DIRECTORY]
    splits = assign_file_splits(candidates)
    sheets = []
    for file in candidates:
        is_conventional = is_conventional_sheet(file)
        is_named = file in splits or Path(file).stem.lower() == "labels"
        is_optional = bool(classes) and not is_named and reading.layout != "sheets"
        try:
            if not _is_label_sheet(file, tree, reading, is_conventional or file in splits):
                continue
            tables = read_sheet_cells(tree.root / file, reading) if is_optional else []
            if not (tables and all(is_incidental(table, classes, reading) for table in tables)):
                sheets.append(file)
        except UserError:
            if _mentions_media(file, tree) and (
                not is_optional or has_relevant_header(_read_head(file, tree), is_conventional)
            ):
                raise
    return sheets


def lacks_header(file: str, tree: FileTree) -> bool:
    """Return whether `file` lists media, from its first line on or in its only column."""
    first_row = next(iter(_read_head(file, tree)), [])
    has_header = len(first_row) > 1 and not any(has_media_names([cell]) for cell in first_row)
    return not has_header and _mentions_media(file, tree)


def _mentions_media(file: str, tree: FileTree) -> bool:
    """Return whether a file that is no readable table begins with names of several of the media."""
    cells = (cell for row in _read_head(file, tree) for cell in row if "://" not in cell)
    names = (cell for cell in cells if cell.lower().endswith(MEDIA_SUFFIXES))
    return sum(map(tree.has_media_named, names)) > 2


def _read_head(file: str, tree: FileTree) -> list[list[str]]:
    """Return the cells of the first non-empty lines, whatever the encoding and the separator."""
    with (tree.root / file).open("rb") as stream:
        head = stream.read(HEAD_BYTES).replace(b"\0", b"").decode(errors="ignore")
    lines = filter(str.strip, head.splitlines())
    return [[cell.strip(' "') for cell in re.split(r"[,;|\t]", line)] for line in lines]


def _is_label_sheet(file: str, tree: FileTree, reading: Reading, is_expected: bool) -> bool:
    tables = read_sheet_cells(tree.root / file, reading, SAMPLE_SIZE)
    columns = [_get_paths(table, reading) for table in tables]
    if any(_lists_media(paths, tree, is_expected) for paths in columns):
        return True
    if not any(len(paths) == SAMPLE_SIZE and has_media_names(paths) for paths in columns):
        return False
    tables = read_sheet_cells(tree.root / file, reading)  # its first files may be absent
    return any(_lists_media(_get_paths(table, reading), tree, False) for table in tables)


def _get_paths(table: SheetCells, reading: Reading) -> Sequence[str]:
    return table.columns.get(find_path_column(table.columns, reading), ())


def _lists_media(paths: Sequence[str], tree: FileTree, is_expected: bool) -> bool:
    match_count = sum(tree.has_media_named(path) for path in paths)
    if has_media_names(paths):
        return match_count > 0 or is_expected
    # The ids of a table of classes or players may equal some stems by chance.
    is_long = 2 * len(paths) >= min(len(tree.media), SAMPLE_SIZE)
    return 2 * match_count > len(paths) and (is_expected or is_long)
