"""Estimate the motion blur in a subset of the samples, and deblur the highest-scoring ones."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sportsbench.artifacts.tables import write_frame
from sportsbench.config.settings import Training
from sportsbench.data.deblur import (
    convert_to_grayscale,
    deconvolve_image,
    find_blur,
    measure_sharpness,
)
from sportsbench.data.decoding import has_clips
from sportsbench.data.samples import get_working_frame, load_working_image
from sportsbench.data.segments import get_file_path, get_span
from sportsbench.data.videos import open_video
from sportsbench.utils.parallel import map_with_prefetch

MAX_SAMPLES = 400
MAX_EXAMPLES = 3


def survey_blur(
    root: Path, manifest: pd.DataFrame, settings: Training, output_directory: Path, threads: int
) -> None:
    """Write blur estimates to `frames.csv`, and before/after examples to `pictures.npz`.

    Args:
        root: The directory to which the manifest's ids are relative.
        manifest: The samples. Of a clip, the middle frame is used.
        settings: The preprocessing, which sets the resolution.
        output_directory: The directory for both files.
        threads: The number of decoding threads.
    """
    clips = has_clips(manifest)
    sample_ids = manifest[manifest.status == "ok"].sort_values("sha256").id.head(MAX_SAMPLES)

    def load_sample_image(sample_id: str) -> np.ndarray:
        if clips:
            return _load_middle_frame(root, sample_id, settings)
        return load_working_image(root / sample_id, settings)

    def measure_sample(sample_id: str) -> dict[str, Any]:
        image = load_sample_image(sample_id)
        row = {"id": sample_id, "sharpness": measure_sharpness(convert_to_grayscale(image))}
        blur = find_blur(image)
        return row | vars(blur) if blur else row

    columns = ["id", "sharpness", "length", "angle", "score"]
    table = pd.DataFrame(map_with_prefetch(measure_sample, sample_ids, threads), columns=columns)
    table = table.sort_values("score", ascending=False, kind="stable")
    examples: dict[str, np.ndarray] = {}
    for index, sample_id in enumerate(table.dropna().id.head(MAX_EXAMPLES)):
        image = load_sample_image(sample_id)
        blur = find_blur(image)
        assert blur
        examples[f"before {index}"] = image
        examples[f"after {index}"] = deconvolve_image(image, blur)
    write_frame(output_directory / "frames.csv", table)
    np.savez_compressed(output_directory / "pictures.npz", **examples)  # type: ignore[arg-type]


def _load_middle_frame(root: Path, sample_id: str, settings: Training) -> np.ndarray:
    with open_video(root / get_file_path(sample_id), settings.mask) as video:
        frame_indices = video.get_frame_range(*get_span(sample_id))
        middle_index = frame_indices[len(frame_indices) // 2]
        return get_working_frame(video, next(video.iterate_frames([middle_index])), settings)
