"""Traverse a data directory."""

import os
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from sportsbench.data.entries import collect_within_limit
from sportsbench.data.segments import MEDIA_SUFFIXES
from sportsbench.utils.errors import UserError

SYSTEM_DIRECTORIES = ("__MACOSX", "__pycache__", "@eaDir")
MAX_NESTING_DEPTH = 100


def is_hidden(path: str) -> bool:
    """Return whether any component of a relative POSIX path is hidden or a system directory."""
    if path[:1] not in "._@" and not any(prefix in path for prefix in ("/.", "/__", "/@")):
        return False
    return any(part.startswith(".") or part in SYSTEM_DIRECTORIES for part in path.split("/"))


def get_parent(file: str) -> str:
    """Return the directory of a relative POSIX path with its trailing slash, or ""."""
    return file[: file.rfind("/") + 1]


def get_prefix(directory: Path, root: Path) -> str:
    """Return `directory` relative to `root` with a trailing slash, or "" for `root` itself."""
    return "".join(f"{part}/" for part in directory.relative_to(root).parts)


def fold_path(path: str) -> str:
    """Remove the differences of letter case and Unicode normalization."""
    return unicodedata.normalize("NFC", path).casefold()


def walk_files(
    directory: Path, ancestors: tuple[Path, ...] = (), prefix: str = ""
) -> Iterator[str]:
    """Yield the relative paths of all files below `directory`, following links except in cycles.

    Args:
        directory: The directory to traverse.
        ancestors: The resolved directories on the current path, for cycle detection.
        prefix: Prepended to each yielded path.
    """
    resolved = directory.resolve()
    if resolved in ancestors:
        return
    _require_nesting_limit(ancestors)
    for child in list(os.scandir(directory)):
        if not child.is_dir():
            yield prefix + child.name
        elif child.name not in (".git", ".dvc"):
            yield from walk_files(
                directory / child.name, (*ancestors, resolved), f"{prefix}{child.name}/"
            )


def iterate_wrappers(directory: Path) -> Iterator[tuple[Path, list[str]]]:
    """Yield `directory` and each only subdirectory below it, with their visible files' names."""
    ancestors: tuple[Path, ...] = ()
    while directory.resolve() not in ancestors:
        _require_nesting_limit(ancestors)
        ancestors += (directory.resolve(),)
        children = [child for child in os.scandir(directory) if not is_hidden(child.name)]
        for child in children:
            if child.is_symlink():
                require_link_target(directory / child.name)
        yield directory, sorted(child.name for child in children if not child.is_dir())
        subdirectories = [child.name for child in children if child.is_dir()]
        if len(subdirectories) != 1:
            return
        directory /= subdirectories[0]


def require_link_target(path: Path) -> None:
    """Raise on a dangling link, which among class directories suggests an unmounted class."""
    if path.is_symlink() and not path.exists():
        raise UserError(
            f"{path} links to {path.readlink()}, which does not exist; mount it or remove the link"
        )


def _require_nesting_limit(ancestors: tuple[Path, ...]) -> None:
    if len(ancestors) > MAX_NESTING_DEPTH:
        raise UserError(
            f"{ancestors[0]} has directories nested deeper than the limit of "
            f"{MAX_NESTING_DEPTH} levels"
        )


@dataclass(frozen=True)
class FileTree:
    """The files below a directory.

    Attributes:
        root: The directory to which the paths are relative.
        files: All files, including hidden ones.
        media: The visible files that are named like images or videos, or else all visible files.
        wrappers: The leading directories that have no sibling, such as `archive/data/`.
    """

    root: Path
    files: list[str]
    media: list[str]
    wrappers: str = ""

    @classmethod
    def scan(cls, root: Path) -> "FileTree":
        """List the files below `root`, except for the hidden ones beside its wrappers."""
        *outer, (inner, _) = iterate_wrappers(root)
        files = [get_prefix(directory, root) + name for directory, names in outer for name in names]
        files += collect_within_limit(walk_files(inner, prefix=get_prefix(inner, root)), inner)
        visible = [file for file in files if not is_hidden(file)]
        media = [file for file in visible if file.lower().endswith(MEDIA_SUFFIXES)]
        return cls(root, files, media or visible, get_prefix(inner, root))

    def unwrap(self, keep: Iterable[str] = ()) -> "FileTree":
        """Return the subtree of the innermost wrapper that contains all the files in `keep`."""
        prefix = get_parent(os.path.commonprefix([self.wrappers, *keep]))  # noqa: RUF071
        if not prefix:
            return self

        def strip_prefix(paths: list[str]) -> list[str]:
            return [path[len(prefix) :] for path in paths if path.startswith(prefix)]

        wrappers = self.wrappers.removeprefix(prefix)
        return FileTree(
            self.root / prefix, strip_prefix(self.files), strip_prefix(self.media), wrappers
        )

    @cached_property
    def other_files(self) -> list[str]:
        """The visible files that are not named like images or videos, sorted."""
        others = (file for file in self.files if not file.lower().endswith(MEDIA_SUFFIXES))
        return sorted(file for file in others if not is_hidden(file))

    def has_media_named(self, path: str) -> bool:
        """Return whether a media file has the name of `path`, with any directory and extension."""
        name = fold_path(path.replace("\\", "/").rpartition("/")[2])
        return name in self._media_stems or name.rpartition(".")[0] in self._media_stems

    @cached_property
    def _media_stems(self) -> set[str]:
        names = (fold_path(file.rpartition("/")[2]) for file in self.media)
        return {name.rpartition(".")[0] or name for name in names}
