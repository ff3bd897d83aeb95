"""Detect files that were joined as bytes, in formats of which FFmpeg reads only the first part."""

import io
from pathlib import Path
from typing import BinaryIO

from sportsbench.data.media.errors import DecodeError

ASF_HEADER_GUID = bytes.fromhex("3026b2758e66cf11a6d900aa0062ce6c")
FLV_SIGNATURE = b"FLV\x01"
FLV_HEADER_BYTES = 13
FLV_TAG_OVERHEAD = 15


def require_single_part(path: Path, format_name: str) -> None:
    """Raise if another MP4, MOV, WMV or FLV file follows the first in `path`."""
    with path.open("rb") as stream:
        is_joined = (
            (format_name.startswith("mov") and _count_movie_boxes(stream) > 1)
            or (format_name == "asf" and _count_asf_headers(stream) > 1)
            or (format_name == "flv" and _has_second_flv_header(stream))
        )
    if is_joined:
        raise DecodeError(
            "damaged video: several files were joined as bytes; join them with FFmpeg's concat"
        )


def _count_movie_boxes(stream: BinaryIO) -> int:
    """Count the top-level `moov` boxes. A fragmented file's repeat, so it counts as one."""
    count = 0
    while len(header := stream.read(16)) == 16:
        size, kind = int.from_bytes(header[:4]), header[4:8]
        size = int.from_bytes(header[8:]) if size == 1 else size
        if kind == b"moof":
            return 1
        count += kind == b"moov"
        if not _skip_block(stream, size, len(header), min_size=8):
            break
    return count


def _count_asf_headers(stream: BinaryIO) -> int:
    count = 0
    while len(header := stream.read(24)) == 24:
        count += header[:16] == ASF_HEADER_GUID
        if not _skip_block(stream, int.from_bytes(header[16:], "little"), 24, min_size=24):
            break
    return count


def _has_second_flv_header(stream: BinaryIO) -> bool:
    stream.seek(FLV_HEADER_BYTES)
    while len(header := stream.read(4)) == 4 and header != FLV_SIGNATURE:
        stream.seek(int.from_bytes(header[1:]) + FLV_TAG_OVERHEAD - 4, io.SEEK_CUR)
    return header == FLV_SIGNATURE


def _skip_block(stream: BinaryIO, size: int, read_count: int, min_size: int) -> bool:
    """Seek past a block of `size` bytes, or return False if no block can have that size."""
    is_valid = min_size <= size < 2**40
    if is_valid:
        stream.seek(size - read_count, io.SEEK_CUR)
    return is_valid
