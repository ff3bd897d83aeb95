"""The bulk CSV reader, shared by result tables and sensor recordings."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pyarrow as pa
from pyarrow import csv

from sportsbench.utils.errors import UserError

INFERRED_TYPES = (pa.null(), pa.bool_(), pa.int64(), pa.float64(), pa.string())


class CsvError(UserError):
    """The input is empty, has a row of the wrong length, or has a cell of the wrong type."""


def read_csv(
    source: Path | bytes,
    column_types: Mapping[str, pa.DataType],
    *,
    column_names: Sequence[str] = (),
    include_columns: Sequence[str] = (),
    skip_lines: int = 0,
    separator: str = ",",
    quoted: bool = True,
    empty_is_null: bool = False,
) -> pa.Table:
    """Parse delimited UTF-8 text. Empty lines are skipped, and no cell text such as `NA` is null.

    Args:
        source: A file, or its content.
        column_types: Types by column name. Any other column gets one of `INFERRED_TYPES`, so
            dates and times stay text.
        column_names: The names of all columns. By default the first row is the header.
        include_columns: The columns to convert; by default, all. Row lengths are always checked.
        skip_lines: The number of lines to skip at the start.
        separator: The delimiter between cells.
        quoted: Whether cells may be in double quotes, and so contain separators and newlines.
        empty_is_null: Whether an empty cell is null. Otherwise it is valid only as text.

    Raises:
        CsvError: With the parser's message, which does not name the file.
    """
    read_options = csv.ReadOptions(column_names=list(column_names), skip_rows=skip_lines)
    parse_options = csv.ParseOptions(
        delimiter=separator, quote_char='"' if quoted else False, newlines_in_values=quoted
    )

    def parse_table(types: Mapping[str, pa.DataType]) -> pa.Table:
        convert_options = csv.ConvertOptions(
            column_types=types,
            include_columns=list(include_columns),
            null_values=[""] if empty_is_null else [],
            strings_can_be_null=empty_is_null,
            true_values=["True", "TRUE", "true"],
            false_values=["False", "FALSE", "false"],
        )
        stream = pa.BufferReader(source) if isinstance(source, bytes) else source
        try:
            return csv.read_csv(stream, read_options, parse_options, convert_options)
        except pa.ArrowInvalid as error:
            raise CsvError(str(error)) from None

    table = parse_table(column_types)
    # Arrow has no option that disables the inference of dates, times and binary data.
    text_types = {
        field.name: pa.string()
        for field in table.schema
        if field.name not in column_types and field.type not in INFERRED_TYPES
    }
    return parse_table({**column_types, **text_types}) if text_types else table
