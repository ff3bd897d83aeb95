"""Convert an image to sRGB by its ICC profile, or by the H.273 code points of HEIF and AVIF."""

import io
import re
import struct
from functools import lru_cache
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageCms, ImageFilter

from sportsbench.data.media.colorimetry import ColorSpace

# The largest change, in 8-bit levels, at which a profile counts as a variant of sRGB.
# A gamma of 2.2 differs by 9.
MAX_SRGB_DEVIATION = 12
LOOKUP_TABLE_SIZE = 65
AVIF_HEADER_BYTES = 4096


def apply_profile(
    image: Image.Image, info: dict[Any, Any], is_gray: bool
) -> tuple[Image.Image, str | None]:
    """Convert an opaque 8-bit image to RGB in the sRGB colour space.

    An RGB or CMYK image whose profile is not named sRGB is always converted. Any other is
    converted only if its profile is measurably not sRGB, and that conversion is reported.

    Args:
        image: The image, which may be returned itself.
        info: The source's metadata, with any `icc_profile` or `nclx_profile`.
        is_gray: Whether the source has one colour channel, even if `image` has three.

    Returns:
        The image, and `gamut`, `hdr` or None.
    """
    if profile := info.get("icc_profile"):
        if image.mode in ("RGB", "CMYK") and (
            transform := _build_declared_transform(profile, image.mode)
        ):
            return transform.apply(image), None
        mode = "L" if is_gray else "RGB"
        if transform := _build_measured_transform(profile, mode):
            return transform.apply(_convert_mode(image, mode)), "gamut"
    elif nclx := info.get("nclx_profile"):
        color_space = ColorSpace(nclx["color_primaries"], nclx["transfer_characteristics"])
        if color_space.conversion:
            lookup_table = _build_lookup_table(color_space)
            return _convert_mode(image, "RGB").filter(lookup_table), color_space.conversion
    return _convert_mode(image, "RGB"), None


def read_avif_nclx(path: Path) -> dict[str, int] | None:
    """Return the code points in an AVIF file's first `colr` box, which Pillow does not expose."""
    with path.open("rb") as file:
        match = re.search(rb"colrnclx(....)", file.read(AVIF_HEADER_BYTES), re.DOTALL)
    if not match:
        return None
    primaries, transfer = struct.unpack(">HH", match[1])
    return {"color_primaries": primaries, "transfer_characteristics": transfer}


def _convert_mode(image: Image.Image, mode: str) -> Image.Image:
    return image if image.mode == mode else image.convert(mode)


@lru_cache(maxsize=64)
def _build_declared_transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """Return the transform to sRGB, unless the description of `profile` mentions sRGB."""
    transform = _build_transform(profile, mode)
    if transform and "sRGB" not in ImageCms.getProfileDescription(io.BytesIO(profile)):
        return transform
    return None


@lru_cache(maxsize=64)
def _build_measured_transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """Return the transform to sRGB, if it changes a colour by more than `MAX_SRGB_DEVIATION`."""
    if not (transform := _build_transform(profile, mode)):
        return None
    colors = np.array([list(product(range(0, 256, 51), repeat=3))], np.uint8)
    probe = Image.fromarray(colors).convert(mode)
    deviation = np.asarray(transform.apply(probe), int) - np.asarray(probe.convert("RGB"))
    return transform if np.abs(deviation).max() > MAX_SRGB_DEVIATION else None


def _build_transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """Return the transform to sRGB, or None if `profile` is invalid or does not suit `mode`."""
    try:
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        return ImageCms.buildTransform(source, ImageCms.createProfile("sRGB"), mode, "RGB")
    except (OSError, ImageCms.PyCMSError):
        return None


@lru_cache(maxsize=4)
def _build_lookup_table(color_space: ColorSpace) -> ImageFilter.Color3DLUT:
    levels = np.linspace(0, 1, LOOKUP_TABLE_SIZE, dtype=np.float32)
    blue, green, red = np.meshgrid(levels, levels, levels, indexing="ij")
    table = color_space.convert_to_srgb(np.stack([red, green, blue], axis=-1))
    return ImageFilter.Color3DLUT(LOOKUP_TABLE_SIZE, table)
