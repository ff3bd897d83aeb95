"""The small grayscale square of a frame on which samples are compared."""

import cv2
import numpy as np

VIEW_SIZE = 96
FREQUENCY_COUNT = 8
STROKE_KERNEL = np.ones((5, 5), np.uint8)  # wider than the strokes of a watermark
BRIGHT_STROKE_WEIGHT = 0.2
DCT_BASIS = cv2.dct(np.eye(VIEW_SIZE, dtype=np.float32), flags=cv2.DCT_ROWS)[:, :FREQUENCY_COUNT]


def create_view(gray: np.ndarray) -> np.ndarray:
    """Stretch a grayscale image to its view."""
    return cv2.resize(gray, (VIEW_SIZE, VIEW_SIZE), interpolation=cv2.INTER_AREA)


def erase_strokes(view: np.ndarray, bright: bool) -> np.ndarray:
    """Remove the thin `bright` lines of `view`, or else the dark ones."""
    return cv2.morphologyEx(view, cv2.MORPH_OPEN if bright else cv2.MORPH_CLOSE, STROKE_KERNEL)


def compute_spectrum(view: np.ndarray) -> np.ndarray:
    """Return the lowest DCT coefficients, as a unit vector in which no frequency dominates.

    Bright strokes count less, because most watermarks are white text.
    """
    erased = erase_strokes(view, bright=True)
    pixels = erased + np.float32(BRIGHT_STROKE_WEIGHT) * (view - erased)
    spectrum = DCT_BASIS.T @ pixels @ DCT_BASIS
    spectrum *= np.hypot(*np.indices(spectrum.shape, dtype=np.float32))
    return spectrum / max(np.linalg.norm(spectrum), 1e-6)
