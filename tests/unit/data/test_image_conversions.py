"""Value ranges, colour profiles and transparency."""

import struct

import av
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageCms, ImageDraw
from support import create_image

from sportsbench.data.images import convert_to_rgb, decode_image

RAMP = np.linspace(0, 1, 48 * 64).reshape(48, 64)
GREEN_IN_P3 = (78, 158, 73)
GREEN_IN_SRGB = (35, 160, 60)
# The D50-adapted XYZ of red, green and blue.
P3_COLORANTS = [(0.5151, 0.2412, -0.0011), (0.292, 0.6922, 0.0419), (0.1571, 0.0666, 0.7841)]
SRGB_COLORANTS = [(0.4361, 0.2225, 0.0139), (0.3851, 0.7169, 0.0971), (0.1431, 0.0606, 0.7141)]


def save_and_decode(image, path, **options):
    image.save(path, **options)
    decoded = decode_image(path)
    return np.asarray(decoded), decoded.info["conversions"]


def write_deep_color(path, values):
    encoder = av.CodecContext.create(path.suffix[1:], "w")
    pixel_format = "rgb48" if values.shape[2] == 3 else "rgba64"
    encoder.height, encoder.width = values.shape[:2]
    encoder.pix_fmt = pixel_format + ("be" if path.suffix == ".png" else "le")
    frame = av.VideoFrame.from_ndarray(values.astype(np.uint16), pixel_format + "le")
    path.write_bytes(b"".join(map(bytes, encoder.encode(frame) + encoder.encode(None))))
    return path


def create_profile(description, colorants=None, gamma=None):
    """Return an ICC profile: RGB with `colorants`, or else gray; with `gamma` or the sRGB curve."""

    def pack_fixed(*values):
        return struct.pack(f">{len(values)}i", *(round(value * 65536) for value in values))

    curve = b"para\0\0\0\0\0\3\0\0" + pack_fixed(2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045)
    if gamma:
        curve = b"para\0\0\0\0\0\0\0\0" + pack_fixed(gamma)
    text = description.encode("utf-16-be").ljust(128, b"\0")
    tags = {b"desc": struct.pack(">4s4xII4sII", b"mluc", 1, 12, b"enUS", len(text), 28) + text}
    if colorants:
        for name, xyz in zip((b"r", b"g", b"b"), colorants, strict=True):
            tags |= {name + b"XYZ": b"XYZ \0\0\0\0" + pack_fixed(*xyz), name + b"TRC": curve}
    else:
        tags[b"kTRC"] = curve
    table = data = b""
    for name, content in tags.items():
        table += struct.pack(">4sII", name, 132 + 12 * len(tags) + len(data), len(content))
        data += content
    space = b"RGB " if colorants else b"GRAY"
    size = 132 + len(table) + len(data)
    header = struct.pack(">I4xI4s4s4s12x4s", size, 0x04300000, b"mntr", space, b"XYZ ", b"acsp")
    return header.ljust(128, b"\0") + struct.pack(">I", len(tags)) + table + data


@pytest.mark.parametrize(
    ("name", "dtype", "stored_range", "expected_range", "conversions"),
    [
        ("a.png", np.uint16, (752, 3568), (47, 222), ("range",)),
        ("a.png", np.uint16, (752, 1784), (47, 111), ("range",)),
        ("a.tif", np.uint16, (188, 892), (47, 222), ("range",)),
        ("a.tif", ">u2", (3008, 14272), (47, 222), ("range",)),
        ("a.png", np.uint16, (47, 223), (47, 223), ("range",)),
        ("a.png", np.uint16, (29688, 30392), (0, 255), ("range",)),
        ("a.tif", np.int32, (-1000, 3000), (0, 255), ("range",)),
        ("a.tif", np.int32, (100_000, 900_000), (0, 255), ("range",)),
        ("a.tif", np.float32, (47, 223), (47, 223), ("range",)),
        ("a.tif", np.float32, (-3, 259), (0, 255), ("range",)),
        ("a.tif", np.float32, (293.1, 310.2), (0, 255), ("range",)),
        ("a.tif", np.float32, (-1, 1), (0, 255), ("range",)),
        ("a.tif", np.float32, (0.001, 0.004), (0, 255), ("range",)),
        ("a.tif", np.float32, (0.2, 0.8), (51, 204), ()),
        ("a.png", np.uint16, (12079, 57311), (47, 223), ()),
        ("a.png", np.uint16, (30000, 30001), (0, 4), ("range",)),
    ],
)
def test_value_range(tmp_path, name, dtype, stored_range, expected_range, conversions):
    values = np.interp(RAMP, (0, 1), stored_range).astype(dtype)
    pixels, actual = save_and_decode(Image.fromarray(values), tmp_path / name)
    assert (pixels.min(), pixels.max()) == expected_range
    assert (np.diff(pixels[..., 0].ravel().astype(int)) >= 0).all()
    assert actual == conversions


def test_dark_8_bit_image_in_16_bits_stays_dark(tmp_path):
    levels = (RAMP * 12).astype(np.uint16)
    pixels, conversions = save_and_decode(Image.fromarray(levels * 257), tmp_path / "a.png")
    assert_array_equal(pixels[..., 0], levels)
    assert conversions == ()


@pytest.mark.parametrize(
    ("dtype", "defects"), [(np.uint16, (0, 65535)), (np.float32, (np.nan, np.inf))]
)
def test_defective_pixels_do_not_set_the_range(tmp_path, dtype, defects):
    values = (29688 + 704 * RAMP).astype(dtype)
    values[20, :2] = defects
    pixels, _ = save_and_decode(Image.fromarray(values), tmp_path / "a.tif")
    assert_allclose(pixels[21:, :, 0], 255 * RAMP[21:], atol=1)
    assert pixels[20, :2, 0].tolist() == [0, 255]


@pytest.mark.parametrize("name", ["a.png", "a.tiff"])
@pytest.mark.parametrize("has_alpha", [False, True])
@pytest.mark.parametrize(("full_scale", "conversions"), [(4095, ("range",)), (65535, ())])
def test_16_bit_color(tmp_path, name, has_alpha, full_scale, conversions):
    expected = np.asarray(create_image(0))
    values = expected * (full_scale / 255)
    if has_alpha:
        values = np.dstack([values, np.full(RAMP.shape, 65535)])
    decoded = decode_image(write_deep_color(tmp_path / name, values))
    assert_array_equal(decoded, expected)
    assert decoded.info["conversions"] == conversions


def test_16_bit_color_tiff_is_upright(tmp_path):
    expected = np.asarray(create_image(0))
    path = write_deep_color(tmp_path / "a.tiff", np.rot90(expected) * (4095 / 255))
    # Tags are sorted, so the orientation, 274, goes before 277; the optional 254 makes room.
    content = path.read_bytes()
    start, stop = (content.rindex(struct.pack("<HHI", *tag, 1)) for tag in ((254, 4), (277, 3)))
    orientation = struct.pack("<HHII", 274, 3, 1, 6)
    path.write_bytes(content[:start] + content[start + 12 : stop] + orientation + content[stop:])
    assert_array_equal(decode_image(path), expected)


@pytest.mark.parametrize(
    ("description", "mode", "name", "conversions"),
    [
        ("Display P3 Gamut with sRGB Transfer", "RGB", "a.jpg", ("gamut",)),
        ("Display P3 Gamut with sRGB Transfer", "RGBA", "a.png", ("gamut",)),
        ("Display P3", "P", "a.png", ("gamut",)),
        ("Display P3", "RGB", "a.jpg", ()),
    ],
)
def test_wide_gamut_profile_is_applied(tmp_path, description, mode, name, conversions):
    image = Image.new("RGB", (16, 16), GREEN_IN_P3).convert(mode, palette=Image.Palette.ADAPTIVE)
    profile = create_profile(description, P3_COLORANTS)
    pixels, actual = save_and_decode(image, tmp_path / name, icc_profile=profile, quality=100)
    assert_allclose(pixels[8, 8], GREEN_IN_SRGB, atol=4)
    assert actual == conversions


@pytest.mark.parametrize(
    ("mode", "profile"),
    [
        ("RGB", ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()),
        ("RGB", create_profile("sRGB, simplified", SRGB_COLORANTS, gamma=2.2)),
        ("RGB", b"not a profile"),
        ("L", create_profile("Gray Gamma 2.2", gamma=2.2)),
        ("L", create_profile("Display P3", P3_COLORANTS)),
    ],
    ids=["srgb", "gamma", "invalid", "gray", "mismatched"],
)
def test_srgb_or_unusable_profile_changes_nothing(tmp_path, mode, profile):
    image = create_image(0).convert(mode)
    pixels, conversions = save_and_decode(image, tmp_path / "a.png", icc_profile=profile)
    assert_array_equal(pixels, image.convert("RGB"))
    assert conversions == ()


@pytest.mark.parametrize("mode", ["L", "LA"])
def test_linear_gray_profile_is_applied(tmp_path, mode):
    image = Image.new("L", (8, 8), 128).convert(mode)
    profile = create_profile("Linear gray", gamma=1)
    pixels, conversions = save_and_decode(image, tmp_path / "a.png", icc_profile=profile)
    assert_allclose(pixels, 188, atol=1)
    assert conversions == ("gamut",)


@pytest.mark.parametrize("name", ["a.heic", "a.avif"])
def test_nclx_primaries_are_applied(tmp_path, name):
    path = tmp_path / name
    options = {"quality": 100, "color_primaries": 1, "transfer_characteristics": 13}
    assert save_and_decode(Image.new("RGB", (64, 64), GREEN_IN_P3), path, **options)[1] == ()
    path.write_bytes(path.read_bytes().replace(b"nclx\0\1", b"nclx\0\x0c"))
    decoded = decode_image(path)
    assert_allclose(decoded.getpixel((8, 8)), GREEN_IN_SRGB, atol=10)  # the codec rounds
    assert decoded.info["conversions"] == ("gamut",)


def draw_lines(size, color, width):
    image = Image.new("RGBA", (size, size))
    draw = ImageDraw.Draw(image)
    draw.rectangle((size // 8, size // 8, size * 7 // 8, size * 7 // 8), None, color, width)
    draw.line((0, size // 2, size, size // 2), color, width)
    return image


@pytest.mark.parametrize("mode", ["RGBA", "LA", "P"])
@pytest.mark.parametrize(("size", "width"), [(64, 3), (1500, 1)])
@pytest.mark.parametrize("dot_color", [None, "red", "black"])
def test_white_lines_on_transparency_stay_visible(tmp_path, mode, size, width, dot_color):
    image = draw_lines(size, "white", width)
    if dot_color:
        ImageDraw.Draw(image).circle((size // 3, size // 3), size // 30, dot_color)
    saved = image.quantize() if mode == "P" else image.convert(mode)
    pixels, conversions = save_and_decode(saved, tmp_path / "a.png")
    assert pixels[0, 0].tolist() == [64] * 3
    assert pixels[size // 2, 1].min() >= 250
    assert conversions == ("transparency",)


def test_solid_white_shape_stays_visible():
    image = Image.new("RGBA", (64, 64))
    ImageDraw.Draw(image).circle((32, 32), 28, "white")
    assert convert_to_rgb(image).getextrema() == ((64, 255),) * 3


@pytest.mark.parametrize("content", ["cut-out", "white shirt", "black lines"])
def test_ordinary_transparency_is_composited_on_white(tmp_path, content):
    image = draw_lines(600, "black", 3)
    if content != "black lines":
        alpha = Image.new("L", (600, 600))
        ImageDraw.Draw(alpha).ellipse((200, 50, 400, 550), 255)
        image = create_image(0, size=(600, 600))
        if content == "white shirt":
            image.paste("white", (0, 150, 600, 400))
        image.putalpha(alpha)
    pixels, conversions = save_and_decode(image, tmp_path / "a.png")
    expected = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image)
    assert_array_equal(pixels, expected.convert("RGB"))
    assert conversions == ()
