"""The image decoder: converts any supported file to upright 8-bit sRGB, as a viewer does."""

import io
import warnings
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError
from pillow_heif import register_heif_opener

from sportsbench.config.mask import Mask
from sportsbench.config.settings import Training
from sportsbench.data.media.errors import MAX_PIXELS, TOO_LARGE_REASON, create_format_error
from sportsbench.data.media.errors import DecodeError as DecodeError
from sportsbench.data.media.jpeg import repair_jpeg
from sportsbench.data.media.profiles import apply_profile, read_avif_nclx
from sportsbench.data.media.transparency import WHITE, composite_image, select_background
from sportsbench.data.media.value_range import decode_deep_color, has_deep_color, scale_to_uint8
from sportsbench.utils.errors import UserError

MAX_ASPECT_RATIO = 3
THUMBNAIL_SIZE = 32
# An allowlist, because some of Pillow's other readers start external programs.
FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "AVIF", "HEIF", "JPEG2000", "PPM")
# The EXIF orientations from 5 exchange the width and the height.
EXIF_TRANSPOSITIONS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}

register_heif_opener()
# Damaged metadata is harmless, and MAX_PIXELS replaces Pillow's warning about size.
warnings.filterwarnings("ignore", module=r"PIL\.")


def decode_image(path: Path, min_size: int | None = None, mask: Mask = None) -> Image.Image:
    """Decode a whole file to RGB.

    Args:
        path: The file, whose format is detected from its content.
        min_size: If set, a JPEG may be decoded at a reduced scale that keeps both its height and
            its width at least this many pixels.
        mask: Regions that must not influence the value range or the background. They are not
            filled.

    Returns:
        The upright, opaque sRGB image. Its `info` holds `source_format`, `source_size` (the upright
        width and height at full scale) and `conversions` (of `range`, `transparency`, `gamut` and
        `hdr`, those that were applied).

    Raises:
        DecodeError: If the file is not an image, is damaged or exceeds `MAX_PIXELS`.
        UserError: If memory runs out, which is no property of the file.
    """
    try:
        try:
            image, deep_values = _load_upright(path, min_size)
        except OSError:
            if not (content := repair_jpeg(path)):
                raise
            image, deep_values = _load_upright(path, min_size, content)
        return _convert_to_srgb(image, mask, deep_values)
    except Image.DecompressionBombError:
        raise DecodeError(TOO_LARGE_REASON) from None
    except UnidentifiedImageError:
        raise create_format_error(path, "not an image") from None
    except MemoryError:
        raise UserError(f"not enough memory to decode {path}; downscale or remove it") from None
    except Exception as error:  # decoders raise many types on damaged input
        raise DecodeError(f"damaged image: {getattr(error, 'strerror', None) or error}") from None


def convert_to_rgb(image: Image.Image, mask: Mask = None) -> Image.Image:
    """Apply the conversions of `decode_image` to a copy of an in-memory image."""
    image.load()
    return _convert_to_srgb(_transpose_image(image, _get_orientation(image)), mask)


def _load_upright(
    path: Path, min_size: int | None, content: bytes | None = None
) -> tuple[Image.Image, np.ndarray | None]:
    """Return the upright image, and any 16-bit colour values. `content` replaces the file."""
    with Image.open(io.BytesIO(content) if content else path, formats=FORMATS) as image:
        if image.width * image.height > MAX_PIXELS:
            raise Image.DecompressionBombError
        size = image.size
        deep_values = _load_deep_values(path, image) if has_deep_color(image) else None
        if min_size:
            image.draft(None, (min_size, min_size))
        image.load()
        orientation = _get_orientation(image)
    if image.format == "AVIF":
        image.info["nclx_profile"] = read_avif_nclx(path)
    image.info["source_format"] = "JPEG" if image.format == "MPO" else image.format
    image.info["source_size"] = size[::-1] if orientation >= 5 else size
    return _transpose_image(image, orientation), deep_values


def _load_deep_values(path: Path, image: Image.Image) -> np.ndarray | None:
    values = decode_deep_color(path.read_bytes(), str(image.format))
    if values is None or (orientation := _get_orientation(image)) == 1:
        return values
    channels = (Image.fromarray(values[..., index]) for index in range(3))
    return np.dstack([np.asarray(_transpose_image(channel, orientation)) for channel in channels])


def _get_orientation(image: Image.Image) -> int:
    """Return the EXIF orientation, or 1 if it is absent or unreadable."""
    try:
        orientation = image.getexif().get(ExifTags.Base.Orientation)
    except Exception:  # the parser raises many types on malformed metadata
        return 1
    return int(orientation) if orientation in EXIF_TRANSPOSITIONS else 1


def _transpose_image(image: Image.Image, orientation: int) -> Image.Image:
    """Return an upright copy. `ImageOps.exif_transpose` fails on unrelated malformed tags."""
    return image.copy() if orientation == 1 else image.transpose(EXIF_TRANSPOSITIONS[orientation])


def _convert_to_srgb(
    image: Image.Image, mask: Mask, deep_values: np.ndarray | None = None
) -> Image.Image:
    info = image.info
    is_gray = Image.getmodebase(image.mode) == "L"
    conversions = []
    is_rescaled = False
    if image.mode.startswith(("I", "F")):
        image, is_rescaled = scale_to_uint8(np.asarray(image), mask)
    elif deep_values is not None:
        scaled, is_rescaled = scale_to_uint8(deep_values, mask)
        if is_rescaled:
            image = Image.merge(image.mode, scaled.split() + image.split()[3:])
    if is_rescaled:
        conversions.append("range")
    if image.has_transparency_data:
        background = select_background(image, mask)
        image = composite_image(image, background)
        if background != WHITE:
            conversions.append("transparency")
    image, color_conversion = apply_profile(image, info, is_gray)
    if color_conversion:
        conversions.append(color_conversion)
    # The source's profile and orientation no longer apply, and would be written by `save`.
    image.info = {key: info[key] for key in ("source_format", "source_size") if key in info}
    image.info["conversions"] = tuple(conversions)
    return image


def resize_for_cropping(image: Image.Image, settings: Training) -> np.ndarray:
    """Crop to at most `MAX_ASPECT_RATIO`, and resize the shorter side to `settings.resize_side`."""
    short_side = min(image.size)
    width, height = (min(length, MAX_ASPECT_RATIO * short_side) for length in image.size)
    left, top = (image.width - width) / 2, (image.height - height) / 2
    size = (width * settings.resize_side // short_side, height * settings.resize_side // short_side)
    box = (left, top, left + width, top + height)
    return np.array(image.resize(size, Image.Resampling[settings.interpolation.upper()], box))


def get_center_crop(shape: tuple[int, ...], size: int) -> tuple[slice, slice]:
    """Return the row and column slices of the central `size` x `size` crop of `shape`."""
    top, left = (round((length - size) / 2) for length in shape[:2])
    return slice(top, top + size), slice(left, left + size)
