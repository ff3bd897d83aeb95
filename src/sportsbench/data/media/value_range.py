"""Scale 16-bit, 32-bit and floating-point images to 8 bits."""

import av
import numpy as np
from PIL import Image

from sportsbench.config.mask import Mask
from sportsbench.data.filters import get_mask_slices

MAX_UINT16 = 65535
FULL_SCALES = (255, 1023, 4095, 16383, MAX_UINT16)  # of 8, 10, 12, 14 and 16 bits
FLOAT_OVERSHOOT = 0.1  # of the full scale; resampling leaves values just outside it
MIN_CONTRAST = 1 / 8  # of the full scale; a narrower range is stretched
MIN_INTEGER_SPAN = 64  # limits the gain, so that a blank image's noise stays faint
MAX_DEFECT_SHARE = 0.01
DEEP_COLOR_CODECS = {"PNG": "png", "TIFF": "tiff"}


def scale_to_uint8(values: np.ndarray, mask: Mask) -> tuple[Image.Image, bool]:
    """Scale a height x width (x 3) array by the range of its values outside `mask`.

    Returns:
        The image, and whether that range differs from the nominal one of the data type.
    """
    is_float = values.dtype.kind == "f"
    is_visible = np.isfinite(values)
    for rows, columns in get_mask_slices(values.shape[0], values.shape[1], mask):
        is_visible[rows, columns] = False
    nominal_range = (0, 1 if is_float else MAX_UINT16)
    black, white = _select_range(values[is_visible], is_float) or nominal_range
    scaled = np.nan_to_num(
        values.astype(np.float32), copy=False, nan=black, posinf=white, neginf=black
    )
    np.clip(scaled, black, white, out=scaled)
    scaled -= black
    scaled *= 255 / (white - black)
    is_rescaled = (black, white) != nominal_range
    return Image.fromarray(scaled.round(out=scaled).astype(np.uint8)), is_rescaled


def _select_range(values: np.ndarray, is_float: bool) -> tuple[float, float] | None:
    """Return the values to show as black and white, or None for the data type's nominal range.

    A fixed full scale is preferred, because it keeps brightness comparable between images.
    """
    if not values.size or (
        not is_float and values.min() >= 0 and not (values % np.uint16(257)).any()
    ):
        return None  # 8-bit values that were scaled to 16 bits
    low, high = _get_extrema(values)
    overshoot = FLOAT_OVERSHOOT if is_float else 0
    for full_scale in (1, *FULL_SCALES) if is_float else FULL_SCALES:
        if -overshoot * full_scale <= low and high <= (1 + overshoot) * full_scale:
            if low == high or high - low >= MIN_CONTRAST * full_scale:
                return 0, full_scale
            break
    if low == high:
        return None
    return low, high if is_float else max(high, low + MIN_INTEGER_SPAN)


def _get_extrema(values: np.ndarray) -> tuple[float, float]:
    """Return the minimum and maximum, apart from a few dead or saturated sensor pixels."""
    is_valid = (values != 0) & (values != MAX_UINT16)
    if is_valid.mean() >= 1 - MAX_DEFECT_SHARE and np.ptp(valid := values[is_valid]):
        values = valid
    return float(values.min()), float(values.max())


def has_deep_color(image: Image.Image) -> bool:
    """Return whether an unloaded image has 16-bit channels, which Pillow truncates to 8 bits."""
    if image.format not in DEEP_COLOR_CODECS or image.mode not in ("RGB", "RGBA"):
        return False
    return any(";16" in str(tile.args) for tile in image.tile)  # type: ignore[attr-defined]


def decode_deep_color(content: bytes, image_format: str) -> np.ndarray | None:
    """Return a file's stored pixels as height x width x 3 uint16, or None if FFmpeg cannot."""
    decoder = av.CodecContext.create(DEEP_COLOR_CODECS[image_format], "r")
    assert isinstance(decoder, av.VideoCodecContext)
    try:
        frames = [*decoder.decode(av.Packet(content)), *decoder.decode(None)]
    except av.FFmpegError:
        return None
    return frames[0].to_ndarray(format="rgb48le") if frames else None
