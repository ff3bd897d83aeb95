"""Generated files at their documented paths, where users also keep and edit files of their own.

A ledger under `.generated/` holds the checksum of every file that was written. Only such files are
ever replaced or deleted; any other file in the way moves to `preserved/`.
"""

import time
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from sportsbench.utils.files import copy_file, list_files, read_optional_json, write_json
from sportsbench.utils.hashing import hash_file
from sportsbench.utils.progress import log

LEDGERS = ".generated"
PRESERVED = "preserved"


@dataclass(frozen=True)
class Ledger:
    """What one publication last wrote.

    Attributes:
        key: The cache key of its content, or "" while a write is incomplete.
        checksums: For each path below the root, the SHA-256 values that count as generated.
        metadata: Whatever the publisher stored with it.
    """

    key: str
    checksums: dict[str, list[str]]
    metadata: dict[str, Any]


@dataclass(frozen=True)
class Publication:
    """The files that `name`, such as `report` or `train/b0/seed-42`, writes below `root`."""

    root: Path
    name: str

    @cached_property
    def ledger_path(self) -> Path:
        """Where the ledger is stored."""
        return self.root / LEDGERS / f"{self.name}.json"

    def read_ledger(self) -> Ledger:
        """The ledger, which is empty if it is missing or damaged."""
        stored = read_optional_json(self.ledger_path)
        return Ledger(
            stored.get("key", ""), stored.get("checksums", {}), stored.get("metadata", {})
        )

    def write_ledger(self, ledger: Ledger) -> None:
        """Replace the ledger."""
        write_json(self.ledger_path, vars(ledger))

    def publish_directory(self, source: Path, key: str, prefix: str = "") -> None:
        """Publish every file below `source` at the same path below `root / prefix`."""
        self.publish({str(Path(prefix, name)): source / name for name in list_files(source)}, key)

    def publish(
        self, sources: dict[str, Path], key: str, metadata: dict[str, Any] | None = None
    ) -> None:
        """Copy `sources` to their paths below `root`, and delete files that are now obsolete."""
        previous = self.read_ledger().checksums
        checksums = {name: [hash_file(source)] for name, source in sources.items()}
        known = {n: previous.get(n, []) + checksums.get(n, []) for n in previous | checksums}
        self.write_ledger(Ledger("", known, {}))
        self.preserve_edits(known)
        for name in previous.keys() - sources.keys():
            (self.root / name).unlink(missing_ok=True)
        for name, source in sources.items():
            copy_file(source, self.root / name)
        self.write_ledger(Ledger(key, checksums, metadata or {}))

    def preserve_edits(self, names: Iterable[str]) -> None:
        """Move those of the files `names` that this publication did not write to `preserved/`."""
        known = self.read_ledger().checksums
        edited = [n for n in names if hash_file(self.root / n) not in ("", *known.get(n, ()))]
        if not edited:
            return
        destination = get_preserved_directory(self.root)
        for name in edited:
            move_without_overwriting(self.root / name, destination / name)
        others = f" and {len(edited) - 1} more" if len(edited) > 1 else ""
        log.warning(
            "moved %s%s to %s: not recorded as generated",
            self.root / edited[0],
            others,
            destination,
        )


def get_preserved_directory(root: Path) -> Path:
    """The directory for files that are moved out of the way now."""
    return root / PRESERVED / time.strftime("%Y-%m-%dT%H%M%S")


def move_without_overwriting(source: Path, destination: Path) -> None:
    """Rename a file or directory, adding a suffix to `destination` while that exists."""
    destination.parent.mkdir(parents=True, exist_ok=True)
    while destination.exists():
        destination = destination.with_stem(f"{destination.stem}-1")
    source.rename(destination)


def list_publications(root: Path) -> list[Publication]:
    """All publications that have a ledger below `root`."""
    names = (name for name in list_files(root / LEDGERS) if name.endswith(".json"))
    return [Publication(root, name.removesuffix(".json")) for name in names]
