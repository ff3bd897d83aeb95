"""A linear filter that maps a video's motion series to a stroke score for each time step."""

from collections.abc import Iterable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.spatial import KDTree

from sportsbench.segmentation.motion import SAMPLE_RATE

FILTER_RADIUS = 12  # time steps
TARGET_SIGMA_SECONDS = 0.1
RIDGE_PENALTY = 3000


def fit_filter(videos: Iterable[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
    """Fit the filter by ridge regression on a Gaussian target around each stroke's midpoint.

    Raw motion does not identify strokes, because players also move between them. Only the normal
    equations are accumulated, so memory does not grow with the number of videos.

    Args:
        videos: Each video's motion series, and the midpoints of its strokes in seconds.

    Returns:
        The weights, scaled so that the output on `videos` has a root mean square of 1.
    """
    gram = 0
    cross_product = 0
    step_count = 0
    for motion, midpoints in videos:
        times = np.arange(len(motion)) / SAMPLE_RATE
        distances, _ = KDTree(np.c_[midpoints]).query(np.c_[times])
        target = np.exp(-0.5 * (distances / TARGET_SIGMA_SECONDS) ** 2)
        windows = _extract_windows(motion)
        gram = gram + windows.T @ windows
        cross_product = cross_product + windows.T @ (target - target.mean())
        step_count += len(motion)
    weights = np.linalg.solve(gram + RIDGE_PENALTY * np.eye(np.size(cross_product)), cross_product)
    return weights / (np.sqrt(weights @ gram @ weights / step_count) or 1)


def apply_filter(motion: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Filter `motion` into stroke scores of shape (time steps, 1), with an SD of about 1."""
    return _extract_windows(motion) @ weights[:, None]


def _extract_windows(motion: np.ndarray) -> np.ndarray:
    padded = np.pad(motion, ((FILTER_RADIUS, FILTER_RADIUS), (0, 0)))
    return sliding_window_view(padded, 2 * FILTER_RADIUS + 1, axis=0).reshape(len(motion), -1)
