"""Test whether a channel is a function of present or past heart rate.

Effort also correlates with heart rate, but leads it: future heart rate fits effort best.
"""

import numpy as np

from sportsbench.wearables.stand_ins.heart_rate_fit import (
    MAX_NOISE_LAG,
    PREDICTOR_LAGS,
    HeartRateFit,
)

MAX_SIMULTANEOUS_LEAD = 2  # seconds
MAX_MONITOR_LEAD = 10  # seconds by which a second monitor may have less latency
MIN_EXPLAINED_SIGNAL = 0.7
MIN_LEADING_MONITOR_SIGNAL = 0.95
MIN_GAIN = 0.03
MAX_EXACT_RESIDUAL = (0.02, 0.002)  # otherwise, and if the channel may be the cause
MAX_POSTURE_VARIANCE = 0.05
MAX_LEADING_RESIDUAL = 0.8
MIN_SHARED_NOISE = 0.8
MIN_LEADING_NOISE = (0.8, 0.99)  # for any name, and for a motion sensor's
MIN_NOISE_TRANSFER = 0.75
MAX_CAUSE_TRANSFER = 0.4
MIN_NOISE_Z_SCORE = 2.5
MIN_DELAY_GAIN = 0.01
DELAY_CHI_SQUARE = 20
MAX_NOISE_STEP = 6  # bpm; a heart rate that changes more between bins is driven by a signal


def leads_heart_rate(fit: HeartRateFit) -> bool:
    """Return whether future heart rate fits clearly better than past heart rate, and than time."""
    following = fit.residuals[PREDICTOR_LAGS >= -MAX_SIMULTANEOUS_LEAD].min()
    return bool(fit.residuals.min() < min(MAX_LEADING_RESIDUAL * following, fit.time_residual))


def describe_heart_rate_dependence(
    fit: HeartRateFit, is_named_as_motion: bool, is_cyclic: bool
) -> str:
    """Return how the channel derives from heart rate, or "" if it does not."""
    is_driven = fit.heart_rate_step > MAX_NOISE_STEP
    may_be_cause = is_named_as_motion and (is_driven or fit.noise_transfer < MAX_CAUSE_TRANSFER)
    if fit.exact_residual < MAX_EXACT_RESIDUAL[bool(may_be_cause)]:
        return "it is a function of heart rate"
    has_shared_noise = _has_shared_noise(fit)
    # If heart rate follows effort at once, only heart rate's own noise shows the direction.
    is_simultaneous = is_named_as_motion and (is_cyclic or not _is_delayed(fit))
    if is_simultaneous and is_driven:
        return ""
    lag = PREDICTOR_LAGS[fit.residuals.argmin()]
    threshold = MIN_EXPLAINED_SIGNAL if lag >= -MAX_SIMULTANEOUS_LEAD else np.inf
    if -MAX_MONITOR_LEAD <= lag < -MAX_SIMULTANEOUS_LEAD and not is_named_as_motion:
        threshold = MIN_LEADING_MONITOR_SIGNAL
    # Heart rate can fit any slow drift, and the settling of a posture. Time fits the first as
    # well, and activity alone fits the second better than heart rate alone.
    is_drift = fit.time_residual <= fit.residuals.min()
    is_posture = fit.within_activity < MAX_POSTURE_VARIANCE and fit.exact_residual > 1
    has_other_cause = is_drift or ((is_posture or is_simultaneous) and not has_shared_noise)
    if _compute_explained_signal(fit) >= threshold and not has_other_cause:
        delay = f", delayed by about {lag} s" if lag > MAX_SIMULTANEOUS_LEAD else ""
        return f"it is a function of heart rate{delay}"
    past, future = np.split(np.abs(fit.noise_correlations), [MAX_NOISE_LAG + 1])
    if is_simultaneous and not has_shared_noise:
        past = past[:-2]  # lags 0 and 1 also hold the fluctuations of effort
    if past.max() >= MIN_SHARED_NOISE or future.max() >= MIN_LEADING_NOISE[is_named_as_motion]:
        return "it repeats the fluctuations of heart rate"
    return ""


def _is_delayed(fit: HeartRateFit) -> bool:
    """Return whether past heart rate fits significantly better than present or future."""
    undelayed = fit.residuals[PREDICTOR_LAGS <= MAX_SIMULTANEOUS_LEAD].min()
    min_gain = MIN_DELAY_GAIN + DELAY_CHI_SQUARE / fit.bin_count
    return bool(fit.residuals.min() < (1 - min_gain) * undelayed)


def _has_shared_noise(fit: HeartRateFit) -> bool:
    """Return whether heart rate's noise reaches the channel as fully as its signal does."""
    z_score = fit.fitted_noise_correlation * np.sqrt(fit.bin_count)
    return bool(fit.noise_transfer >= MIN_NOISE_TRANSFER and z_score >= MIN_NOISE_Z_SCORE)


def _compute_explained_signal(fit: HeartRateFit) -> float:
    """Return the fraction of the variance, less white noise, that the best predictor explains."""
    best = fit.residuals.argmin()
    gain = 1 - fit.residuals[best]
    uncertainty = 2 * fit.residuals[best] / np.sqrt(fit.bin_count)
    unexplained = max(fit.autocovariances[best], 0) + uncertainty
    return gain / (gain + unexplained) if gain > MIN_GAIN else 0.0
