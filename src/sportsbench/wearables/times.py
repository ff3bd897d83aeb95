"""Convert a table's time column to seconds."""

import re

import numpy as np
import pandas as pd

from sportsbench.wearables.cells import TextTable
from sportsbench.wearables.clock_times import DAY_SECONDS, parse_clock_times
from sportsbench.wearables.numbers import NumberParser

# Units per second, by the pattern of the unit's word in the header.
HEADER_UNITS = {
    "ms|msecs?|millis|millise[ck]\\w*": 1e3,
    "[uμ]s|[uμ]secs?|micros|mi[ck]rose[ck]\\w*": 1e6,
    "ns|nsecs?|nanos|nanose[ck]\\w*": 1e9,
    "s|se[ck]s?|se[ckg][ou]nd\\w*": 1,
    "mins?|minut\\w*": 1 / 60,
    "h|hrs?|hours?": 1 / 3600,
    "d|days?": 1 / DAY_SECONDS,
}
EPOCH_SECONDS_RANGE = (6e8, 4e9)  # 1989 to 2096
EXCEL_SERIAL_RANGE = (30_000, 75_000)  # 1982 to 2105
# As a number, 20260301235930 is no plausible Unix time in any unit.
COMPACT_PATTERN = r"((?:19|20)\d{6})[T_ -]?(\d{6})(\.\d+)?"
MAX_DAY_STEP = 1e-4  # read as seconds, a smaller step would mean over 10 kHz
COMMON_PERIODS = (10, 15, 20, 30, 60)
ROUNDED_SERIAL_ERROR = 0.44  # seconds; the rounding error of a serial with 5 decimals


def parse_seconds(table: TextTable, parser: NumberParser) -> pd.Series:
    """Parse numbers, clock times or dates with times, in the notation of the first cell."""
    text = table.get_column("time")
    table.require_valid(text, text != "", "is empty")
    if re.fullmatch(COMPACT_PATTERN, text.iloc[0]):
        return _parse_compact_times(table, text)
    if ":" in text.iloc[0] or not parser.has_numbers(text):
        return parse_clock_times(table)
    values = parser.parse_column(text)
    table.require_valid(text, values.notna(), "is not a number")
    words = re.split(r"[^\w:]|_", table.headers["time"])  # `h:mm:ss` is no unit
    for pattern, units_per_second in HEADER_UNITS.items():
        if any(re.fullmatch(pattern, word) for word in words):
            seconds = values / units_per_second
            return seconds if units_per_second >= 1 else _remove_rounding_error(seconds)
    for units_per_second in (1e3, 1e6, 1e9):
        if (values / units_per_second).between(*EPOCH_SECONDS_RANGE).all():
            return values / units_per_second
    if _is_in_days(values, table.get_column("subject")):
        seconds = _remove_rounding_error((values - np.floor(values.min())) * DAY_SECONDS)
        has_dates = values.min() >= EXCEL_SERIAL_RANGE[0]
        return (seconds - seconds.min()).round(3) if has_dates else seconds
    return values


def _parse_compact_times(table: TextTable, text: pd.Series) -> pd.Series:
    """Parse dates with times that have no separators, such as `20260301_235930`."""
    iso_text = text.str.replace(f"^{COMPACT_PATTERN}$", r"\1T\2\3", regex=True)
    times = pd.to_datetime(iso_text, format="ISO8601", errors="coerce", utc=True)
    table.require_valid(text, times.notna(), "is not a date and time such as 20260301235930")
    return (times - times.min()).dt.total_seconds()


def _is_in_days(values: pd.Series, subject: pd.Series) -> bool:
    """Return whether `values` are Excel's date serials, or its times of day (fractions of 1)."""
    if not (values.between(*EXCEL_SERIAL_RANGE).all() or values.between(0, 2).all()):
        return False
    steps = values.sort_values().groupby(subject).diff()
    step = steps[steps > 0].median()
    return bool(step < MAX_DAY_STEP or np.isclose(step * DAY_SECONDS, COMMON_PERIODS, 0.01).any())


def _remove_rounding_error(seconds: pd.Series) -> pd.Series:
    """Round to whole seconds if that is the clock's resolution, and otherwise to milliseconds."""
    whole = seconds.round()
    is_near = (seconds - whole).abs().max() < ROUNDED_SERIAL_ERROR
    return whole if is_near and whole.nunique() == seconds.nunique() else seconds.round(3)
