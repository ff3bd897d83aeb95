"""Writes that a crash or a full disk cannot leave incomplete."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sportsbench.utils.errors import UserError


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """Yield a temporary file that replaces `path` once it is complete."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{path.name}.partial")
    try:
        yield temporary
        sync_file(temporary)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


@contextmanager
def staging_directory(path: Path) -> Iterator[Path]:
    """Yield an empty directory beside `path`, and remove whatever is left of it afterwards."""
    staging = path.with_name(f".{path.name}.partial")
    shutil.rmtree(staging, ignore_errors=True)
    staging.mkdir(parents=True)
    try:
        yield staging
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def sync_file(path: Path) -> None:
    """Flush a file's content to the disk."""
    with path.open("rb") as file:
        os.fsync(file.fileno())


def copy_file(source: Path, destination: Path) -> None:
    """Copy atomically, to an inode of its own."""
    with atomic_write(destination) as temporary:
        shutil.copyfile(source, temporary)


def list_files(directory: Path) -> list[str]:
    """The sorted relative paths of all files below `directory`."""
    files = (path for path in directory.rglob("*") if not path.is_dir())
    return sorted(str(path.relative_to(directory)) for path in files)


def write_text(path: Path, text: str) -> None:
    """Write UTF-8 text atomically."""
    with atomic_write(path) as temporary:
        temporary.write_text(text, encoding="utf-8")


def write_json(path: Path, value: Any, indent: int | None = 2) -> None:
    """Write JSON atomically."""
    write_text(path, json.dumps(value, indent=indent, ensure_ascii=False) + "\n")


def read_json(path: Path) -> Any:
    """Read JSON. A damaged file raises a `UserError` that names it."""
    try:
        return json.loads(path.read_bytes())
    except ValueError as error:
        raise UserError(f"{path} is damaged: {error}") from None


def read_optional_json(path: Path) -> dict[str, Any]:
    """Read a JSON object that can be recomputed: a missing or damaged file is an empty one."""
    try:
        value = read_json(path)
    except (FileNotFoundError, UserError):
        return {}
    return value if isinstance(value, dict) else {}
