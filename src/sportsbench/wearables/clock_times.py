"""Parse times of day and durations, with or without a date."""

import re
from contextlib import suppress
from datetime import datetime

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from sportsbench.wearables.cells import TextTable

DAY_SECONDS = 86_400
CLOCK_PATTERN = (
    r"(?i)^(?:(?P<days>\d+) days?,? |(?P<date>[^:]*[^\s:,]),?[ T_]+)?"
    r"(?P<first>\d+):(?P<second>[0-5]?\d)(?::(?P<third>[0-5]?\d))?(?:[.,:](?P<fraction>\d+))?"
    r"\s*(?:(?P<half>[ap])\.?m\.?)?\s*(?:Z|UTC|GMT)?"
    r"(?:(?P<sign>[+-])(?P<zone_hours>\d\d):?(?P<zone_minutes>\d\d)?)?$"
)
# Dates have their punctuation replaced by spaces. A weekday may precede them.
UNAMBIGUOUS_FORMATS = ("%Y %m %d", "%Y%m%d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y")
DAY_FIRST_FORMATS = (*UNAMBIGUOUS_FORMATS, "%d %b %y", "%d %m %Y", "%d %m %y")
MONTH_FIRST_FORMATS = (*UNAMBIGUOUS_FORMATS, "%d %b %y", "%m %d %Y", "%m %d %y")
WEEKDAY_PATTERN = re.compile(r"(?i)^(mon|tue|wed|thu|fri|sat|sun)[a-z]* ")
DATE_HEADERS = ("date", "datum", "fecha")
WRAP_FRACTION = 5 / 6  # a clock that jumps by more of its period has wrapped around
INVALID_TIME = "is not seconds, h:mm:ss, or a date and time such as 2026-03-01 10:00:00"


def parse_clock_times(table: TextTable) -> pd.Series:
    """Return seconds since the earliest row if there are dates, and otherwise since 0:00:00."""
    text = table.get_column("time")
    if re.match(r"\d{4}-\d\d-\d\d.\d|\d{8}T", text.iloc[0]):
        with suppress(ValueError):
            timestamps = pd.to_datetime(text, format="ISO8601", utc=True)
            table.require_valid(text, timestamps.notna(), INVALID_TIME)
            return (timestamps - timestamps.min()).dt.total_seconds()
    matches = pc.extract_regex(pa.chunked_array(pa.array(text)), CLOCK_PATTERN)
    fields = pa.Table.from_struct_array(matches).to_pandas().set_index(text.index)
    table.require_valid(text, fields["first"].notna(), INVALID_TIME)
    dates = fields["date"].rename(text.name)
    if dates.iloc[0] == "":
        table.require_valid(text, dates == "", "has a date, unlike the first row")
        for header in DATE_HEADERS:
            if header in table.cells and header not in table.roles:
                dates = table.cells[header].str.removesuffix(" 00:00:00").replace("", None).ffill()
                dates = dates.fillna("")
    has_dates = dates.iloc[0] != ""
    is_minutes_first = not has_dates and _is_minutes_first(table, fields)
    seconds = _sum_clock_fields(fields, is_minutes_first)
    if has_dates:
        seconds += _parse_day_numbers(table, dates) * DAY_SECONDS
        return (seconds - seconds.min()).round(6)
    period = 3600 if is_minutes_first else DAY_SECONDS
    return seconds.groupby(table.get_column("subject")).transform(_unwrap_clock, period)


def _is_minutes_first(table: TextTable, fields: pd.DataFrame) -> bool:
    """Return whether a value with two fields is minutes:seconds rather than hours:minutes."""
    short = fields[fields["third"] == ""]
    header = table.headers["time"]
    if short.empty or (short["half"] != "").any() or re.search(r"h:mm(?!:)", header):
        return False
    if (
        "m:ss" in header
        or len(short) < len(fields)
        or (short["fraction"] != "").any()
        or _convert_field(short["first"]).max() >= 24
    ):
        return True
    raise table.create_error(
        header,
        short.index[-1],
        "is ambiguous: it may be minutes:seconds or hours:minutes; "
        "name the column 'time (mm:ss)' or 'time (hh:mm)'",
    )


def _sum_clock_fields(fields: pd.DataFrame, is_minutes_first: bool) -> pd.Series:
    numbers = fields.drop(columns=["date", "half", "sign", "fraction"]).apply(_convert_field)
    half = fields["half"].str.lower()
    hours = numbers["first"].where(half == "", numbers["first"] % 12 + 12 * (half == "p"))
    seconds = hours * 3600 + numbers["second"] * 60 + numbers["third"]
    if is_minutes_first:
        seconds = seconds.where(fields["third"] != "", seconds / 60)
    offset = numbers["zone_hours"] * 3600 + numbers["zone_minutes"] * 60
    seconds += numbers["days"] * DAY_SECONDS - offset.where(fields["sign"] == "+", -offset)
    return seconds + _convert_field("0." + fields["fraction"])


def _convert_field(text: pd.Series) -> pd.Series:
    return ("0" + text).astype("float64[pyarrow]").astype(float)


def _unwrap_clock(seconds: pd.Series, period: int) -> np.ndarray:
    """Continue one subject's times across midnight, or across the hour for minutes:seconds."""
    values = seconds.to_numpy()
    if values.max() >= period:
        return values
    unwrapped = np.unwrap(values, discont=WRAP_FRACTION * period, period=period)
    wrap_counts = np.round((unwrapped - values) / period)
    return values + (wrap_counts - wrap_counts.min()) * period


def _parse_day_numbers(table: TextTable, dates: pd.Series) -> pd.Series:
    """Return each row's days since the first date. Raise if day and month order changes them."""
    names = pd.Series(dates.unique())
    day_first = names.map(lambda name: _parse_date(name, DAY_FIRST_FORMATS)).astype(float)
    month_first = names.map(lambda name: _parse_date(name, MONTH_FIRST_FORMATS)).astype(float)
    best = max(day_first, month_first, key=pd.Series.count)
    days = dates.map(dict(zip(names, best - best.min(), strict=True)))
    table.require_valid(dates, days.notna(), "has no valid date; write it as 2026-03-01")
    # No locale writes the month first with full stops.
    has_two_readings = month_first.count() == day_first.count() and "." not in names[0]
    if has_two_readings and (day_first - month_first).nunique() > 1:
        raise table.create_error(
            str(dates.name),
            dates.index[dates == names[(day_first != month_first).idxmax()]][0],
            "is ambiguous: it may be day/month or month/day; write dates as 2026-03-01",
        )
    return days


def _parse_date(text: str, formats: tuple[str, ...]) -> int | None:
    """Return the ordinal of the date under the first of `formats` that matches."""
    words = WEEKDAY_PATTERN.sub("", " ".join(re.findall(r"[^\W_]+", text)))
    for date_format in formats:
        with suppress(ValueError):
            return datetime.strptime(words, date_format).toordinal()
    return None
