"""Read CSV and Excel tables with any common separator, title rows and empty rows."""

import csv
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from operator import ne
from pathlib import Path

from sportsbench.data.workbooks import iterate_worksheets
from sportsbench.utils.errors import UserError

SHEET_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx")
SEPARATORS = (",", ";", "\t", "|")
HEADER_SEARCH_ROWS = 50
ZERO_WIDTH = "\ufeff\u200b\u200e\u200f\u2060"

NumberedRows = Iterator[tuple[int, list[str]]]


@dataclass
class Sheet:
    """An open table, positioned after its header.

    Attributes:
        columns: The normalized column names.
        header_line: The line number of the header, counted from 1.
        separator: The field separator, or None for a workbook.
        rows: The line number and cells of each non-empty row below the header.
    """

    columns: list[str]
    header_line: int
    separator: str | None
    rows: NumberedRows


def normalize_column_name(cell: str) -> str:
    """Case-fold a header cell, and join its words with underscores."""
    return "_".join(cell.casefold().replace("-", " ").split())


def open_sheet(path: Path, required: Sequence[str]) -> Sheet:
    """Open a table at the first row that contains all `required` columns.

    Args:
        path: A UTF-8 text file with one of `SEPARATORS`, or an xlsx workbook.
        required: Normalized column names.

    Returns:
        The table for the first separator or worksheet that has such a row.
    """

    def score_header(columns: list[str]) -> tuple[int, int]:
        return len(set(columns) & set(required)), len(columns)

    best_header: list[str] = []
    for separator, _, rows in iterate_candidate_tables(path):
        for line, cells in islice(rows, HEADER_SEARCH_ROWS):
            columns = [normalize_column_name(cell) for cell in cells]
            if set(required) <= set(columns):
                return create_sheet(path, cells, line, separator, rows)
            best_header = max(best_header, columns, key=score_header)
    missing = ", ".join(f"'{name}'" for name in required if name not in best_header)
    found = ", ".join(best_header)[:200] or "nothing"
    raise UserError(f"{path} has no column {missing}; the likeliest header holds: {found}")


def create_sheet(
    path: Path, header: list[str], line: int, separator: str | None, rows: NumberedRows
) -> Sheet:
    """Return the table that has `header` at `line`, or raise if two columns have one name."""
    columns = [normalize_column_name(cell) for cell in header]
    if repeated := [name for name in columns if name and columns.count(name) > 1]:
        raise UserError(f"{path}, line {line}: two columns are named '{repeated[0]}'")
    return Sheet(columns, line, separator, rows)


def read_columns(path: Path, required: Sequence[str]) -> tuple[list[int], dict[str, Sequence[str]]]:
    """Return the rows' line numbers, and each column's cells by column name."""
    sheet = open_sheet(path, required)
    rows = dict(iterate_data_rows(sheet, path))
    return list(rows), dict(zip(sheet.columns, zip(*rows.values(), strict=True), strict=False))


def iterate_data_rows(sheet: Sheet, path: Path) -> NumberedRows:
    """Yield the rows padded to the header's width, skipping repetitions of the header."""
    column_count = len(sheet.columns)
    for line, cells in sheet.rows:
        if sheet.separator and any(cells[column_count:]):
            raise UserError(
                f"{path}, line {line}: more cells than the header has "
                f"({len(cells)} > {column_count}); "
                f"put quotes around text that holds {sheet.separator!r}"
            )
        cells = cells[:column_count] + [""] * (column_count - len(cells))
        if any(map(ne, map(normalize_column_name, cells), sheet.columns)):
            yield line, cells


def iterate_candidate_tables(
    path: Path, displayed_times: bool = False
) -> Iterator[tuple[str | None, str, NumberedRows]]:
    """Yield a text file's rows for each separator, or each worksheet's title and rows.

    Args:
        path: A text file, an xlsx workbook or a JSON Lines file.
        displayed_times: Whether a workbook's times are read as displayed, rather than as stored.
    """
    suffix = path.suffix.lower()
    if suffix == ".xlsx":
        for title, rows in iterate_worksheets(path, displayed_times):
            yield None, title, _strip_rows(rows)
    elif suffix == ".jsonl":
        yield None, "", _strip_rows(_read_json_rows(path))
    else:
        for separator in SEPARATORS:
            yield separator, "", _strip_rows(_read_text_rows(path, separator))


def _read_json_rows(path: Path) -> NumberedRows:
    """Yield the keys of all objects as the header, and then each object's values."""
    records = {}
    for line, text in enumerate(path.read_bytes().splitlines(), start=1):
        try:
            records[line] = {**json.loads(text.strip() or "{}")}
        except (ValueError, TypeError, RecursionError) as error:
            raise UserError(f"{path}, line {line} is not a JSON object: {error}") from None
    keys = list(dict.fromkeys(key for record in records.values() for key in record))
    yield 0, keys
    for line, record in records.items():
        yield line, ["" if record.get(key) is None else str(record[key]) for key in keys]


def _read_text_rows(path: Path, separator: str) -> NumberedRows:
    with path.open(encoding="utf-8-sig", newline="") as file:
        reader = csv.reader(file, delimiter=separator, skipinitialspace=True)
        try:
            for cells in reader:
                yield reader.line_num, cells
        except UnicodeDecodeError:
            raise UserError(f"{path} is not UTF-8 text; save it as 'CSV UTF-8'") from None
        except csv.Error as error:
            raise UserError(f"{path}, line {reader.line_num}: {error}") from None


def _strip_rows(rows: NumberedRows) -> NumberedRows:
    """Strip whitespace and zero-width characters from every cell, and skip empty rows."""
    stripped = (
        (line, [cell.strip().strip(ZERO_WIDTH).strip() for cell in cells]) for line, cells in rows
    )
    return ((line, cells) for line, cells in stripped if any(cells))
