"""Find the header of a label sheet, whose column names are not known in advance."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from sportsbench.config.reading import Reading
from sportsbench.data.entries import collect_within_limit
from sportsbench.data.layouts.sheet_columns import (
    LABEL_HEADERS,
    PATH_HEADERS,
    Columns,
    get_stated_roles,
    match_headers,
)
from sportsbench.data.segments import MEDIA_SUFFIXES
from sportsbench.data.sheets import (
    HEADER_SEARCH_ROWS,
    create_sheet,
    iterate_candidate_tables,
    iterate_data_rows,
    normalize_column_name,
)

BOTH_NAMED = 3  # the score of a header that names the path and the label


@dataclass(frozen=True)
class SheetCells:
    """The cells of a text file, or of one worksheet.

    Attributes:
        title: The worksheet's title, or "" for a text file.
        headers: The header as written, by normalized name.
        lines: Each row's line number.
        columns: Each column's cells, by normalized name.
    """

    title: str
    headers: dict[str, str]
    lines: list[int]
    columns: Columns


def read_sheet_cells(
    path: Path, reading: Reading, row_limit: int | None = None
) -> list[SheetCells]:
    """Read the best separator's table, or the best worksheets. Return [] if none has a header.

    Args:
        path: The label sheet.
        reading: Supplies the headers that the setting `columns` names.
        row_limit: The number of rows to read, by default all.
    """
    stated = get_stated_roles(reading)
    candidates = []
    for separator, title, rows in iterate_candidate_tables(path, displayed_times=True):
        head = list(islice(rows, HEADER_SEARCH_ROWS + 1))
        following = chain((cells for _, cells in head[1:]), [[]])
        scores = [_score_header(cells, next(following), stated) for _, cells in head]
        if any(scores):
            index = scores.index(max(scores))
            candidates.append((max(scores), separator, title, chain(head[index:], rows)))
            if separator and max(scores) >= BOTH_NAMED:
                break
    best_score = min(BOTH_NAMED, max((score for score, *_ in candidates), default=0))
    selected = [candidate for candidate in candidates if candidate[0] >= best_score]
    return [
        _read_cells(path, separator, title, rows, row_limit)
        for _, separator, title, rows in (selected if selected and selected[0][2] else selected[:1])
    ]


def _score_header(cells: list[str], next_cells: list[str], stated: dict[str, str]) -> int:
    """Rate a row as the header: 0 if it cannot be one, and higher for each column that it names."""
    names = [normalize_column_name(cell) for cell in cells if cell]
    if len(names) < 2 or any(name.endswith(MEDIA_SUFFIXES) for name in names):
        return 0
    roles = {stated.get(name, name) for name in names}
    if {"path", "label"} <= roles:
        return BOTH_NAMED + 1
    has_path = "path" in roles or bool(match_headers(names, PATH_HEADERS))
    has_label = "label" in roles or bool(match_headers(names, LABEL_HEADERS))
    precedes_file = any(cell.lower().endswith(MEDIA_SUFFIXES) for cell in next_cells)
    return BOTH_NAMED if has_path and has_label else has_path + precedes_file


def _read_cells(
    path: Path,
    separator: str | None,
    title: str,
    rows: Iterator[tuple[int, list[str]]],
    row_limit: int | None,
) -> SheetCells:
    line, header = next(rows)
    sheet = create_sheet(path, header, line, separator, rows)
    numbered = collect_within_limit(islice(iterate_data_rows(sheet, path), row_limit), path)
    columns = {
        name: [cells[index] for _, cells in numbered]
        for index, name in enumerate(sheet.columns)
        if name
    }
    headers = dict(zip(sheet.columns, header, strict=True))
    return SheetCells(title, headers, [line for line, _ in numbered], columns)
