"""Parse and format sample ids: a file path, or `path#t=start,end` for a segment of a video."""

import math
import re
from collections.abc import Iterable

from sportsbench.utils.errors import UserError

VIDEO_SUFFIXES = (
    *(".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mpg", ".mpeg"),
    *(".ts", ".mts", ".m2ts", ".flv", ".wmv", ".ogv", ".3gp", ".mxf", ".insv"),
)
IMAGE_SUFFIXES = (
    *(".jpg", ".jpeg", ".png", ".webp", ".gif", ".bmp", ".tif", ".tiff", ".heic", ".avif"),
    *(".heif", ".jfif", ".jpe", ".jp2", ".ppm", ".pgm"),
)
MEDIA_SUFFIXES = IMAGE_SUFFIXES + VIDEO_SUFFIXES
SEGMENT_PATTERN = re.compile(r"(.+)#t=([\d.]+),([\d.]+)")
TIME_PATTERN = re.compile(r"(\d+:){0,2}(\d+|\d*[.,]\d+)([eE][-+]?\d{1,2})?")
MILLISECONDS_HEADER = re.compile(r"(?:start|end|time|[\W_])(?:ms|msec|millis(?:econds)?)\W?$")
MINUTES_HEADER = re.compile(r"(?:start|end|time|[\W_])min(?:ute)?s?\W?$")

Span = tuple[float, float]  # start and end in seconds


def get_file_path(sample_id: str) -> str:
    """Return `sample_id` without its `#t=start,end` suffix."""
    if "#t=" in sample_id and (match := SEGMENT_PATTERN.fullmatch(sample_id)):
        return match[1]
    return sample_id


def get_span(sample_id: str) -> Span:
    """Return a segment's start and end in seconds, or 0 and infinity for a whole file."""
    match = SEGMENT_PATTERN.fullmatch(sample_id)
    return (float(match[2]), float(match[3])) if match else (0, math.inf)


def is_video_dataset(sample_ids: Iterable[str]) -> bool:
    """Return whether more ids have a video suffix than an image suffix.

    Suffixes only select the decoder; each file is validated by its content.
    """
    files = [get_file_path(sample_id).lower() for sample_id in sample_ids]
    video_count = sum(file.endswith(VIDEO_SUFFIXES) for file in files)
    image_count = sum(file.endswith(IMAGE_SUFFIXES) for file in files)
    return video_count > image_count


def format_span_suffix(cells: tuple[str, str], headers: tuple[str, str], location: str) -> str:
    """Return the `#t=start,end` suffix for a label sheet's row.

    Args:
        cells: The row's start and end.
        headers: The normalized names of those columns, which may state a unit.
        location: The file and line, as a prefix for error messages.
    """
    start, end = (_parse_seconds(*pair, location) for pair in zip(cells, headers, strict=True))
    if end <= start:
        raise UserError(
            f"{location}: the segment ends at {end:g} s, not after its start, {start:g} s"
        )
    return "#t=" + ",".join(f"{time:.3f}".rstrip("0").rstrip(".") for time in (start, end))


def _parse_seconds(cell: str, column: str, location: str) -> float:
    is_minutes = ":" not in cell and MINUTES_HEADER.search(column)  # 1.30 is 78 s or 90 s
    if "frame" in column or is_minutes or not TIME_PATTERN.fullmatch(cell):
        raise UserError(
            f"{location}: {column} is {cell!r}; give seconds, or a time such as 1:02:03.5"
        )
    parts = [float(part) for part in cell.replace(",", ".").split(":")]
    if len(parts) == 3 and parts[0] >= 24 and not parts[2]:
        parts.pop()  # Excel turns the typed minutes:seconds 25:30 into 25:30:00
    seconds = sum(part * 60**power for power, part in enumerate(reversed(parts)))
    is_milliseconds = len(parts) == 1 and MILLISECONDS_HEADER.search(column)
    return round(seconds / 1000 if is_milliseconds else seconds, 3)
