"""An artifact: a directory that is complete once it exists, with a checksum of every file."""

import shutil
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Self

from sportsbench.utils.files import list_files, read_optional_json, sync_file, write_json
from sportsbench.utils.hashing import hash_files

METADATA_FILE = "artifact.json"


@dataclass(frozen=True)
class Artifact:
    """The metadata of one artifact.

    Attributes:
        recipe: A digest of the stage's version and settings, without its data.
        content_key: A digest of all that the stage read. Equal keys mean equal outputs.
        checksums: The SHA-256 of each file, by its path relative to the directory.
    """

    recipe: str
    content_key: str
    checksums: dict[str, str] = field(default_factory=dict)

    @classmethod
    def read(cls, directory: Path) -> Self | None:
        """The metadata in `directory`, or None if it is missing or damaged."""
        with suppress(TypeError):
            return cls(**read_optional_json(directory / METADATA_FILE))
        return None

    @property
    def own_files(self) -> list[str]:
        """The files inside the directory. A checksum may also name a shared backbone."""
        return [n for n in self.checksums if ".." not in Path(n).parts and not n.startswith("/")]

    def write(self, directory: Path) -> None:
        """Store this metadata in `directory`."""
        write_json(directory / METADATA_FILE, asdict(self))

    def find_damaged_files(self, directory: Path, hash_cache: Path) -> list[str]:
        """The files in `directory` that are missing or do not have their checksum."""
        actual = hash_files(directory, self.checksums, hash_cache)
        return [name for name, checksum in self.checksums.items() if actual[name] != checksum]


def commit_artifact(staging: Path, directory: Path, artifact: Artifact, hash_cache: Path) -> None:
    """Add the missing checksums of the files in `staging`, and rename it to `directory`."""
    names = list_files(staging)
    for name in names:
        sync_file(staging / name)
    unknown_names = [name for name in names if name not in artifact.checksums]
    checksums = hash_files(staging, unknown_names, hash_cache) | artifact.checksums
    Artifact(artifact.recipe, artifact.content_key, checksums).write(staging)
    if directory.exists():  # Snakemake creates it; after a forced rerun it also holds files
        delete_artifact(directory)
    if directory.exists():
        for name in (*names, METADATA_FILE):
            (directory / name).parent.mkdir(parents=True, exist_ok=True)
            (staging / name).replace(directory / name)
    else:
        staging.rename(directory)


def link_artifact(source: Path, staging: Path) -> dict[str, str]:
    """Hard-link an artifact's files into `staging`, and return their checksums."""
    artifact = Artifact.read(source)
    assert artifact
    for name in artifact.own_files:
        (staging / name).parent.mkdir(parents=True, exist_ok=True)
        try:
            (staging / name).hardlink_to(source / name)
        except OSError:  # a file system without hard links
            shutil.copyfile(source / name, staging / name)
    return artifact.checksums


def delete_artifact(directory: Path) -> None:
    """Delete the files that the metadata lists, and then the directories that this empties."""
    artifact = Artifact.read(directory)
    for name in (*artifact.own_files, METADATA_FILE) if artifact else ():
        (directory / name).unlink(missing_ok=True)
    for parent, _, _ in directory.walk(top_down=False):
        with suppress(OSError):
            parent.rmdir()


def iterate_artifacts(parent: Path) -> Iterator[tuple[Path, Artifact]]:
    """Yield the artifacts directly below `parent`, which are one stage's under all its keys."""
    for directory in sorted(parent.glob("[!.]*")):
        if directory.is_dir() and (artifact := Artifact.read(directory)):
            yield directory, artifact
