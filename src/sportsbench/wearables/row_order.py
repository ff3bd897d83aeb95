"""Put one subject's rows in order of time, with one row for each time."""

import numpy as np
import pandas as pd

from sportsbench.wearables.cells import TextTable

MAX_CLOCK_RESOLUTION = 1.0  # seconds
MIN_SESSION_ROWS = 20
SESSION_REMEDY = (
    "if the clock restarts for each session, give the sessions distinct times, "
    "such as a date and time"
)


def order_rows(table: TextTable, rows: pd.DataFrame) -> pd.DataFrame:
    """Sort rows by time, and resolve repeated times.

    Rows that share a time are merged if they agree, as when each device writes its own row.
    If they differ, the clock is coarser than the sampling, so they are spread over its tick.

    Args:
        table: The table, for error messages.
        rows: One subject's numeric columns in file order, including `time`, `activity` and
            `heart_rate`. Missing values are NaN.
    """
    if (np.diff(rows["time"]) > 0).all():
        return rows
    if not rows["time"].duplicated().any():
        _require_one_session(table, rows)
        return rows.sort_values("time")
    by_time = rows.groupby("time")
    merged = by_time.min()
    has_conflict = (merged < by_time.max()).any(axis=1)
    if not has_conflict.any():
        return merged.reset_index()
    is_tick_start = rows["time"].diff() != 0
    ticks = rows["time"][is_tick_start]
    table.require_valid(
        table.get_column("time"),
        ~(ticks.duplicated() & ticks.map(has_conflict)),
        f"comes twice for one subject, with different values; {SESSION_REMEDY}; "
        "otherwise delete one of the rows",
    )
    _require_one_device(table, rows["time"])
    # An export in reverse chronological order is also reversed within each tick.
    rows = rows.iloc[::-1] if ticks.is_monotonic_decreasing else rows
    return _spread_over_ticks(table, rows.sort_values("time", kind="stable"))


def _require_one_session(table: TextTable, rows: pd.DataFrame) -> None:
    """Raise if long runs of increasing times overlap, because sorting would interleave them."""
    time = rows["time"][rows["heart_rate"].notna()]
    runs = time.groupby((time.diff() < 0).cumsum()).agg(["min", "max", "size", "idxmin"])
    runs = runs[runs["size"] >= MIN_SESSION_ROWS].sort_values("min", kind="stable")
    overlap = runs["max"].cummax().shift().clip(upper=runs["max"]) - runs["min"]
    restarts = runs["idxmin"][overlap > (runs["max"] - runs["min"]) / 2]
    if len(restarts):
        message = f"begins rows that overlap others of the same subject; {SESSION_REMEDY}"
        raise table.create_error(table.headers["time"], restarts.max(), message)


def _require_one_device(table: TextTable, time: pd.Series) -> None:
    """Raise if a column's few values tell apart the rows of every time, such as wrist and ankle."""
    rows_per_time = len(time) / time.nunique()
    for header, column in table.cells.loc[time.index].items():
        is_label = 1 < column.nunique() <= round(rows_per_time) and (column != "").all()
        is_ignored = table.roles.get(str(header)) == "ignore"
        if is_label and not is_ignored and not column.groupby(time).value_counts().gt(1).any():
            raise table.create_error(
                table.headers["time"],
                time.duplicated().idxmax(),
                f"has one row for each '{header}'; give each {header} its own columns, or set "
                f"`columns: {{{header}: ignore}}` if the rows are successive samples",
            )


def _spread_over_ticks(table: TextTable, rows: pd.DataFrame) -> pd.DataFrame:
    ticks, starts, counts = np.unique(rows["time"], return_index=True, return_counts=True)
    intervals = np.diff(ticks)
    resolution = np.median(intervals) if len(intervals) else np.inf
    if resolution > MAX_CLOCK_RESOLUTION + 1e-6 and np.median(counts) > 1:
        raise table.create_error(
            table.headers["time"],
            rows.index[starts[counts.argmax()]],
            f"is shared by {counts.max()} rows of one subject; export the times with a resolution "
            "of 1 second or finer",
        )
    durations = np.minimum(np.append(intervals, resolution), resolution)
    ranks = np.arange(len(rows)) - np.repeat(starts, counts)
    return rows.assign(time=rows["time"] + ranks * np.repeat(durations / counts, counts))
