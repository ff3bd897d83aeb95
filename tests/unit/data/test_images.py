import struct
import sys
import zlib

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image, ImageOps
from support import create_image, run_command

from sportsbench.data.images import DecodeError, convert_to_rgb, decode_image
from sportsbench.data.videos import open_video

ORIGINAL = create_image(0)


def compute_mae(first, second):
    return np.abs(np.asarray(first, float) - np.asarray(second, float)).mean()


@pytest.mark.parametrize(
    ("mode", "image_format"),
    [
        *(("RGB", name) for name in ("JPEG", "PNG", "WEBP", "BMP", "TIFF", "HEIF", "AVIF")),
        *(("CMYK", "JPEG"), ("CMYK", "TIFF"), ("P", "GIF"), ("P", "PNG"), ("RGBA", "PNG")),
    ],
)
def test_format_is_detected_from_content(mode, image_format, tmp_path):
    saved = ORIGINAL.quantize() if mode == "P" else ORIGINAL.convert(mode)
    saved.save(tmp_path / "photo.php", image_format, quality=95)
    expected = saved.convert("RGB") if mode == "P" else ORIGINAL
    tolerance = 0 if mode == "P" else 6
    assert compute_mae(decode_image(tmp_path / "photo.php"), expected) <= tolerance


@pytest.mark.parametrize("image_format", ["JPEG", "PNG", "WEBP", "HEIF", "TIFF"])
def test_exif_rotation_is_applied_once(image_format, tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    rotated = ORIGINAL.rotate(90, expand=True)
    rotated.save(tmp_path / "a", image_format, exif=exif.tobytes(), quality=95)
    assert compute_mae(decode_image(tmp_path / "a"), ORIGINAL) < 6


@pytest.mark.parametrize("image_format", ["PNG", "TIFF"])
def test_16_bit_values_are_scaled(image_format, tmp_path):
    gray = ORIGINAL.convert("L")
    Image.fromarray(np.asarray(gray, np.uint16) * 257).save(tmp_path / "a", image_format)
    assert compute_mae(decode_image(tmp_path / "a"), gray.convert("RGB")) == 0


@pytest.mark.parametrize("mode", ["RGBA", "LA", "P"])
def test_transparency_is_composited_on_white(mode, tmp_path):
    options = {"transparency": 0} if mode == "P" else {}
    Image.new(mode, (8, 8)).save(tmp_path / "a.png", **options)
    assert np.asarray(decode_image(tmp_path / "a.png")).min() == 255


@pytest.mark.parametrize("image_format", ["JPEG", "PNG"])
def test_truncated_file_raises_at_reduced_scale(image_format, tmp_path):
    create_image(0, size=(800, 600)).save(path := tmp_path / "a", image_format)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 9 // 10])
    with pytest.raises(DecodeError, match="damaged"):
        decode_image(path, min_size=32)


@pytest.mark.parametrize("size", [12_000, 60_000])
def test_oversized_image_is_rejected_from_header(size, tmp_path):
    ORIGINAL.save(path := tmp_path / "a.png")
    content = path.read_bytes()
    header = b"IHDR" + struct.pack(">II", size, size) + content[24:29]
    path.write_bytes(content[:12] + header + struct.pack(">I", zlib.crc32(header)) + content[33:])
    with pytest.raises(DecodeError, match="120 megapixels"):
        decode_image(path)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("image_format", ["JPEG", "TIFF"])
def test_source_attributes_are_upright_and_at_full_scale(image_format, orientation, tmp_path):
    exif = Image.Exif()
    exif[0x0112] = orientation
    create_image(0, size=(800, 600)).save(path := tmp_path / "a", image_format, exif=exif)
    with Image.open(path) as image:
        expected = ImageOps.exif_transpose(image)
    assert_array_equal(decode_image(path), expected)
    assert decode_image(path, min_size=32).info == {
        "source_format": image_format,
        "source_size": expected.size,
        "conversions": (),
    }


def create_exif(resolution_entry):
    """Return EXIF data with orientation 6, an XResolution entry, and the rational -1/0."""
    entries = struct.pack("<HHII", 0x0112, 3, 1, 6) + b"\x1a\x01" + resolution_entry
    return b"Exif\0\0II*\0\x08\0\0\0\x02\0" + entries + struct.pack("<Iii", 0, -1, 0)


@pytest.mark.parametrize("image_format", ["JPEG", "PNG", "WEBP"])
@pytest.mark.parametrize(
    ("exif", "angle"),
    [
        (create_exif(struct.pack("<HI4s", 2, 3, b"72")), 90),
        (create_exif(struct.pack("<HII", 10, 1, 38)), 90),
        (create_exif(struct.pack("<HII", 5, 1, 9999)), 90),
        (b"Exif\0\0\0\x08\0\x01\x01\x12\0\x03", 0),
    ],
    ids=["text", "negative rational", "offset past the end", "no TIFF header"],
)
def test_malformed_exif_is_tolerated(image_format, exif, angle, tmp_path):
    ORIGINAL.rotate(angle, expand=True).save(tmp_path / "a", image_format, exif=exif, quality=95)
    assert compute_mae(decode_image(tmp_path / "a"), ORIGINAL) < 6
    in_memory = ORIGINAL.rotate(angle, expand=True)
    in_memory.info["exif"] = exif
    assert_array_equal(convert_to_rgb(in_memory), ORIGINAL)


JPEG_OPTIONS = [{}, {"progressive": True}, {"restart_marker_rows": 1}, {"optimize": True}]


@pytest.mark.parametrize("options", JPEG_OPTIONS, ids=str)
@pytest.mark.parametrize("ending", [b"", b"\xff", bytes(1000)], ids=["none", "half", "zeros"])
def test_jpeg_without_end_marker_has_all_pixels(options, ending, tmp_path):
    create_image(0, size=(200, 150)).save(complete := tmp_path / "a.jpg", **options)
    (path := tmp_path / "b.jpg").write_bytes(complete.read_bytes()[:-2] + ending)
    for min_size in (None, 32):
        assert_array_equal(decode_image(path, min_size), decode_image(complete, min_size))


@pytest.mark.parametrize("options", JPEG_OPTIONS, ids=str)
def test_jpeg_cut_anywhere_is_damaged(options, tmp_path):
    ORIGINAL.resize((32, 32)).save(path := tmp_path / "a.jpg", **options)
    content = path.read_bytes()
    for length in range(content.index(b"\xff\xda") + 14, len(content) - 4):
        path.write_bytes(content[:length])
        with pytest.raises(DecodeError, match="damaged"):
            decode_image(path)


def test_git_lfs_pointer_is_named(tmp_path):
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 12345\n"
    for name in ("a.jpg", "a.mp4"):
        (tmp_path / name).write_text(pointer)
    with pytest.raises(DecodeError, match="Git LFS"):
        decode_image(tmp_path / "a.jpg")
    with pytest.raises(DecodeError, match="Git LFS"), open_video(tmp_path / "a.mp4"):
        pass


DECODE_UNDER_LIMITS = """
import pathlib, resource, sys, psutil
from sportsbench.data.images import decode_image
for spare_bytes in (200e6, 1300e6):
    limit = int(psutil.Process().memory_info().vms + spare_bytes)
    resource.setrlimit(resource.RLIMIT_AS, (limit, resource.getrlimit(resource.RLIMIT_AS)[1]))
    try:
        print(decode_image(pathlib.Path(sys.argv[1])).size)
    except Exception as error:
        print(type(error).__name__, error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs an enforced RLIMIT_AS")
def test_119_megapixel_rgba_needs_under_three_copies(tmp_path):
    def create_chunk(content):
        length = struct.pack(">I", len(content) - 4)
        return length + content + struct.pack(">I", zlib.crc32(content))

    side = 10_900
    row = b"\0" + b"\x20\x60\xa0\x80" * side
    compressor = zlib.compressobj(1)
    data = b"".join(compressor.compress(row) for _ in range(side)) + compressor.flush()
    chunks = (b"IHDR" + struct.pack(">IIBB3x", side, side, 8, 6), b"IDAT" + data, b"IEND")
    (path := tmp_path / "a.png").write_bytes(
        b"\x89PNG\r\n\x1a\n" + b"".join(map(create_chunk, chunks))
    )
    assert run_command(sys.executable, "-c", DECODE_UNDER_LIMITS, path).splitlines() == [
        f"UserError not enough memory to decode {path}; downscale or remove it",
        "(10900, 10900)",
    ]
