"""Composite a transparent image on a background that leaves its content visible."""

import numpy as np
from PIL import Image, ImageFilter

from sportsbench.config.mask import Mask
from sportsbench.data.filters import get_mask_slices

WHITE = (255, 255, 255)
DARK_GRAY = (64, 64, 64)  # not black, so that black strokes beside white ones stay visible
ANALYSIS_SIZE = 256
MIN_LIGHT_LEVEL = 224
MIN_TRANSPARENT_SHARE = 0.1
MAX_STROKE_COVERAGE = 0.4  # of a pixel's neighbourhood; at the edge of a solid shape it is 0.5
MIN_LIGHT_STROKE_SHARE = 0.2
MIN_LIGHT_SHARE = 0.95
STRIP_HEIGHT = 256


def select_background(image: Image.Image, mask: Mask) -> tuple[int, int, int]:
    """Return `DARK_GRAY` if white would hide the content outside `mask`, and otherwise `WHITE`."""
    if image.mode == "RGBA" and image.getchannel("A").getextrema()[0] == 255:
        return WHITE
    # Premultiplied, so that the colour of transparent pixels has no weight.
    premultiplied = (image if image.mode == "RGBA" else image.convert("RGBA")).convert("RGBa")
    for rows, columns in get_mask_slices(image.height, image.width, mask):
        premultiplied.paste(0, (columns.start, rows.start, columns.stop, rows.stop))
    reduced = premultiplied.reduce(max(1, max(image.size) // ANALYSIS_SIZE))
    pixels = np.asarray(reduced, np.float32)
    alpha = pixels[..., 3]
    if not alpha.any() or alpha.mean() > 255 * (1 - MIN_TRANSPARENT_SHARE):
        return WHITE
    is_light = pixels[..., :3].min(2) >= alpha * (MIN_LIGHT_LEVEL / 255)
    blur = ImageFilter.BoxBlur(max(reduced.size) / 8)
    is_stroke = np.asarray(reduced.getchannel(3).filter(blur)) < 255 * MAX_STROKE_COVERAGE
    is_hidden = (
        alpha[is_light].sum() >= MIN_LIGHT_SHARE * alpha.sum()
        or alpha[is_light & is_stroke].sum() >= MIN_LIGHT_STROKE_SHARE * alpha.sum()
    )
    return DARK_GRAY if is_hidden else WHITE


def composite_image(image: Image.Image, background: tuple[int, int, int]) -> Image.Image:
    """Return `image` on `background` in RGB. Strips avoid three temporary full-size copies."""
    result = Image.new("RGB", image.size)
    for top in range(0, image.height, STRIP_HEIGHT):
        box = (0, top, image.width, min(top + STRIP_HEIGHT, image.height))
        strip = image.crop(box).convert("RGBA")
        result.paste(Image.alpha_composite(Image.new("RGBA", strip.size, background), strip), box)
    return result
