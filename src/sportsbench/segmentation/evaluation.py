"""Fit templates and a threshold on each seed's split, and detect strokes in its test videos."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from sportsbench.artifacts.tables import read_frame, write_frame
from sportsbench.config.mask import Mask
from sportsbench.data.segments import get_file_path, get_span
from sportsbench.segmentation.matching import count_matches
from sportsbench.segmentation.motion import SAMPLE_RATE, compute_motion_series
from sportsbench.segmentation.templates import Templates
from sportsbench.utils.errors import UserError
from sportsbench.utils.parallel import map_with_prefetch
from sportsbench.utils.progress import track_progress

MAX_THRESHOLD_CANDIDATES = 100
SPAN_COLUMNS = ["start", "end"]


def evaluate_segmentation(
    root: Path,
    split_paths: dict[int, Path],
    output_directory: Path,
    threads: int,
    mask: Mask = None,
) -> None:
    """Write each seed's templates, and the segments that they detect in its test videos.

    Args:
        root: The directory that sample ids are relative to.
        split_paths: The split file of each seed.
        output_directory: Receives `seed-<S>.json` and `segments.csv`.
        threads: The number of videos to decode in parallel.
        mask: The regions whose motion is ignored.
    """
    splits = {seed: _select_segments(read_frame(path)) for seed, path in split_paths.items()}
    videos = sorted(set(next(iter(splits.values())).video))
    series = map_with_prefetch(
        lambda video: compute_motion_series(root / video, mask), videos, threads
    )
    motions = dict(zip(videos, track_progress(series, len(videos), "motion"), strict=True))
    tables = []
    for seed, split in splits.items():
        train, val, test = (split[split.split == name] for name in ("train", "val", "test"))
        if train.empty or val.empty or test.empty:
            raise UserError(
                "segmentation needs labelled segments, with `start` and `end`, in every split; "
                f"seed {seed} has train={len(train)}, val={len(val)}, test={len(test)}"
            )
        templates = Templates.fit([(motions[name], rows) for name, rows in train.groupby("video")])
        threshold = _select_threshold(templates, val, motions)
        templates = replace(templates, threshold=threshold, mask=mask)
        templates.save(output_directory / f"seed-{seed}.json")
        for video, labelled in test.groupby("video"):
            detected = templates.detect_strokes(motions[video])
            baseline = _create_uniform_baseline(detected, len(motions[video]) / SAMPLE_RATE)
            for method, rows in (("labelled", labelled), ("dtw", detected), ("even", baseline)):
                tables.append(rows.assign(seed=seed, video=video, method=method))
    columns = ["seed", "video", "method", "start", "end", "label"]
    write_frame(output_directory / "segments.csv", pd.concat(tables)[columns])


def _select_segments(split: pd.DataFrame) -> pd.DataFrame:
    """Select the samples that are segments, and add their `video`, `start` and `end`."""
    spans = pd.DataFrame(map(get_span, split.id), split.index, SPAN_COLUMNS)
    return split.assign(video=split.id.map(get_file_path)).join(spans)[np.isfinite(spans.end)]


def _select_threshold(
    templates: Templates, val: pd.DataFrame, motions: dict[str, np.ndarray]
) -> float:
    """Select the cost threshold with the highest F1 on the validation segments `val`."""
    videos = [
        (templates.detect_strokes(motions[video]), rows) for video, rows in val.groupby("video")
    ]
    costs = pd.concat(detected.cost for detected, _ in videos)

    def compute_f1(threshold: float) -> float:
        true_positives = 0
        for detected, labelled in videos:
            kept = detected[detected.cost <= threshold]
            true_positives += count_matches(
                kept[SPAN_COLUMNS].to_numpy(), labelled[SPAN_COLUMNS].to_numpy()
            )
        return 2 * true_positives / ((costs <= threshold).sum() + len(val))

    # Candidates are the midpoints between consecutive costs, which maximises the margin.
    sorted_costs = np.sort(costs)
    candidates = np.append((sorted_costs[1:] + sorted_costs[:-1]) / 2, sorted_costs[-1])
    stride = 1 + len(candidates) // MAX_THRESHOLD_CANDIDATES
    return float(max(candidates[::-stride], key=compute_f1))


def _create_uniform_baseline(strokes: pd.DataFrame, seconds: float) -> pd.DataFrame:
    """Space segments with the count and lengths of `strokes` evenly over a video of `seconds`."""
    midpoints = (np.arange(len(strokes)) + 0.5) * seconds / max(1, len(strokes))
    half_lengths = (strokes.end - strokes.start) / 2
    return strokes.assign(start=midpoints - half_lengths, end=midpoints + half_lengths, label="")
