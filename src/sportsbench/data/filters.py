"""The mask and the optional filters, applied to every image or frame before it is resized."""

import math

import numpy as np
from PIL import Image

from sportsbench.config.mask import Mask
from sportsbench.config.settings import Training

WORKING_SIZE = 520  # the shorter side, in pixels, to which larger images are reduced for filtering
MASK_LEVEL = 128


def apply_mask(array: np.ndarray, mask: Mask) -> np.ndarray:
    """Return a ... x height x width x 3 array with every pixel that `mask` touches set to gray."""
    if not mask:
        return array
    masked = array.copy()
    for rows, columns in get_mask_slices(array.shape[-3], array.shape[-2], mask):
        masked[..., rows, columns, :] = MASK_LEVEL
    return masked


def get_mask_slices(height: int, width: int, mask: Mask) -> list[tuple[slice, slice]]:
    """Return the rows and columns that each rectangle of `mask` touches."""
    return [
        (_get_pixel_slice(top, bottom, height), _get_pixel_slice(left, right, width))
        for left, top, right, bottom in mask or ()
    ]


def _get_pixel_slice(start: float, stop: float, length: int) -> slice:
    """Convert fractions of `length` to pixels, rounding outward except for floating-point error."""
    return slice(math.floor(round(start * length, 6)), math.ceil(round(stop * length, 6)))


def has_filters(settings: Training) -> bool:
    """Return whether `settings` enables `low_resolution`, `median_filter` or `deblur`."""
    return bool(settings.low_resolution or settings.median_filter or settings.deblur)


def apply_filters(image: np.ndarray, settings: Training) -> np.ndarray:
    """Apply `low_resolution`, `median_filter` and `deblur`, in this order, where enabled."""
    if settings.low_resolution:
        image = resize_image(image, *limit_shape(image.shape, settings.low_resolution))
    if settings.median_filter:
        image = apply_median_filter(image)
    if settings.deblur:
        from sportsbench.data.deblur import deblur_image  # SciPy would slow the start of every run

        image = deblur_image(image)
    return image


def limit_shape(shape: tuple[int, ...], max_short_side: int) -> tuple[int, int]:
    """Return the height and width, scaled down if the shorter exceeds `max_short_side`."""
    scale = min(1, max_short_side / min(shape[:2]))
    return round(shape[0] * scale), round(shape[1] * scale)


def resize_image(
    image: np.ndarray, height: int, width: int, interpolation: str = "bilinear"
) -> np.ndarray:
    """Resize a uint8 image; `interpolation` names a member of `PIL.Image.Resampling`."""
    resampling = Image.Resampling[interpolation.upper()]
    return np.array(Image.fromarray(image).resize((width, height), resampling))


def apply_median_filter(image: np.ndarray) -> np.ndarray:
    """Return the 3 x 3 median, by a sorting network that is many times faster than a sort."""
    padded = np.pad(image, ((1, 1), (1, 1), (0, 0)), mode="edge")
    low, middle, high = (
        _sort_elementwise(plane[:, :-2], plane[:, 1:-1], plane[:, 2:])
        for plane in _sort_elementwise(padded[:-2], padded[1:-1], padded[2:])
    )
    return _sort_elementwise(low[2], middle[1], high[0])[1]


def _sort_elementwise(a: np.ndarray, b: np.ndarray, c: np.ndarray) -> tuple[np.ndarray, ...]:
    low, high = np.minimum(a, b), np.maximum(a, b)
    return np.minimum(low, c), np.maximum(low, np.minimum(high, c)), np.maximum(high, c)
