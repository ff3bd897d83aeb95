"""The reasons why a file cannot be decoded."""

from contextlib import suppress
from pathlib import Path

from sportsbench.utils.errors import UserError

MAX_PIXELS = 120_000_000
TOO_LARGE_REASON = f"larger than the limit of {MAX_PIXELS // 10**6} megapixels"
LFS_PREFIX = b"version https://git-lfs.github.com/spec/"


class DecodeError(UserError):
    """The file holds no usable image or video; the message is the manifest's `reason`."""


def create_format_error(path: Path, reason: str) -> DecodeError:
    """Return the error for a file of unknown format: `reason`, unless it is a Git LFS pointer."""
    with suppress(OSError), path.open("rb") as file:
        if file.read(len(LFS_PREFIX)) == LFS_PREFIX:
            return DecodeError("Git LFS pointer: run `git lfs pull` to download the file")
    return DecodeError(reason)
