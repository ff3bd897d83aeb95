"""Edited copies of a photograph, of the kinds that public data sets contain."""

import string
from collections.abc import Callable

import numpy as np
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter, ImageFont, ImageOps

type Edit = Callable[[Image.Image, np.random.Generator], Image.Image]


def mirror(image, rng):
    return ImageOps.mirror(image)


def crop(image, rng):
    """Keep 60 to 90% of each side."""
    size = np.array(image.size) * rng.uniform(0.6, 0.9, 2)
    corner = rng.uniform(0, image.size - size)
    return image.crop((*corner.round(), *(corner + size).round()))


def rotate(image, rng):
    angle = rng.choice([90, 180, 270]) if rng.random() < 0.25 else rng.uniform(5, 40)
    expand = angle >= 90 or rng.random() < 0.5
    return image.rotate(angle * rng.choice([-1, 1]), Image.Resampling.BILINEAR, expand)


def recolor(image, rng):
    hsv = np.array(image.convert("HSV"))
    hsv[..., 0] += np.uint8(rng.integers(256))
    image = Image.fromarray(hsv, "HSV").convert("RGB")
    image = ImageEnhance.Color(image).enhance(rng.choice([0, 0.6, 1.4]))
    image = ImageEnhance.Contrast(image).enhance(rng.uniform(0.6, 1.4))
    return ImageEnhance.Brightness(image).enhance(rng.uniform(0.6, 1.4))


def pad(image, rng):
    """Add up to 30% on each side."""
    border = np.tile(image.size, 2) * rng.uniform(0.03, 0.3, 4)
    return ImageOps.expand(image, tuple(map(int, border)), str(rng.choice(["white", "black"])))


def watermark(image, rng):
    """Draw one of four texts, which unrelated photographs thus share, once or three times."""
    index = int(rng.integers(4))
    text = string.ascii_uppercase[5 * index : 5 * index + 9] + ".com"
    overlay = Image.new("RGBA", image.size)
    font = ImageFont.load_default(image.width / 9)
    for y in [(0.9,), (0.5,), (0.2, 0.5, 0.8), (0.1,)][index]:
        position = image.width / 2, y * image.height
        opacity = int(rng.integers(130, 256))
        ImageDraw.Draw(overlay).text(position, text, (255, 255, 255, opacity), font, "mm")
    return Image.alpha_composite(image.convert("RGBA"), overlay).convert("RGB")


def degrade(image, rng):
    """Stretch to a small square, blur, and add noise."""
    image = image.resize([int(rng.integers(128, 320))] * 2)
    pixels = np.asarray(image.filter(ImageFilter.GaussianBlur(rng.uniform(0, 1.2))))
    return Image.fromarray(rng.normal(pixels, rng.uniform(0, 12)).clip(0, 255).astype(np.uint8))


def combine(image, rng):
    """Mirror, crop, rotate by up to 15 degrees and recolor."""
    image = image.rotate(rng.uniform(-15, 15), Image.Resampling.BILINEAR)
    return recolor(crop(mirror(image, rng), rng), rng)


EDITS: dict[str, Edit] = {
    edit.__name__: edit
    for edit in (mirror, crop, rotate, recolor, pad, watermark, degrade, combine)
}
