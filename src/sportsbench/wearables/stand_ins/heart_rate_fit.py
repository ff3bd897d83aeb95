"""Regress each channel on shifted and smoothed heart rate, within each subject's activities."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.ndimage import uniform_filter1d

from sportsbench.wearables.stand_ins.fitting import (
    build_spline_basis,
    compute_autocovariance,
    compute_residuals,
)
from sportsbench.wearables.stand_ins.summary import Summary

# In seconds. A negative lag selects future heart rate.
LAGS_BY_SMOOTHING = {
    1: (-10, -5, -2, 0, 2, 5, 10, 15, 20, 30),
    7: (-45, -30, -20, -10, -5, -2, 0, 2, 5, 10, 15, 20, 30, 40, 50, 60, 75, 90, 105, 120),
    31: (-45, -20, -10, 0, 10, 15, 20, 30, 45, 60),
}
HALF_LIVES = (5, 15, 30, 60, 135)
PREDICTOR_LAGS = np.concatenate([*LAGS_BY_SMOOTHING.values(), HALF_LIVES])
MAX_NOISE_LAG = 300  # bins
MIN_BINS = 10
MIN_NOISE_BINS = 100


class HeartRateFit(NamedTuple):
    """How well heart rate explains one channel.

    Residual variances are fractions of the variance that subject and activity leave unexplained.

    Attributes:
        bin_count: The number of bins that were fitted.
        within_activity: The fraction of a subject's variance that activity leaves unexplained.
        residuals: The residual variance of a spline of each predictor in `PREDICTOR_LAGS`.
        autocovariances: The part of each of `residuals` that is not white noise.
        time_residual: The residual variance of a spline of time.
        exact_residual: The variance among bins of equal or adjacent heart rate.
        noise_correlations: The correlation with heart rate's second differences, from
            `MAX_NOISE_LAG` bins in the past to as many in the future.
        noise_transfer: The slope of the channel's second differences on those of its spline of
            present heart rate: 1 for a function of heart rate, and less for a cause of it.
        fitted_noise_correlation: The correlation of those differences.
        heart_rate_step: The root mean square change of heart rate between bins, in bpm.
    """

    bin_count: int
    within_activity: float
    residuals: np.ndarray
    autocovariances: np.ndarray
    time_residual: float
    exact_residual: float
    noise_correlations: np.ndarray
    noise_transfer: float
    fitted_noise_correlation: float
    heart_rate_step: float


def fit_heart_rate(summaries: list[Summary]) -> dict[str, HeartRateFit]:
    """Fit each channel for each subject, and average the fits over subjects."""
    subject_fits: dict[str, list[HeartRateFit]] = {}
    for summary in summaries:
        for name, fit in _fit_subject(summary):
            subject_fits.setdefault(name, []).append(fit)
    pooled = {}
    for name, fits in subject_fits.items():
        counts, *statistics = zip(*fits, strict=True)
        means: list[Any] = [np.average(values, axis=0, weights=counts) for values in statistics]
        pooled[name] = HeartRateFit(sum(counts), *means)
    return pooled


def _build_predictors(summary: Summary) -> Iterator[np.ndarray]:
    """Yield the shifted and smoothed heart rate for each of `PREDICTOR_LAGS`."""
    heart_rate, period = summary.heart_rate, summary.period
    for width, lags in LAGS_BY_SMOOTHING.items():
        smoothed = uniform_filter1d(heart_rate, int(width / period) | 1, mode="nearest")
        for lag in lags:
            indices = summary.context.index.to_numpy() - lag / period
            yield np.interp(indices, np.arange(len(smoothed)), smoothed)
    for half_life in HALF_LIVES:
        average = pd.Series(heart_rate).ewm(halflife=half_life / period, adjust=False).mean()
        yield average.to_numpy()[summary.context.index]


def _fit_subject(summary: Summary) -> Iterator[tuple[str, HeartRateFit]]:
    predictors = list(_build_predictors(summary))
    means = summary.dropout_free_means
    means = means.clip(means.quantile(0.005), means.quantile(0.995), axis=1)
    # Channels with the same missing bins share their design matrices.
    groups: dict[bytes, list[str]] = {}
    for name in means:
        groups.setdefault(means[name].notna().to_numpy().tobytes(), []).append(name)
    for names in groups.values():
        has_value = means[names[0]].notna().to_numpy()
        if has_value.sum() < MIN_BINS:
            continue
        context = summary.context[has_value]
        values = (means[names] - means[names].mean()).to_numpy()[has_value]
        activity = pd.get_dummies(context["activity"]).to_numpy(float)
        baseline = np.mean(compute_residuals(activity, values) ** 2, axis=0)
        variances, autocovariances = [], []
        for predictor in (*(p[has_value] for p in predictors), context["time"].to_numpy()):
            basis = np.hstack([activity, build_spline_basis(predictor)])
            residuals = compute_residuals(basis, values)
            variances.append(np.mean(residuals**2, axis=0))
            autocovariances.append(compute_autocovariance(residuals))
        heart_rate = summary.heart_rate[context.index]
        exact = _compute_neighbour_variance(heart_rate, values)
        is_steady = _find_steady_bins(context)
        steps = np.diff(heart_rate)[1:][is_steady]
        noise = np.diff(values, 2, axis=0)[is_steady]
        present = np.hstack([activity, build_spline_basis(heart_rate)])
        fitted = present @ np.linalg.lstsq(present, values)[0]
        fitted_noise = np.diff(fitted, 2, axis=0)[is_steady]
        products = np.sum(noise * fitted_noise, axis=0)
        fitted_power = np.maximum(np.sum(fitted_noise**2, axis=0), 1e-30)
        noise_power = np.maximum(np.sum(noise**2, axis=0), 1e-30)
        for index in np.flatnonzero(baseline > 1e-9 * values.var(axis=0)):
            *spline_variances, time_variance = np.array(variances)[:, index] / baseline[index]
            fit = HeartRateFit(
                bin_count=len(values),
                within_activity=baseline[index] / values[:, index].var(),
                residuals=np.array(spline_variances),
                autocovariances=np.array(autocovariances)[:-1, index] / baseline[index],
                time_residual=time_variance,
                exact_residual=exact[index] / baseline[index],
                noise_correlations=_correlate_noise(summary, names[index]),
                noise_transfer=products[index] / fitted_power[index],
                fitted_noise_correlation=products[index]
                / np.sqrt(fitted_power[index] * noise_power[index]),
                heart_rate_step=np.sqrt(steps @ steps / max(len(steps), 1)),
            )
            yield names[index], fit


def _compute_neighbour_variance(heart_rate: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Estimate the residual variance of any function of `heart_rate`, steps included."""
    # In time order, ties would be adjacent bins, in which any slow signal is similar.
    tie_breaker = np.random.default_rng(0).random(len(values))
    ordered = values[np.lexsort((tie_breaker, heart_rate))]
    return np.mean(np.diff(ordered, axis=0) ** 2, axis=0) / 2


def _find_steady_bins(context: pd.DataFrame) -> np.ndarray:
    """Return which second differences span adjacent bins of one activity."""
    bins, activity = context.index.to_numpy(), context["activity"].to_numpy()
    return (bins[2:] - bins[:-2] == 2) & (activity[2:] == activity[:-2])


def _correlate_noise(summary: Summary, name: str) -> np.ndarray:
    """Correlate the second differences of a channel and of heart rate at each lag."""
    bins = summary.context.index.to_numpy()
    noise = np.diff(summary.dropout_free_means[name].to_numpy(), 2)
    is_valid = _find_steady_bins(summary.context) & ~np.isnan(noise)
    noise = noise[is_valid]
    if len(noise) < MIN_NOISE_BINS:
        return np.zeros(2 * MAX_NOISE_LAG + 1)
    padded = np.pad(np.diff(summary.heart_rate, 2), MAX_NOISE_LAG)
    shifted = np.lib.stride_tricks.sliding_window_view(padded, 2 * MAX_NOISE_LAG + 1)
    shifted = shifted[bins[:-2][is_valid]]
    norms = np.sqrt(np.einsum("ij,ij->j", shifted, shifted) * (noise @ noise))
    return noise @ shifted / np.maximum(norms, 1e-30)
