"""Stroke templates, and their detection in a motion series by subsequence DTW."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
from dtaidistance.subsequence.dtw import subsequence_alignment
from scipy.signal import find_peaks

from sportsbench.config.mask import Mask, parse_mask
from sportsbench.segmentation.motion import SAMPLE_RATE
from sportsbench.segmentation.stroke_filter import apply_filter, fit_filter
from sportsbench.utils.files import read_json, write_json

MAX_TEMPLATES_PER_CLASS = 4
STROKES_PER_TEMPLATE = 10
WARP_PENALTY = 1.0
MIN_PEAK_DISTANCE = 0.6  # as a fraction of the shortest template's length


@dataclass
class Templates:
    """A stroke detector.

    Attributes:
        weights: The stroke filter's weights.
        shapes: The templates, each a filtered motion series of shape (time steps, 1).
        labels: Each template's class.
        threshold: The maximum cost of a detection.
        mask: The mask of the motion series on which the detector was fitted.
    """

    weights: np.ndarray
    shapes: list[np.ndarray]
    labels: list[str]
    threshold: float = np.inf
    mask: Mask = None

    @classmethod
    def fit(cls, videos: list[tuple[np.ndarray, pd.DataFrame]]) -> Self:
        """Fit the filter, and take the k-means centroids of each class's strokes as templates.

        Args:
            videos: Each video's motion series, and its strokes with `start`, `end` and `label`.
        """
        from sklearn.cluster import KMeans  # slow to import, and not needed for prediction

        weights = fit_filter((motion, (rows.start + rows.end) / 2) for motion, rows in videos)
        strokes_by_class: dict[str, list[np.ndarray]] = {}
        for motion, rows in videos:
            series = apply_filter(motion, weights)
            for label, start, end in zip(rows.label, rows.start, rows.end, strict=True):
                start_index = min(round(start * SAMPLE_RATE), len(series) - 1)
                end_index = max(start_index + 1, round(end * SAMPLE_RATE))
                strokes_by_class.setdefault(label, []).append(series[start_index:end_index])
        templates = cls(weights, [], [])
        for label, strokes in sorted(strokes_by_class.items()):
            length = max(2, int(np.median([len(stroke) for stroke in strokes])))
            vectors = np.stack([_resample_series(stroke, length).ravel() for stroke in strokes])
            unique_count = len(np.unique(vectors, axis=0))
            cluster_count = min(unique_count // STROKES_PER_TEMPLATE, MAX_TEMPLATES_PER_CLASS) or 1
            clustering = KMeans(cluster_count, n_init=3, random_state=0).fit(vectors)
            templates.shapes += list(clustering.cluster_centers_.reshape(cluster_count, length, -1))
            templates.labels += [label] * cluster_count
        return templates

    def detect_strokes(self, motion: np.ndarray) -> pd.DataFrame:
        """Detect strokes, and return their `start`, `end`, `label` and `cost` in order of time."""
        series = apply_filter(motion, self.weights)
        costs = np.array([_compute_match_costs(template, series) for template in self.shapes])
        min_distance = max(1, MIN_PEAK_DISTANCE * min(map(len, self.shapes)))
        padded = np.pad(-costs.min(0), 1, constant_values=-np.inf)
        ends = find_peaks(padded, height=-self.threshold, distance=min_distance)[0] - 1
        rows = []
        for end, index in zip(ends, costs.argmin(0)[ends], strict=True):
            start = _find_match_start(self.shapes[index], series, end)
            seconds = (start / SAMPLE_RATE, (end + 1) / SAMPLE_RATE)
            rows.append((*seconds, self.labels[index], costs[index, end]))
        return pd.DataFrame(rows, columns=["start", "end", "label", "cost"])

    def save(self, path: Path) -> None:
        """Write the detector as JSON."""
        lists = {"weights": self.weights.tolist(), "shapes": [s.tolist() for s in self.shapes]}
        fields = {name: value for name, value in vars(self).items() if value is not None}
        write_json(path, fields | lists, indent=None)

    @classmethod
    def load(cls, path: Path) -> Self:
        """Read a detector that `save` wrote."""
        saved = read_json(path)
        shapes = list(map(np.array, saved["shapes"]))
        mask = parse_mask(saved.get("mask"))
        return cls(np.array(saved["weights"]), shapes, saved["labels"], saved["threshold"], mask)


def _resample_series(series: np.ndarray, length: int) -> np.ndarray:
    positions = np.linspace(0, len(series) - 1, length)
    return np.column_stack([np.interp(positions, range(len(series)), band) for band in series.T])


def _compute_match_costs(template: np.ndarray, series: np.ndarray) -> np.ndarray:
    """Compute the DTW cost of a match ending at each time step, minus the cost on a zero series."""
    alignment = subsequence_alignment(template, series, WARP_PENALTY, use_c=True)
    return alignment.matching_function() ** 2 * len(template) - (template**2).sum() / len(template)


def _find_match_start(template: np.ndarray, series: np.ndarray, end: int) -> int:
    offset = max(0, end - 3 * len(template))
    alignment = subsequence_alignment(template, series[offset : end + 1], WARP_PENALTY, use_c=True)
    return offset + int(alignment.get_match(end - offset).segment[0])
