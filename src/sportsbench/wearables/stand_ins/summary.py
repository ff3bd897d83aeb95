"""Reduce a recording to a bounded sample of one-second bins, on which the tests run."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from sportsbench.wearables.recordings import Recording

MAX_BINS = 2400
BLOCK_BINS = 120
DROPOUT_CODES = (-1, 0, 255)
MIN_CONTINUOUS_VALUES = 12
CHANGE_INTERVALS = (1, 2, 3, 5, 10, 15, 30, 60)  # bins


@dataclass
class Summary:
    """One subject's bins. A bin lies within one second and one activity.

    Attributes:
        heart_rate: The mean heart rate of every bin, with gaps interpolated.
        period: The median interval between bins, in seconds.
        context: The `time`, `activity`, `bout_time` and `is_observed` (heart rate is not
            interpolated) of the sampled bins, all of which have an activity and a heart rate.
            The index is the position in `heart_rate`.
        means: Each channel's mean in the sampled bins.
        variances: Each channel's variance within the sampled bins.
        dropout_free_means: As `means`, without the values that a heart-rate monitor writes when
            it loses contact.
        heart_rate_changes: Differences of heart rate in the sampled bins: between rows, and over
            each of `CHANGE_INTERVALS`. The columns are numbered.
    """

    heart_rate: np.ndarray
    period: float
    context: pd.DataFrame
    means: pd.DataFrame
    variances: pd.DataFrame
    dropout_free_means: pd.DataFrame
    heart_rate_changes: pd.DataFrame


def summarize_recording(recording: Recording) -> Summary | None:
    """Return None if the recording has no row with both an activity and a heart rate."""
    elapsed = recording.time - recording.time[0]
    is_bout_start = np.diff(recording.activity, prepend=-2) != 0
    is_bin_start = is_bout_start | (np.diff(np.floor(elapsed + 1e-6), prepend=-1) != 0)
    row_bins = np.cumsum(is_bin_start) - 1
    time = elapsed[is_bin_start]
    activity = recording.activity[is_bin_start]
    row_heart_rate = pd.Series(recording.get_valid_heart_rate())
    heart_rate = row_heart_rate.groupby(row_bins).mean()
    # Heart rate may be sampled less often than the channels.
    usable = np.flatnonzero(heart_rate.interpolate(limit=10).notna() & (activity >= 0))
    if not len(usable):
        return None
    stride = -(-len(usable) // MAX_BINS)
    sampled = usable[np.arange(len(usable)) // BLOCK_BINS % stride == 0]
    bout_start = np.maximum.accumulate(np.where(is_bout_start[is_bin_start], time, 0))
    context = pd.DataFrame(
        {"time": time, "activity": activity, "bout_time": time - bout_start}
    ).assign(is_observed=heart_rate.notna())
    context = context.iloc[sampled]
    context["activity"] = np.array(recording.activities)[context["activity"]]
    is_sampled = np.isin(row_bins, sampled)
    rows = pd.DataFrame(
        {name: signal[is_sampled] for name, signal in recording.sensors.items()},
        index=row_bins[is_sampled],
        dtype=float,
    )
    is_dropout = rows.isin(DROPOUT_CODES) & (rows.nunique() >= MIN_CONTINUOUS_VALUES)
    row_changes = (row_heart_rate.diff(), row_heart_rate.diff(2).shift(-1))
    changes = [change.groupby(row_bins).mean() for change in row_changes]
    changes += [heart_rate.diff(interval) for interval in CHANGE_INTERVALS]
    return Summary(
        heart_rate=heart_rate.interpolate(limit_direction="both").to_numpy(float),
        period=float(np.median(np.diff(time))) if len(time) > 1 else 1.0,
        context=context,
        means=rows.groupby(level=0).mean(),
        variances=rows.groupby(level=0).var(ddof=0),
        dropout_free_means=rows.mask(is_dropout).groupby(level=0).mean(),
        heart_rate_changes=pd.concat(changes, axis=1, ignore_index=True).iloc[sampled],
    )
