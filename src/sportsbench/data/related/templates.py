"""Divide a chain of samples that share a template, or a fixed camera's background."""

import numpy as np

from sportsbench.data.related.components import join_pairs
from sportsbench.data.related.thumbnails import compute_luma, iterate_neighbor_pairs
from sportsbench.utils.arrays import normalize_rows

BACKGROUND_TOLERANCE = 12  # gray levels
PLAIN_TOLERANCE = 4
MIN_BACKGROUND_SHARE = 0.7
MAX_BACKGROUND_SAMPLES = 1000


def has_shared_background(appearances: np.ndarray) -> bool:
    """Return whether most pixels of `appearances` are close to their pixelwise median."""
    luma = _sample_luma(appearances)
    return (
        np.mean(abs(luma - np.median(luma, axis=0)) <= BACKGROUND_TOLERANCE) >= MIN_BACKGROUND_SHARE
    )


def has_plain_background(appearances: np.ndarray) -> bool:
    """Return whether most pixels of `appearances` have one gray level, as in drawings."""
    luma = _sample_luma(appearances)
    return np.median(abs(luma - np.median(luma))) <= PLAIN_TOLERANCE


def cluster_foregrounds(appearances: np.ndarray, min_correlation: float) -> np.ndarray:
    """Return each sample's component, joining those that differ from the median in the same way."""
    background = np.median(_sample_luma(appearances), axis=0)
    foregrounds = np.stack([compute_luma(appearance) - background for appearance in appearances])
    foregrounds = normalize_rows(foregrounds - foregrounds.mean(axis=(1, 2), keepdims=True))
    components = np.arange(len(appearances))
    for pairs in iterate_neighbor_pairs(foregrounds, min_correlation):
        components = join_pairs(components, pairs)
    return components


def _sample_luma(appearances: np.ndarray) -> np.ndarray:
    return compute_luma(appearances[:: len(appearances) // MAX_BACKGROUND_SAMPLES + 1])
