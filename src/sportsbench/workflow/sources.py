"""Identify a study's data, and notice if it changes while a job reads it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from sportsbench.artifacts.layout import StudyLayout
from sportsbench.config.reading import Reading
from sportsbench.config.sections import Source
from sportsbench.data.sources import (
    describe_listing,
    get_local_path,
    list_dataset,
    require_output_outside_data,
)
from sportsbench.utils.errors import UserError, require_path
from sportsbench.utils.files import read_optional_json
from sportsbench.utils.hashing import compute_digest, hash_files
from sportsbench.wearables.locate import list_recording_files

CHANGED = "the data, study or code changed while the workflow ran; run the command again"


@dataclass(frozen=True)
class DataSource:
    """One of a study's sources, as planning found it.

    Attributes:
        name: `data` or `heart_rate`.
        source: What the study says of it.
        reading: How it is read.
        hash_cache: The remembered hashes of its files, or of its archive.
        digest: Identifies its content, wherever it lies.
        has_clips: Whether it is known to hold clips. Data that needs fetching is not.
        group_count: How many groups its label sheet names.
        description: The lines of `describe_listing`. Data that needs fetching has none.
    """

    name: str
    source: Source
    reading: Reading
    hash_cache: Path
    digest: str = ""
    has_clips: bool = False
    group_count: int = 0
    description: tuple[str, ...] = ()

    @classmethod
    def inspect(cls, name: str, source: Source, reading: Reading, layout: StudyLayout) -> Self:
        """List and hash a source, without fetching it."""
        hash_cache = layout.get_hash_cache(f"{name}-archive" if source.needs_fetching else name)
        return cls(name, source, reading, hash_cache)._rescan()

    @contextmanager
    def require_unchanged(self) -> Iterator[None]:
        """Raise unless the files are as planned, from before the block until after it."""
        if self._rescan().digest != self.digest:
            raise UserError(CHANGED)
        # The hash cache holds change times, which also show a file that was replaced and restored.
        stamps = read_optional_json(self.hash_cache)
        yield
        if self._rescan().digest != self.digest or read_optional_json(self.hash_cache) != stamps:
            raise UserError(CHANGED)

    def _rescan(self) -> Self:
        source = self.source
        if source.needs_fetching:
            return replace(self, digest=self._hash_origin())
        path = get_local_path(source, Path())
        require_output_outside_data(path, Path.cwd())
        if self.name == "data":
            listing = list_dataset(path, self.hash_cache, self.reading)
            return replace(
                self,
                digest=listing.digest,
                has_clips=listing.clips,
                group_count=listing.group_count,
                description=tuple(describe_listing(listing)),
            )
        files = list_recording_files(path)
        hashes = hash_files(Path(), map(str, files), self.hash_cache)
        return replace(self, digest=compute_digest([f.name for f in files], [*hashes.values()]))

    def _hash_origin(self) -> str:
        source = self.source
        if not source.path:
            return compute_digest(source.sha256, source.commit, source.folder, source.synthetic)
        archive = require_path("data path", source.path.expanduser())
        hashes = hash_files(Path(), [str(archive)], self.hash_cache)
        return compute_digest(*hashes.values(), source.folder)
