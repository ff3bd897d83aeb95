"""Repair a JPEG that Pillow rejects although all of its pixels are intact."""

import io
import re
from contextlib import suppress
from pathlib import Path

from PIL import Image, UnidentifiedImageError

from sportsbench.data.media.errors import MAX_PIXELS

START_MARKER = b"\xff\xd8"
JFIF_SEGMENT = b"\xff\xe0\0\x10JFIF\0\1\1\1\0\x48\0\x48\0\0"  # 72 dots per inch
END_MARKER = b"\xff\xd9"
PROGRESSIVE_FRAME_MARKER = b"\xff\xc2"
COEFFICIENT_COUNT = 64
FILLER_BYTES = (b"\x55", b"\xaa")
MIN_ZERO_PADDING = 256  # trailing zero bytes, as an interrupted copy leaves them


def repair_jpeg(path: Path) -> bytes | None:
    """Return the repaired content of `path`, or None if it is no JPEG or is damaged."""
    with path.open("rb") as file:
        if file.read(len(START_MARKER)) != START_MARKER:
            return None
        content = START_MARKER + file.read()
    try:
        _open_jpeg(content)
    except UnidentifiedImageError:
        # Pillow parses the EXIF resolution, which may be malformed, only if JFIF gives none.
        content = START_MARKER + JFIF_SEGMENT + content.removeprefix(START_MARKER)
        with suppress(OSError):
            _open_jpeg(content).load()
            return content
    return _restore_end_marker(content)


def _restore_end_marker(content: bytes) -> bytes | None:
    """Return `content` with an end marker, or None if image data is missing too.

    After an early end marker libjpeg invents the missing blocks. So the file is also decoded with
    filler data before the marker: only a complete image is the same whatever follows it.
    """
    if content.endswith(bytes(MIN_ZERO_PADDING)):
        content = content.rstrip(b"\0")
    content = content.removesuffix(END_MARKER[:1])
    try:
        pixels = _open_jpeg(content + END_MARKER).tobytes()
        for filler in FILLER_BYTES:
            # With every restart marker, for a cut at the end of a restart interval.
            padding = b"".join(filler * 64 + bytes([0xFF, 0xD0 + index]) for index in range(8))
            if _open_jpeg(content + 2 * padding + END_MARKER).tobytes() != pixels:
                return None
    except OSError:
        return None
    return content + END_MARKER if _has_all_scans(content) else None


def _open_jpeg(content: bytes) -> Image.Image:
    image = Image.open(io.BytesIO(content), formats=["JPEG"])
    if image.width * image.height > MAX_PIXELS:
        raise Image.DecompressionBombError
    return image


def _has_all_scans(content: bytes) -> bool:
    """Return False if a progressive JPEG lacks the last bit of any coefficient."""
    image = _open_jpeg(content)
    if not image.info.get("progressive"):
        return True
    scans = content[content.rindex(PROGRESSIVE_FRAME_MARKER) :]
    complete_count = 0
    for match in re.finditer(rb"\xff\xda\x00[\x08\x0a\x0c\x0e]([\x01-\x04])", scans):
        scan_component_count = match[1][0]
        start = match.end() + 2 * scan_component_count
        if len(parameters := scans[start : start + 3]) == 3 and parameters[2] & 0x0F == 0:
            complete_count += scan_component_count * (parameters[1] - parameters[0] + 1)
    return complete_count >= COEFFICIENT_COUNT * len(image.getbands())
