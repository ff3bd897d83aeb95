"""Read the data rows of a wearable table as text."""

import string
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import pandas as pd
import pyarrow as pa

from sportsbench.data.sheets import ZERO_WIDTH, Sheet, normalize_column_name
from sportsbench.utils.csv_tables import CsvError, read_csv
from sportsbench.utils.errors import UserError
from sportsbench.wearables.headers import open_table

SUMMARY_PATTERN = (
    r"(?i)((.* )?(sub)?total[esi]*( .*)?|sum(me|a|mary)?|somme|gesamt\w*|average|avg|mean"
    r"|mittelwert|moyenne|median|min(imum)?|max(imum)?|count|sd|std)[:.]?"
)
PADDING = f"{string.whitespace}\u00a0\u2009\u202f\u3000\0{ZERO_WIDTH}"
MISSING_ACTIVITIES = ("nan", "na", "n/a", "#n/a", "null")


@dataclass
class TextTable:
    """A table's data rows.

    Attributes:
        path: The file.
        roles: The roles that the study assigns, by normalized header.
        headers: The header of the subject, time, activity and heart-rate columns, by role.
        separator: The field separator, or None for a workbook.
        cells: The stripped text, by header. The index counts the non-empty rows below the header.
    """

    path: Path
    roles: Mapping[str, str]
    headers: dict[str, str]
    separator: str | None
    cells: pd.DataFrame

    def get_column(self, role: str) -> pd.Series:
        """Return the cells of the column that has `role`."""
        return self.cells[self.headers[role]]

    def create_error(self, header: str, row_index: int, message: str) -> UserError:
        """Create an error that begins with the line number and value of a cell."""
        sheet, _ = open_table(self.path, self.roles)
        line_number, _ = next(islice(sheet.rows, row_index, None))
        value = self.cells[header][row_index]
        return UserError(f"{self.path}, line {line_number}: the {header} '{value}' {message}")

    def require_valid(self, column: pd.Series, is_valid: pd.Series, message: str) -> None:
        """Raise for the first cell of `column` that is not valid."""
        if not is_valid.all():
            raise self.create_error(str(column.name), int(is_valid.idxmin()), message)


def read_text_table(path: Path, roles: Mapping[str, str]) -> TextTable:
    """Read a table without its empty rows, unit rows, summary rows and repeated headers."""
    sheet, headers = open_table(path, roles)
    cells = _read_in_bulk(path, sheet.separator, sheet) if sheet.separator else None
    if cells is None:
        cells = pd.DataFrame([_pad_row(path, sheet, *row) for row in sheet.rows], dtype="str")
    cells = cells.reindex(columns=cells.columns if cells.size else range(len(sheet.columns)))
    cells = cells.set_axis(sheet.columns, axis=1).drop(columns="", errors="ignore")
    cells = cells.apply(lambda column: column.astype("str").str.strip(PADDING))
    cells = cells[(cells != "").any(axis=1)].reset_index(drop=True)
    if not cells.empty:
        for role in ("subject", "activity"):
            cells[headers[role]] = _unify_normalization(cells[headers[role]])
        activity = cells[headers["activity"]]
        missing = [name for name in activity.unique() if name.lower() in MISSING_ACTIVITIES]
        cells[headers["activity"]] = activity.mask(activity.isin(missing), "")
        cells = cells.drop(index=_find_non_data_rows(cells, headers))
    if cells.empty:
        raise UserError(f"{path} has no rows below its header")
    return TextTable(path, roles, headers, sheet.separator, cells)


def _unify_normalization(names: pd.Series) -> pd.Series:
    """Give names that differ only in Unicode normalization the spelling of the first."""
    first_spellings: dict[str, str] = {}
    spellings = {
        name: first_spellings.setdefault(unicodedata.normalize("NFC", name), name)
        for name in names.unique()
    }
    return names.map(spellings) if len(first_spellings) < len(spellings) else names


def _find_non_data_rows(cells: pd.DataFrame, headers: dict[str, str]) -> pd.Index:
    subject, time, activity = (cells[headers[role]] for role in ("subject", "time", "activity"))
    row_counts = subject.value_counts()
    is_single_row = subject.isin(row_counts.index[row_counts == 1])
    has_no_time = ~time.str.contains(r"\d")
    names = row_counts.index
    is_header = subject.isin([n for n in names if normalize_column_name(n) == headers["subject"]])
    has_summary_name = subject.isin(names[names.str.fullmatch(SUMMARY_PATTERN)])
    # `Max` is also a person, so the name alone does not identify a summary row.
    has_no_activity = ~subject.isin(subject[has_summary_name & (activity != "")].unique())
    is_summary = has_summary_name & (is_single_row | has_no_time | has_no_activity)
    for column in (time[has_no_time], activity[has_no_time]):
        is_summary[column.index[column.str.fullmatch(SUMMARY_PATTERN)]] = True
    is_annotation = (activity == "") & (is_single_row | has_no_time | (subject == ""))
    return cells.index[is_summary | is_annotation | (is_header & has_no_time)]


def _read_in_bulk(path: Path, separator: str, sheet: Sheet) -> pd.DataFrame | None:
    """Return None if parsing fails; the caller then reads row by row, with line numbers."""
    names = [str(index) for index in range(len(sheet.columns))]
    try:
        table = read_csv(
            path,
            dict.fromkeys(names, pa.large_string()),
            column_names=names,
            skip_lines=sheet.header_line,
            separator=separator,
        )
    except CsvError:
        return None
    return table.to_pandas()


def _pad_row(path: Path, sheet: Sheet, line_number: int, cells: list[str]) -> list[str]:
    """Pad or trim a row to the header's length. In a CSV file, only empty cells are trimmed."""
    column_count = len(sheet.columns)
    is_truncated = len(cells) > 1 and any(sheet.columns[len(cells) :])
    if sheet.separator and (is_truncated or any(cells[column_count:])):
        raise UserError(
            f"{path}, line {line_number}: {len(cells)} cells where the header has {column_count}"
        )
    return cells[:column_count] + [""] * (column_count - len(cells))
