"""Directories of frames as clips, for `layout: frames`."""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from sportsbench.data.file_tree import FileTree, get_parent
from sportsbench.data.segments import IMAGE_SUFFIXES
from sportsbench.utils.errors import UserError
from sportsbench.utils.hashing import hash_files


def collapse_frame_directories(tree: FileTree) -> FileTree:
    """Return `tree` with each innermost directory of images in place of its files."""
    parents = {get_parent(file) for file in tree.media if file.lower().endswith(IMAGE_SUFFIXES)}
    ancestors = {parent[: index + 1] for parent in parents for index in _find_separators(parent)}
    clips = parents - ancestors - {"", tree.wrappers}
    if not clips:
        raise UserError(
            f"`layout: frames` needs one directory of images for each clip, as in "
            f"<class>/<clip>/0001.jpg; {tree.root} has none"
        )
    media = sorted(clip.removesuffix("/") for clip in clips)
    files = [file for file in tree.files if get_parent(file) not in clips]
    return replace(tree, files=files + media, media=media)


def list_frame_files(directory: Path) -> list[Path]:
    """Return the visible image files of `directory`, with `2.jpg` before `10.jpg`."""
    paths = (path for path in directory.iterdir() if not path.name.startswith("."))
    frames = (path for path in paths if path.suffix.lower() in IMAGE_SUFFIXES and path.is_file())
    return sorted(frames, key=_get_natural_key)


def hash_frame_directories(
    root: Path, directories: Iterable[str], hash_cache: Path, max_bytes: float
) -> dict[str, str]:
    """As `hash_files`, but map each directory to the SHA-256 of its frames' hashes, in order."""
    frames = {
        directory: [f"{directory}/{path.name}" for path in list_frame_files(root / directory)]
        if (root / directory).is_dir()
        else [directory]
        for directory in directories
    }
    hashes = hash_files(
        root, (f for files in frames.values() for f in files), hash_cache, max_bytes
    )
    joined = {
        directory: "".join(map(hashes.__getitem__, files)) for directory, files in frames.items()
    }
    return {
        name: text and hashlib.sha256(text.encode()).hexdigest() for name, text in joined.items()
    }


def _get_natural_key(path: Path) -> tuple[list[int | str], str]:
    parts = re.split(r"(\d+)", path.stem.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], path.name


def _find_separators(directory: str) -> list[int]:
    return [index for index, character in enumerate(directory[:-1]) if character == "/"]
