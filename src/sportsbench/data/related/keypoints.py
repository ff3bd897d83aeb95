"""ORB keypoints whose descriptors are the same for an image and its mirror image."""

from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np
from PIL import Image

from sportsbench.data.related.views import VIEW_SIZE
from sportsbench.utils.arrays import rank_occurrences

DETECTION_PIXELS = 48_000
KEYPOINT_COUNT = 300
CANDIDATE_COUNT = 750
GRID_SIZE = 8
PYRAMID_LEVELS = 5
PYRAMID_SCALE = 1.25
BORDER_WIDTH = 16
FAST_THRESHOLD = 12
DESCRIPTOR_BYTES = 32

cv2.setNumThreads(1)  # the callers run one thread for each core


def get_detection_shape(height: int, width: int) -> tuple[int, int]:
    """Return the height and width of `DETECTION_PIXELS` pixels with the given aspect ratio."""
    scale = (DETECTION_PIXELS / (height * width)) ** 0.5
    min_side = 4 * BORDER_WIDTH
    max_side = DETECTION_PIXELS // min_side
    return tuple(min(max(round(n * scale), min_side), max_side) for n in (height, width))  # type: ignore[return-value]


def convert_to_gray(image: Image.Image) -> np.ndarray:
    """Return `image` in grayscale, at its detection shape."""
    height, width = get_detection_shape(image.height, image.width)
    resized = image.convert("L").resize((width, height), Image.Resampling.BILINEAR, reducing_gap=3)
    return np.asarray(resized)


def detect_keypoints(gray: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Detect and describe up to `KEYPOINT_COUNT` corners.

    Returns:
        Their n x 2 coordinates in the image's view, and their n x `DESCRIPTOR_BYTES` descriptors.
    """
    size = gray.shape[1], gray.shape[0]
    pixels = _stretch_contrast(gray)
    detector = cv2.ORB.create(
        CANDIDATE_COUNT,
        scoreType=cv2.ORB_FAST_SCORE,
        nlevels=PYRAMID_LEVELS,
        scaleFactor=PYRAMID_SCALE,
        edgeThreshold=BORDER_WIDTH,
        fastThreshold=FAST_THRESHOLD,
    )
    selected = _select_keypoints(detector.detect(pixels), size)
    keypoints, descriptors = detector.compute(pixels, selected)
    last_column = size[0] - 1
    reflected = [
        cv2.KeyPoint(last_column - k.pt[0], k.pt[1], k.size, 180 - k.angle, 0, k.octave, index)
        for index, k in enumerate(keypoints)
    ]
    mirrored, mirrored_descriptors = detector.compute(cv2.flip(pixels, 1), reflected)
    if not mirrored:
        return np.empty((0, 2), np.float32), np.empty((0, DESCRIPTOR_BYTES), np.uint8)
    indices = [keypoint.class_id for keypoint in mirrored]
    points = (np.asarray(cv2.KeyPoint.convert(keypoints))[indices] + 0.5) * VIEW_SIZE / size - 0.5
    return points.astype(np.float32), _choose_descriptors(
        descriptors[indices], mirrored_descriptors
    )


def _stretch_contrast(gray: np.ndarray) -> np.ndarray:
    """Use integers, because the rounding of `cv2.normalize` depends on the processor."""
    low, high = int(gray.min()), int(gray.max())
    table = (np.arange(256) - low) * 255 // max(high - low, 1)
    return cv2.LUT(gray, table.clip(0, 255).astype(np.uint8))


def _select_keypoints(
    candidates: Sequence[cv2.KeyPoint], size: tuple[int, int]
) -> list[cv2.KeyPoint]:
    """Take the strongest corners of each grid cell in turn, or else text would take them all."""
    if not candidates:
        return []
    points = np.asarray(cv2.KeyPoint.convert(candidates))
    responses = np.array([keypoint.response for keypoint in candidates])
    order = np.lexsort((*points.T, -responses))
    cells = (points[order] * GRID_SIZE // size) @ (1, GRID_SIZE)
    selected = order[rank_occurrences(cells).argsort(stable=True)[:KEYPOINT_COUNT]]
    return [candidates[index] for index in selected.tolist()]


def _choose_descriptors(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Of a corner's descriptor and its mirror image's, keep the one nearer to a saddle's.

    A saddle is the simplest pattern that a reflection reverses once the orientation is fixed, so
    noise seldom changes the choice.
    """
    saddle, mirrored_saddle = _describe_saddles()
    first_distance, second_distance = (
        np.bitwise_count((descriptors ^ saddle) & (saddle ^ mirrored_saddle)).sum(axis=1)
        for descriptors in (first, second)
    )
    return np.where((first_distance <= second_distance)[:, None], first, second)


@cache
def _describe_saddles() -> list[np.ndarray]:
    """Return the descriptors of the surfaces xy and -xy."""
    y, x = np.mgrid[-32:33, -32:33]
    patches = ((128 + sign * x * y // 2).clip(0, 255).astype(np.uint8) for sign in (1, -1))
    center = [cv2.KeyPoint(32, 32, 31, 0)]
    return [cv2.ORB.create().compute(patch, center)[1] for patch in patches]
