"""The cues of the shortcut audit: properties of a sample that should not reveal its class."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from sportsbench.analysis.cue_classifiers import predict_with_discriminant, predict_with_ferns
from sportsbench.config.mask import Mask, Rectangle
from sportsbench.data.filters import apply_mask

REFERENCE_CUE = "centre"  # shows how much any region of a corner's size reveals
# By cue and region: left, top, right and bottom, as fractions of the image.
REGIONS: dict[tuple[str, str], Rectangle] = {
    ("corner", "top left"): (0, 0, 0.25, 0.25),
    ("corner", "top right"): (0.75, 0, 1, 0.25),
    ("corner", "bottom left"): (0, 0.75, 0.25, 1),
    ("corner", "bottom right"): (0.75, 0.75, 1, 1),
    ("border", "top"): (0, 0, 1, 0.125),
    ("border", "bottom"): (0, 0.875, 1, 1),
    ("border", "left"): (0, 0, 0.125, 1),
    ("border", "right"): (0.875, 0, 1, 1),
    (REFERENCE_CUE, ""): (0.375, 0.375, 0.625, 0.625),
}


class Cue(NamedTuple):
    """One row of `features` for each sample, and the classifier that suits them."""

    name: str
    region: str
    features: np.ndarray
    predict: Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray] = predict_with_ferns


def iterate_cues(properties: pd.DataFrame, thumbnails: np.ndarray, mask: Mask) -> Iterator[Cue]:
    """Yield the cues of the samples that `data.signatures.load_appearances` describes."""
    yield Cue("file format", "", pd.factorize(properties.format, sort=True)[0][:, None])
    yield Cue("size", "", np.log1p(properties[["width", "height", "file_bytes"]].to_numpy(float)))
    aspect_ratios = (properties.width / properties.height).to_numpy(float)
    yield Cue("aspect ratio", "", np.log(aspect_ratios)[:, None])
    if properties.duration.notna().any():
        yield Cue("duration", "", properties[["duration"]].fillna(0).round(3).to_numpy(float))
    size = thumbnails.shape[1]
    thumbnails = apply_mask(thumbnails, _expand_mask(mask, margin=1 / size))
    yield Cue("mean colour", "", thumbnails.sum(axis=1, dtype=np.uint32).sum(axis=1) / size**2)
    for (name, region), rectangle in REGIONS.items():
        left, top, right, bottom = (round(size * fraction) for fraction in rectangle)
        pixels = thumbnails[:, top:bottom, left:right].reshape(len(thumbnails), -1)
        yield Cue(name, region, pixels, predict_with_discriminant)


def _expand_mask(mask: Mask, margin: float) -> Mask:
    """Thumbnails are resampled before masking, which spreads masked content by one pixel."""
    return tuple(
        (max(0, left - margin), max(0, top - margin), right + margin, bottom + margin)
        for left, top, right, bottom in mask or ()
    )
