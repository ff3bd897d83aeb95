"""Parse columns of numbers in any common notation, such as `1013.5`, `1.013,5` and `1 013,5`."""

import re
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa

from sportsbench.wearables.cells import TextTable

MISSING_PATTERN = r"(?i)|-+|[–—?.]|[+-]?(nan|inf(inity)?)|na|n/a|null|none|#[a-z/0]+[!?]?"
GROUP_SEPARATORS = " '\u2019\u00a0\u202f"
OTHER_MARK = {".": ",", ",": "."}
# By decimal mark.
NUMBER_PATTERNS = {
    mark: rf"[+\-−]?((\d+|[1-9]\d?\d?([{other}{GROUP_SEPARATORS}]\d\d\d)+)([{mark}]\d*)?"
    rf"|[{mark}]\d+)([eE][+-]?\d+)?"
    for mark, other in OTHER_MARK.items()
}
UNIT_PATTERN = re.compile(r"[+\-−]?[\d.,]+(\s?%|\s[^\W\d][^\s]*|\s?°\w?)")
SAMPLE_SIZE = 2000


class NumberParser:
    """Parses the columns of one table. Its other columns decide an ambiguous one: `1.013`."""

    def __init__(self, table: TextTable) -> None:
        self.table = table

    def has_numbers(self, text: pd.Series) -> bool:
        """Return whether most of the column's values are numbers."""
        sample = _sample_values(text)
        return bool(len(sample)) and max(_count_matches(sample).values()) > len(sample) / 2

    def parse_column(self, text: pd.Series) -> pd.Series:
        """Convert a column to floats, with NaN for missing values."""
        if self._table_marks != {","} and (numbers := _cast_plain_numbers(text)) is not None:
            return numbers
        values = _extract_values(text)
        counts = _count_matches(values)
        mark = max(counts, key=counts.__getitem__)
        if counts["."] == counts[","]:
            mark = self._resolve_mark(values)
        self.table.require_valid(
            text, values.str.fullmatch(NUMBER_PATTERNS[mark]), "is not a number"
        )
        values = values.str.replace(f"[{OTHER_MARK[mark]}{GROUP_SEPARATORS}]", "", regex=True)
        values = values.str.replace(",", ".").str.replace("−", "-")
        return values.astype("float64[pyarrow]").astype(float).reindex(text.index)

    @cached_property
    def _table_marks(self) -> set[str]:
        """The decimal marks of the columns that can be read in only one way."""
        marks = set()
        for _, text in self.table.cells.items():
            sample = _sample_values(text)
            counts = _count_matches(sample)
            if counts["."] != counts[","] and max(counts.values()) > len(sample) / 2:
                marks.add(max(counts, key=counts.__getitem__))
        return marks

    def _resolve_mark(self, values: pd.Series) -> str:
        if len(self._table_marks) == 1:
            return next(iter(self._table_marks))
        has_comma = values.str.contains(",", regex=False)
        if self.table.separator != ";":
            self.table.require_valid(
                values,
                ~has_comma,
                "is ambiguous: the comma may be a decimal mark or a thousands separator; "
                "save the numbers with a decimal point and no thousands separator",
            )
        return "," if has_comma.any() else "."


def _cast_plain_numbers(text: pd.Series) -> pd.Series | None:
    """Return None unless all cells are empty or in Python's notation."""
    try:
        numbers = pa.array(text.mask(text == "")).cast(pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None
    return pd.Series(np.where(np.isfinite(numbers), numbers, np.nan), text.index)


def _extract_values(text: pd.Series) -> pd.Series:
    """Drop the missing values, and remove the unit that follows the first value from all."""
    values = text[~text.str.fullmatch(MISSING_PATTERN)]
    if len(values) and (match := UNIT_PATTERN.fullmatch(values.iloc[0])):
        return values.str.removesuffix(match[1])
    return values


def _sample_values(text: pd.Series) -> pd.Series:
    """Return values from the whole length of the column, however sparse it is."""
    sample = _extract_values(text.iloc[:: max(1, len(text) // SAMPLE_SIZE)])
    return sample if len(sample) > SAMPLE_SIZE / 100 else _extract_values(text)


def _count_matches(values: pd.Series) -> dict[str, int]:
    return {
        mark: int(values.str.fullmatch(pattern).sum()) for mark, pattern in NUMBER_PATTERNS.items()
    }
