"""Read the cells of an Excel workbook as text."""

import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import time, timedelta
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile

from sportsbench.utils.errors import UserError

HOURS_MINUTES_FORMAT = re.compile(r"(?i)(?:\[\$[^]]*\])?\[?hh?\]?\W+mm(?:;@)?")


def iterate_worksheets(
    path: Path, displayed_times: bool
) -> Iterator[tuple[str, Iterator[tuple[int, list[str]]]]]:
    """Yield each worksheet's title, and its rows with their numbers.

    Args:
        path: An xlsx workbook.
        displayed_times: Whether a time in the format `h:mm` is read without its seconds. Excel
            stores the typed minutes:seconds 1:02 as 1:02:00 in that format.
    """
    import openpyxl  # slow to import, and an up-to-date study must return immediately

    def read_rows(worksheet: Any) -> Iterator[tuple[int, list[str]]]:
        worksheet.reset_dimensions()  # some programs record a wrong size, which would drop rows
        with _explain_damage(path):
            for line, row in enumerate(worksheet.iter_rows(), start=1):
                yield line, [_format_cell(cell, displayed_times) for cell in row]

    with _explain_damage(path):
        workbook = openpyxl.load_workbook(path, read_only=True, data_only=True)
    for worksheet in workbook.worksheets:
        yield worksheet.title, read_rows(worksheet)


@contextmanager
def _explain_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except (BadZipFile, KeyError, ParseError, EOFError, zlib.error) as error:
        raise UserError(
            f"{path} is not an Excel workbook, or is damaged or password-protected: {error}"
        ) from None


def _format_cell(cell: object, displayed_times: bool) -> str:
    """Return the text that Excel displays: the number 1 in the format `00` is the class `01`."""
    value = getattr(cell, "value", None)
    number_format = getattr(cell, "number_format", None) or ""
    if isinstance(value, int) and set(number_format) == {"0"}:
        return str(value).zfill(len(number_format))
    if displayed_times and isinstance(value, time | timedelta):
        return _format_time(value, number_format)
    return "" if value is None else str(value)


def _format_time(value: time | timedelta, number_format: str) -> str:
    if isinstance(value, time):
        value = timedelta(
            hours=value.hour,
            minutes=value.minute,
            seconds=value.second,
            microseconds=value.microsecond,
        )
    total_minutes, seconds = divmod(round(value.total_seconds(), 3), 60)
    text = f"{int(total_minutes // 60)}:{int(total_minutes % 60):02}"
    if "am/pm" in number_format.lower():  # a time of day is no offset: the parser refuses this
        return f"{text}:{seconds:02g} in the format {number_format}"
    if not HOURS_MINUTES_FORMAT.fullmatch(number_format):
        return f"{text}:{seconds:02g}"
    # Hidden seconds show that the column was not typed as displayed: the parser refuses this.
    return f"{text}:{seconds:02g} in the format {number_format}" if seconds else text
