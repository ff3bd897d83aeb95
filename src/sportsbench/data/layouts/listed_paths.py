"""Find the files that the rows of a label sheet or a split list name."""

import os
import posixpath
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path

from sportsbench.data.file_tree import FileTree, fold_path, get_parent
from sportsbench.data.layouts.layout import quote_names
from sportsbench.data.layouts.sheet_columns import SAMPLE_SIZE
from sportsbench.data.layouts.split_names import find_directory_splits
from sportsbench.data.segments import MEDIA_SUFFIXES
from sportsbench.utils.errors import UserError


class PathResolver:
    """Resolves listed paths to files below `root`.

    Args:
        root: The directory to which the results are relative.
        scan_tree: Lists `root`. It is called only if most paths do not exist as written.
    """

    def __init__(self, root: Path, scan_tree: Callable[[], FileTree]) -> None:
        self.root = root
        self._scan_tree = scan_tree
        self._names_by_directory: dict[str, dict[str, list[str]]] = {}

    def resolve(
        self, table: str, paths: Sequence[str], labels: Sequence[str], splits: Sequence[str]
    ) -> list[str]:
        """Return the file of each of `paths`, or the path itself if no file matches.

        Args:
            table: The file that lists the paths, relative to `root`.
            paths: The paths as written, any of which may be empty.
            labels: Each row's label, which may be the directory that a path omits.
            splits: Each row's split, likewise.
        """
        directory = get_parent(table)
        normalized = [path and posixpath.normpath(path.replace("\\", "/")) for path in paths]
        files = normalized
        if directory:
            files = [p and posixpath.normpath(posixpath.join(directory, p)) for p in normalized]
        found = {file: self._find_file(file) for file in set(files) if file}
        # One rule applies to the whole table, so that a missing file is not replaced by a namesake.
        if 2 * sum(map(bool, found.values())) > len(found):
            return [found.get(file) or file for file in files]
        matches: dict[int, str] = {}
        for split in sorted(set(splits)):
            rows = [row for row, path in enumerate(normalized) if path and splits[row] == split]
            depth = self._count_foreign_directories([normalized[row] for row in rows[:SAMPLE_SIZE]])
            candidates = {
                row: self._search_files(normalized[row], labels[row], depth) for row in rows
            }
            for row, options in self._narrow_candidates(candidates, split).items():
                if len(options) > 1 and not found[files[row]]:
                    raise UserError(
                        f"{self.root / table}: {paths[row]!r} matches {quote_names(options)}; "
                        "write the paths relative to that file, with their extensions"
                    )
                matches[row] = options[0] if options else ""
        return [found.get(file) or matches.get(row) or file for row, file in enumerate(files)]

    def _find_file(self, file: str) -> str:
        """Return `file` if it exists, or its only match in case and normalization, or ""."""
        if os.path.lexists(file if file.startswith("/") else f"{self.root}/{file}"):
            return file
        parent, name = posixpath.split(file)
        if parent and not (parent := self._find_file(parent) if parent != file else ""):
            return ""
        if parent not in self._names_by_directory:
            names: dict[str, list[str]] = {}
            if (self.root / parent).is_dir():
                for child in (self.root / parent).iterdir():
                    names.setdefault(fold_path(child.name), []).append(child.name)
            self._names_by_directory[parent] = names
        matches = self._names_by_directory[parent].get(fold_path(name), [])
        return posixpath.join(parent, matches[0]) if len(matches) == 1 else ""

    @cached_property
    def _files_by_tail(self) -> dict[str, list[str]]:
        """The media files by each tail of their stems: `a/b` and `b` for `a/b.jpg`."""
        index: dict[str, list[str]] = {}
        for file in self._scan_tree().media:
            for tail in _list_tails(_remove_extension(file)):
                index.setdefault(tail, []).append(file)
        return index

    @cached_property
    def _directory_splits(self) -> dict[str, str]:
        return find_directory_splits(set(map(get_parent, self._scan_tree().media)))

    def _count_foreign_directories(self, paths: list[str]) -> int:
        """Return how many leading directories must be removed for most of `paths` to match."""
        tails = [_list_tails(_remove_extension(path)) for path in paths]
        for depth in range(max(map(len, tails), default=0)):
            if 2 * sum(t[min(depth, len(t) - 1)] in self._files_by_tail for t in tails) > len(
                paths
            ):
                return depth
        return 0

    def _search_files(self, path: str, label: str, depth: int) -> list[str]:
        """Return the files that end with `path`, less its first `depth` directories."""
        stem = _remove_extension(path).split("/", depth)[-1]
        index = self._files_by_tail
        files = index.get(f"{fold_path(label)}/{stem}") or index.get(stem, [])
        extension = posixpath.splitext(path)[1].lower()
        return [file for file in files if file.lower().endswith(extension)] or files

    def _narrow_candidates(
        self, candidates: dict[int, list[str]], split: str
    ) -> dict[int, list[str]]:
        """Keep the directories of the rows' split, and then one that alone holds all the files."""
        row_count = sum(map(bool, candidates.values()))
        in_split = {
            row: [file for file in files if self._directory_splits[get_parent(file)] == split]
            for row, files in candidates.items()
        }
        if split and 2 * sum(map(bool, in_split.values())) > row_count:
            candidates = {
                row: in_split[row]
                or [f for f in files if not self._directory_splits[get_parent(f)]]
                for row, files in candidates.items()
            }
            row_count = sum(map(bool, candidates.values()))
        counts = Counter(
            parent for files in candidates.values() for parent in {*map(get_parent, files)}
        )
        complete = [parent for parent, count in counts.items() if count == row_count]
        if len(complete) != 1:
            return candidates
        return {
            row: [file for file in files if get_parent(file) in complete]
            for row, files in candidates.items()
        }


def _remove_extension(path: str) -> str:
    folded = fold_path(path)
    return folded.rpartition(".")[0] if folded.endswith(MEDIA_SUFFIXES) else folded


def _list_tails(path: str) -> list[str]:
    parts = path.split("/")
    return ["/".join(parts[index:]) for index in range(len(parts))]
