"""Verify a proposed pair: align the two samples, and correlate what they show."""

from collections.abc import Iterable

import cv2
import numpy as np

from sportsbench.data.related.views import VIEW_SIZE, erase_strokes
from sportsbench.data.signature_extraction import Signature
from sportsbench.utils.arrays import normalize_rows

MAX_MATCH_DISTANCE = 56
MIN_INLIERS = 7
INLIER_TOLERANCE = 1.5  # pixels of a view
RANSAC_ITERATIONS = 500
MAX_SCALE = 5
MIN_OVERLAP = 0.4
DETAIL_SIGMAS = (0.8, 2.5)
DETAIL_SATURATION = 0.3  # times the root mean square of the detail
MIN_MOTION = 12  # gray levels
MIN_DETAIL = 0.3  # gray levels, as a root mean square
MIN_UNCORRECTED_CORRELATION = 0.3
MAX_PLAIN_RANGE = 6  # gray levels
MIN_UNPADDED_SHARE = 0.2
PADDING_PENALTY = 0.25  # because similar objects on a plain background also correlate well


def estimate_transform(first: Signature, second: Signature) -> np.ndarray | None:
    """Return the 2 x 3 affine map from `first`'s view to `second`'s that their keypoints show."""
    matcher = cv2.BFMatcher(cv2.NORM_HAMMING, crossCheck=True)
    matches = matcher.match(first.descriptors, second.descriptors)
    indices = [(m.queryIdx, m.trainIdx) for m in matches if m.distance <= MAX_MATCH_DISTANCE]
    if len(indices) < MIN_INLIERS:
        return None
    first_indices, second_indices = np.array(indices).T
    points = first.points[first_indices]
    transform, is_inlier = cv2.estimateAffine2D(
        points,
        second.points[second_indices],
        ransacReprojThreshold=INLIER_TOLERANCE,
        maxIters=RANSAC_ITERATIONS,
    )
    if transform is None or not np.isfinite(transform).all():
        return None
    # One corner is often detected at several scales, which is no further evidence.
    inlier_cells = {tuple(cell) for cell in (points[is_inlier.ravel() > 0] // 2).tolist()}
    scales = np.linalg.svd(transform[:, :2], compute_uv=False)
    is_plausible = scales[0] <= MAX_SCALE and scales[1] >= 1 / MAX_SCALE
    return transform if len(inlier_cells) >= MIN_INLIERS and is_plausible else None


def correlate_views(first: np.ndarray, second: np.ndarray, transform: np.ndarray) -> float:
    """Return how well two samples' views agree where they overlap, as a correlation.

    Images and static clips are compared by their detail. Other clips are compared by their motion,
    so that a fixed camera does not relate all that it recorded.

    Args:
        first: The frames x `VIEW_SIZE` x `VIEW_SIZE` views of one sample.
        second: Those of the other.
        transform: The affine map from the coordinates of `first` to those of `second`.
    """
    if abs(np.linalg.det(transform[:, :2])) < 1:  # compare at the coarser resolution
        first, second, transform = second, first, cv2.invertAffineTransform(transform)
    scale = abs(np.linalg.det(transform[:, :2])) ** 0.5
    overlap = _warp_view(np.full((VIEW_SIZE, VIEW_SIZE), 255, np.uint8), transform) == 255
    if overlap.mean() * scale**2 < MIN_OVERLAP:
        return 0
    if scale > 1.1:
        second = np.stack([cv2.GaussianBlur(view, (0, 0), scale / 3) for view in second])
    second = np.stack([_warp_view(view, transform) for view in second])
    if len(first) > 1:
        details = [_extract_details(views, overlap) for views in (first, second)]
        motions = [detail - np.median(detail, axis=0) for detail in details]
        if max(np.abs(motion).max() for motion in motions) >= MIN_MOTION:
            correlations = normalize_rows(motions[0]) @ normalize_rows(motions[1]).T
            return float(max(np.median(correlations.max(axis=axis)) for axis in (0, 1)))
    stills = np.stack([first[0], second[0]])
    # The edges of shared padding correlate, so they are left out unless nothing else remains.
    remainder = overlap & ~_find_shared_padding(stills)
    unpadded_share = remainder.sum() / overlap.sum()
    correlation = _correlate_stills(
        stills, remainder if unpadded_share >= MIN_UNPADDED_SHARE else overlap
    )
    return float(correlation - PADDING_PENALTY * (1 - unpadded_share))


def _find_shared_padding(views: np.ndarray) -> np.ndarray:
    """Return the pixels in or near an area that is plain black or white in both views."""
    ranges = [
        cv2.morphologyEx(view, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) for view in views
    ]
    is_extreme = (views <= MAX_PLAIN_RANGE) | (views >= 255 - MAX_PLAIN_RANGE)
    is_padding = (is_extreme & (np.array(ranges) <= MAX_PLAIN_RANGE)).all(axis=0)
    return cv2.dilate(is_padding.astype(np.uint8), np.ones((7, 7), np.uint8)) > 0


def _correlate_stills(views: np.ndarray, overlap: np.ndarray) -> float:
    """Correlate two aligned views, and correct the result for watermarks.

    Erasing thin strokes raises the correlation if only one view has a watermark, and lowers it if a
    watermark is all that they share. The changes for bright and for dark strokes are added.
    """
    correlation = _correlate_details(views, overlap)
    if correlation is None or abs(correlation) < MIN_UNCORRECTED_CORRELATION:
        return 0
    corrected = correlation
    for bright in (True, False):
        erased = _correlate_details([erase_strokes(view, bright) for view in views], overlap)
        corrected += 0 if erased is None else erased - correlation
    return float(corrected * np.sign(correlation))  # a negative is a copy too


def _correlate_details(views: Iterable[np.ndarray], overlap: np.ndarray) -> float | None:
    """Return the correlation of two views' details, or None if one has no detail."""
    details = _extract_details(views, overlap)
    spreads = details.std(axis=1, keepdims=True)
    if spreads.min() < MIN_DETAIL:
        return None
    # Saturation keeps a shared logo or border from outweighing the rest of the image.
    first, second = normalize_rows(np.tanh(details / (DETAIL_SATURATION * spreads)))
    return float(first @ second)


def _warp_view(view: np.ndarray, transform: np.ndarray) -> np.ndarray:
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(view, transform, (VIEW_SIZE, VIEW_SIZE), flags=flags)


def _extract_details(views: Iterable[np.ndarray], overlap: np.ndarray) -> np.ndarray:
    """Band-pass each of `views`, using only the pixels of `overlap`, and return those pixels."""

    def blur_pixels(pixels: np.ndarray) -> np.ndarray:
        return np.stack(
            [cv2.GaussianBlur(pixels, (0, 0), sigma)[overlap] for sigma in DETAIL_SIGMAS]
        )

    mask = overlap.astype(np.float32)
    blurred = np.stack([blur_pixels(view * mask) for view in views]) / blur_pixels(mask)
    return blurred[:, 0] - blurred[:, 1]
