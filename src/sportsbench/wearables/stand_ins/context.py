"""Test whether a channel is a function of subject, activity or time."""

import numpy as np
import pandas as pd

from sportsbench.wearables.stand_ins.fitting import (
    build_spline_basis,
    compute_autocovariance,
    compute_residuals,
)
from sportsbench.wearables.stand_ins.motion import is_setpoint
from sportsbench.wearables.stand_ins.names import has_motion_name
from sportsbench.wearables.stand_ins.summary import Summary

MAX_EXACT_RESIDUAL = 1e-9
MAX_SETTLED_RESIDUAL = 2e-5
# The largest unexplained fraction of a noisy function: for any name, and for a motion sensor's.
# A sensor that tracks the activity is useful, and one that tracks subject or time is not.
MAX_ACTIVITY_RESIDUAL = (0.04, 1e-6)
MAX_IDENTITY_RESIDUAL = (0.5, 0.1)
MAX_TREND_RESIDUAL = (0.02, 0.003)
CODE_TOLERANCE = (0.005, 1e-6)  # of the standard deviation between activities
MIN_CODE_AGREEMENT = (0.7, 0.85)
MAX_WHITE_AUTOCORRELATION = 0.05
MAX_VARIANCE_RATIO = 2
MIN_ACTIVITY_BINS = 30
MIN_INTERACTION_DEGREES = 2
MAX_STEP_RESIDUAL = 0.5


def collect_bins(summaries: list[Summary], name: str) -> pd.DataFrame:
    """Concatenate the context, `heart_rate`, `value` and `variance` of the channel's bins."""
    tables = [
        summary.context.assign(
            subject=index,
            heart_rate=summary.heart_rate[summary.context.index],
            value=summary.means[name],
            variance=summary.variances[name],
        )
        for index, summary in enumerate(summaries)
        if name in summary.means
    ]
    return pd.concat(tables, ignore_index=True).dropna() if tables else pd.DataFrame()


def describe_exact_dependence(bins: pd.DataFrame, name: str) -> str:
    """Return for which groups of `bins` the channel is constant, or "" if it varies in all."""
    if bins["value"].nunique() == 1 and not bins["variance"].any():
        return "it is constant"
    activity_keys = [] if is_setpoint(bins, name) else [["activity"], ["subject", "activity"]]
    for keys in (["subject"], *activity_keys):
        residuals = _subtract_group_means(bins, keys)
        if _compute_unexplained(bins, residuals, bins["value"].var()) < MAX_EXACT_RESIDUAL:
            return f"it is constant for each {' and '.join(keys)}"
    return ""


def describe_noisy_dependence(bins: pd.DataFrame, name: str, is_motion_over_time: bool) -> str:
    """Return what the channel is a noisy function of, or "" if it has a signal of its own.

    Args:
        bins: The result of `collect_bins`.
        name: The channel's name.
        is_motion_over_time: Whether it is cyclic or leads heart rate, and so is no clock.
    """
    is_named_as_motion = has_motion_name(name)
    total = bins["value"].var()
    activity_limit = MAX_ACTIVITY_RESIDUAL[is_named_as_motion]
    identity_limit = MAX_IDENTITY_RESIDUAL[is_named_as_motion]

    def is_noisy_function(residuals: pd.Series, variance: float, limit: float) -> bool:
        return _compute_unexplained(bins, residuals, variance) < limit and _is_white(residuals)

    within_subject = _subtract_group_means(bins, ["subject"])
    if is_noisy_function(within_subject, total, identity_limit) and _has_uniform_variance(
        bins, within_subject
    ):
        return "apart from noise, it is constant for each subject"
    if is_setpoint(bins, name):
        return ""
    # A lagged or smoothed function of the activity has settled late in each bout.
    bout_times = bins.groupby("activity")["bout_time"]
    settled = bins[bins["bout_time"] >= bout_times.transform("median")]
    residuals = _subtract_group_means(settled, ["activity"])
    has_settled = _compute_unexplained(bins, residuals, total) < MAX_SETTLED_RESIDUAL
    if has_settled or is_noisy_function(residuals, total, activity_limit):
        return "apart from noise, it is constant for each activity"
    if _is_activity_code(settled, is_named_as_motion):
        return "it mostly has one value for each activity"
    if any(is_noisy_function(r, total, activity_limit) for r in _subtract_factor_models(bins)):
        return "apart from noise, it is a sum or product of subject and activity"
    # If heart rate hardly varies within an activity, only the subjects' differences show this.
    cubic = np.vander(bins["heart_rate"] / 100 - 1, 4)
    residuals = pd.Series(compute_residuals(cubic, bins["value"].to_numpy()))
    if is_noisy_function(residuals, total, activity_limit):
        return "apart from noise, it is a function of heart rate"
    if is_motion_over_time:
        return ""
    variance = float(np.mean(within_subject**2))
    detrended = bins.groupby("subject")["value"].transform(_subtract_trend, bins["time"])
    trend_limit = MAX_TREND_RESIDUAL[is_named_as_motion]
    # Time also fits the steps between activities, if each occurs once.
    within_activity = _subtract_group_means(bins, ["subject", "activity"])
    if np.mean(within_activity**2) <= np.mean(detrended**2) < MAX_STEP_RESIDUAL * variance:
        return ""
    if _compute_unexplained(bins, detrended, variance) < trend_limit or (
        is_noisy_function(detrended, variance, identity_limit)
        and _has_uniform_variance(bins, detrended)
    ):
        return "it is a smooth function of time"
    for key in ("time", "bout_time"):
        residuals = _subtract_group_means(bins.assign(second=bins[key].round()), ["second"])
        is_exact = _compute_unexplained(bins, residuals, total) < MAX_EXACT_RESIDUAL
        if is_exact or is_noisy_function(residuals, total, activity_limit):
            return "it is the same function of time for every subject"
    return ""


def _subtract_factor_models(bins: pd.DataFrame) -> list[pd.Series]:
    """Return the residuals of a sum and of a product of a subject's and an activity's constant."""
    cells = bins.groupby(["subject", "activity"])
    means = cells["value"].mean()
    design = pd.get_dummies(means.index.to_frame().astype(str)).to_numpy(float)
    if len(means) - np.linalg.matrix_rank(design) < MIN_INTERACTION_DEGREES:
        return []
    fits = [design @ np.linalg.lstsq(design, means)[0]]
    if (means > 0).all():
        weights = means.to_numpy()  # the error of a logarithm falls with the value
        coefficients = np.linalg.lstsq(design * weights[:, None], np.log(means) * weights)[0]
        fits.append(np.exp(design @ coefficients))
    return [bins["value"] - fit[cells.ngroup()] for fit in fits]


def _is_activity_code(bins: pd.DataFrame, is_named_as_motion: bool) -> bool:
    """Return whether, in every activity, most bins have that activity's median value."""
    medians = bins.groupby("activity")["value"].transform("median")
    squared_errors = (bins["value"] - medians) ** 2 + bins["variance"]
    agrees = squared_errors < CODE_TOLERANCE[is_named_as_motion] ** 2 * medians.var()
    agreement = agrees.groupby(bins["activity"]).mean().min()
    return medians.nunique() > 1 and agreement >= MIN_CODE_AGREEMENT[is_named_as_motion]


def _subtract_group_means(bins: pd.DataFrame, keys: list[str]) -> pd.Series:
    """Return residuals with unbiased variance, or NaN if most groups have a single bin."""
    groups = bins.groupby(keys)["value"]
    degrees_of_freedom = len(bins) - groups.ngroups
    scale = (
        np.sqrt(len(bins) / degrees_of_freedom) if degrees_of_freedom > len(bins) / 3 else np.nan
    )
    return (bins["value"] - groups.transform("mean")) * scale


def _subtract_trend(values: pd.Series, time: pd.Series) -> np.ndarray:
    basis = build_spline_basis(time[values.index].to_numpy())
    return compute_residuals(basis, (values - values.mean()).to_numpy())


def _compute_unexplained(bins: pd.DataFrame, residuals: pd.Series, variance: float) -> float:
    """Return the unexplained fraction of the rows' variance, given that of the bin means."""
    within_bins = bins["variance"].mean()
    total = variance + within_bins
    return float((np.mean(residuals.to_numpy() ** 2) + within_bins) / total) if total else np.nan


def _is_white(residuals: pd.Series) -> bool:
    values = residuals.to_numpy()
    limit = MAX_WHITE_AUTOCORRELATION + 3 / np.sqrt(len(values))
    return bool(compute_autocovariance(values) <= limit * np.mean(values**2))


def _has_uniform_variance(bins: pd.DataFrame, residuals: pd.Series) -> bool:
    """Return whether the noise is alike in all activities. An oscillating sensor's is not."""
    groups = (residuals**2 + bins["variance"]).groupby(bins["activity"])
    variances = groups.mean()[groups.size() >= MIN_ACTIVITY_BINS]
    return not variances.max() > MAX_VARIANCE_RATIO * variances.min()
