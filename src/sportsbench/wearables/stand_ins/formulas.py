"""Test for formulas that no spline of heart rate finds: its units, its change, and pairs."""

from itertools import combinations

import numpy as np
import pandas as pd

from sportsbench.wearables.stand_ins.names import has_motion_name
from sportsbench.wearables.stand_ins.summary import Summary

MIN_GROUPS = 3
MIN_BINS = 30
MAX_UNIT_ERROR = 0.15  # of the standard deviation between groups
MIN_RANK_CORRELATION = 0.9995
MIN_CHANGE_CORRELATION = (0.9, 0.999)  # for any name, and for a motion sensor's
MIN_WITHIN_ACTIVITY_CORRELATION = 0.8
MIN_PAIR_FIT = (0.8, 0.9999)  # R², for any names, and for two motion sensors'
MIN_PAIR_GAIN = 0.3  # over the sum of each channel's own R²


def describe_formula(summaries: list[Summary], name: str) -> str:
    """Return which formula of heart rate the channel `name` is, or ""."""
    summaries = [summary for summary in summaries if name in summary.means]
    values, heart_rate = _concatenate_bins(summaries, [name])
    has_value = values[name].notna() & heart_rate.notna()
    expected = {"heart rate": heart_rate, "the beat interval in ms": 60000 / heart_rate}
    for quantity, series in expected.items():
        means = series[has_value].groupby(level=0).mean()
        errors = values[name][has_value].groupby(level=0).mean() - means
        if len(means) >= MIN_GROUPS and np.mean(errors**2) < MAX_UNIT_ERROR**2 * means.var():
            return f"its mean in each subject's activities equals {quantity}"
    ranks = pd.concat([values[name], heart_rate], axis=1)[has_value].groupby(level=0).rank()
    rank_correlation = _subtract_group_means(ranks).corr(min_periods=MIN_BINS).to_numpy()[0, 1]
    if abs(rank_correlation) > MIN_RANK_CORRELATION:
        return "it is a function of heart rate"
    changes = pd.concat([s.heart_rate_changes.assign(value=s.means[name]) for s in summaries])
    changes = changes.set_axis(values.index)
    # Under a periodic timetable, any function of the activity resembles a difference.
    overall, within_activity = (
        table.corr(min_periods=MIN_BINS)["value"].drop("value").abs()
        for table in (changes, _subtract_group_means(changes))
    )
    is_close = overall >= MIN_CHANGE_CORRELATION[has_motion_name(name)]
    if (is_close & (within_activity >= MIN_WITHIN_ACTIVITY_CORRELATION)).any():
        return "it is the rate of change of heart rate"
    return ""


def find_revealing_pairs(summaries: list[Summary], names: list[str]) -> dict[str, str]:
    """Return a reason for each channel whose sum or ratio with another gives heart rate.

    If only one channel of a pair has a motion sensor's name, that one stays: `power` is a sensor,
    and power per beat is not.
    """
    reasons = {}
    values, heart_rate = _concatenate_bins(summaries, names)
    table = pd.concat([values, heart_rate], axis=1, ignore_index=True)
    for scaled in (table, table.where(table > 0).apply(np.log)):
        residuals = _subtract_group_means(scaled)
        matrix = residuals.corr(min_periods=MIN_BINS).to_numpy()
        for first, second in combinations(range(len(names)), 2):
            pair = names[first], names[second]
            suspects = [name for name in pair if not has_motion_name(name)]
            own, mutual = matrix[[first, second], -1], matrix[first, second]
            min_fit = max(MIN_PAIR_FIT[not suspects], own @ own + MIN_PAIR_GAIN)
            fit = (own @ own - 2 * own.prod() * mutual) / max(1 - mutual**2, 1e-9)
            # Channels with different missing bins can give an impossible R² above 1.
            if fit >= min_fit and _compute_fit(residuals[[first, second, len(names)]]) >= min_fit:
                for name in suspects or pair:
                    other = pair[name == pair[0]]
                    reasons[name] = f"together with '{other}', it gives heart rate"
    return reasons


def _subtract_group_means(table: pd.DataFrame) -> pd.DataFrame:
    return table - table.groupby(level=0).transform("mean")


def _compute_fit(table: pd.DataFrame) -> float:
    """Return the R² of the last column's linear regression on the others, over complete rows."""
    rows = table.dropna().to_numpy()
    if len(rows) < MIN_BINS:
        return 0.0
    fitted = rows[:, :-1] @ np.linalg.lstsq(rows[:, :-1], rows[:, -1])[0]
    return float(1 - np.sum((rows[:, -1] - fitted) ** 2) / np.sum(rows[:, -1] ** 2))


def _concatenate_bins(summaries: list[Summary], names: list[str]) -> tuple[pd.DataFrame, pd.Series]:
    """Return the channels `names` and observed heart rate, indexed by subject-activity code."""
    activities = [pd.factorize(summary.context["activity"])[0] for summary in summaries]
    index = pd.Index(np.concatenate([a * len(summaries) + i for i, a in enumerate(activities)]))
    values = pd.concat([summary.dropout_free_means.reindex(columns=names) for summary in summaries])
    heart_rate = np.concatenate([s.heart_rate[s.context.index] for s in summaries])
    is_observed = np.concatenate([summary.context["is_observed"] for summary in summaries])
    return values.set_axis(index), pd.Series(heart_rate, index).where(is_observed)
