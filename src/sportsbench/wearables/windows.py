"""Split a recording into fixed-length windows, and compute each window's motion features."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from sportsbench.wearables.recordings import Recording

# A bout is a run of rows with one activity. A gap that exceeds both limits also ends it.
MAX_GAP_SECONDS = 0.25
MAX_GAP_PERIODS = 2.5
TIME_EPSILON = 1e-6


def extract_windows(recording: Recording, seconds: float) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Extract the complete windows of length `seconds` that have an activity and a heart rate.

    Returns:
        The metadata (subject, activity, time, observed_bpm) and the features, one row per window.
    """
    starts, is_complete = _find_window_starts(recording, seconds)
    heart_rate = _compute_statistics(recording.get_valid_heart_rate(), starts)["mean"]
    is_kept = is_complete & (recording.activity[starts] >= 0) & ~np.isnan(heart_rate)
    kept_starts = starts[is_kept]
    metadata = {
        "subject": recording.subject,
        "activity": np.array(recording.activities, dtype=str)[recording.activity[kept_starts]],
        "time": recording.time[kept_starts],
        "observed_bpm": heart_rate[is_kept],
    }
    features = {
        f"{channel}_{name}": values[is_kept]
        for channel, signal in _add_magnitudes(recording.sensors).items()
        for name, values in _compute_statistics(signal, starts).items()
    }
    return pd.DataFrame(metadata), pd.DataFrame(features)


def select_features(features: pd.DataFrame, channels: Collection[str]) -> pd.DataFrame:
    """Keep the features that are computed from `channels` alone, and that have a value."""
    signals = [name.rpartition("_")[0] for name in features]
    # A computed magnitude replaces a channel of its name, so only its three axes decide on it.
    selected = set(channels) - {f"{stem}magnitude" for stem in _find_axis_triples(signals)}
    selected |= {f"{stem}magnitude" for stem in _find_axis_triples(channels)}
    names = [name for name, signal in zip(features, signals, strict=True) if signal in selected]
    return features[names].dropna(axis=1, how="all")


def _find_window_starts(recording: Recording, seconds: float) -> tuple[np.ndarray, np.ndarray]:
    """Return each window's first row index, and whether its full length is within one bout."""
    time, activity, period = recording.time, recording.activity, recording.period
    is_gap = np.diff(time) > max(MAX_GAP_SECONDS, MAX_GAP_PERIODS * period)
    is_bout_start = np.concatenate([[True], is_gap | (np.diff(activity) != 0)])
    elapsed = time - time[is_bout_start][np.cumsum(is_bout_start) - 1]
    window_index = np.floor((elapsed + TIME_EPSILON) / seconds)
    starts = np.flatnonzero(is_bout_start | (np.diff(window_index, prepend=0) != 0))
    last_rows = np.append(starts[1:], len(time)) - 1
    bout_continues = ~np.append(is_bout_start[starts[1:]], True)
    reaches_end = elapsed[last_rows] + 1.5 * period >= (window_index[last_rows] + 1) * seconds
    return starts, (bout_continues | reaches_end) & (last_rows > starts)


def _add_magnitudes(sensors: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Add the Euclidean norm of each x, y, z triple, which is invariant to sensor orientation."""
    return sensors | {
        f"{stem}magnitude": np.sqrt(sum(np.square(sensors[stem + axis]) for axis in "xyz"))
        for stem in _find_axis_triples(sensors)
    }


def _find_axis_triples(channels: Collection[str]) -> list[str]:
    """List the prefixes that `channels` has with each of x, y and z."""
    stems = dict.fromkeys(name[:-1] for name in channels)
    return [stem for stem in stems if all(stem + axis in channels for axis in "xyz")]


def _compute_statistics(signal: np.ndarray, starts: np.ndarray) -> dict[str, np.ndarray]:
    """Compute mean, SD, minimum and maximum of the slices that begin at `starts`, ignoring NaN."""
    nan_indices = np.flatnonzero(np.isnan(signal))
    value_counts = np.diff(starts, append=len(signal))
    value_counts -= np.diff(np.searchsorted(nan_indices, starts), append=len(nan_indices))
    values = signal.astype(np.float64)
    values[nan_indices] = 0
    with np.errstate(invalid="ignore"):
        mean = np.add.reduceat(values, starts) / value_counts
        mean_square = np.add.reduceat(np.square(values, out=values), starts) / value_counts
    return {
        "mean": mean,
        "sd": np.sqrt(np.maximum(mean_square - mean**2, 0)),
        "min": np.fmin.reduceat(signal, starts),
        "max": np.fmax.reduceat(signal, starts),
    }
