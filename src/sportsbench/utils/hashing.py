"""Digests of values and of files."""

import hashlib
import json
import os
import stat
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from filelock import FileLock
from pydantic_core import to_jsonable_python

from sportsbench.utils.files import read_optional_json, write_json


def compute_digest(*values: Any) -> str:
    """Sixteen hexadecimal digits that identify JSON-serialisable values and pydantic models."""
    text = json.dumps(values, sort_keys=True, default=to_jsonable_python)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def hash_file(path: Path) -> str:
    """The SHA-256 of a file, or "" if there is no such file."""
    if not path.is_file():
        return ""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def hash_files(
    root: Path, names: Iterable[str], hash_cache: Path, max_bytes: float = float("inf")
) -> dict[str, str]:
    """Map each name to its file's SHA-256, or to "" for a missing, special or oversized file.

    Args:
        root: The directory to which `names` are relative.
        names: The files to hash.
        hash_cache: A JSON file that remembers the hashes, so an unchanged file is read once.
        max_bytes: Larger files are not read.
    """
    cached = read_optional_json(hash_cache)
    current = {}
    for name in names:
        path = f"{root}/{name}" if not name.startswith("/") else name
        try:
            info = os.stat(path)  # noqa: PTH116 - building 100,000 Paths takes longer than this
            # The change time catches edits that restore the modification time, as `cp -p` does.
            stamp = f"{info.st_size}:{info.st_mtime_ns}:{info.st_ctime_ns}:{info.st_ino}"
            if name in cached and cached[name][0] == stamp:
                current[name] = cached[name]
            elif stat.S_ISREG(info.st_mode) and info.st_size <= max_bytes:
                current[name] = [stamp, hash_file(Path(path))]
        except (OSError, ValueError):
            pass
        current.setdefault(name, ["", ""])
    if current != cached:
        with FileLock(hash_cache.with_suffix(".lock")):  # concurrent jobs share the file
            write_json(hash_cache, current, indent=None)
    return {name: sha256 for name, (_, sha256) in current.items()}
