"""Select the reader of each recording file, and open the archives among them."""

import re
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import BadZipFile, ZipFile

from sportsbench.data.archives import extract_archive
from sportsbench.data.sheets import SHEET_SUFFIXES
from sportsbench.utils.errors import UserError
from sportsbench.wearables.locate import (
    find_recording_files,
    is_archive,
    list_recording_files,
    list_zipped_protocol_files,
)
from sportsbench.wearables.pamap2 import read_subject
from sportsbench.wearables.recordings import Recording
from sportsbench.wearables.table import read_table

MAX_ARCHIVE_DEPTH = 3
PREVIEW_BYTES = 4096

type NamedRecordings = Iterator[tuple[str, Recording]]


def read_recordings(path: Path, roles: Mapping[str, str]) -> NamedRecordings:
    """Yield the file name and recording of each subject under `path`.

    Args:
        path: A table, a PAMAP2 file, an archive, or a directory of them.
        roles: The roles that the study assigns, by normalized header.
    """
    for file in list_recording_files(path):
        yield from _read_file(file, roles, depth=0)


def _read_file(file: Path, roles: Mapping[str, str], depth: int) -> NamedRecordings:
    if names := list_zipped_protocol_files(file):
        for name in names:
            yield f"{file}/{name}", read_subject(_read_member(file, name), name)
    elif is_archive(file):
        yield from _read_archive(file, roles, depth)
    elif _is_table(file):
        yield from ((str(file), recording) for recording in read_table(file, roles))
    else:
        yield str(file), read_subject(file, str(file))


def _is_table(file: Path) -> bool:
    """Return whether `file` is a table. Loggers also write those with the suffix `.dat`."""
    if file.suffix.lower() in SHEET_SUFFIXES:
        return True
    with file.open("rb") as stream:
        preview = stream.read(PREVIEW_BYTES)
    if file.suffix.lower() == ".dat":
        return bool(re.search(rb"[,;\t]", preview))
    return not re.match(rb"[\d.]+ \d+ ", preview)


def _read_member(archive: Path, name: str) -> bytes:
    try:
        with ZipFile(archive) as zip_file:
            return zip_file.read(name)
    except (BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise UserError(f"cannot unpack {name} from {archive}: {error}") from None


def _read_archive(archive: Path, roles: Mapping[str, str], depth: int) -> NamedRecordings:
    if depth == MAX_ARCHIVE_DEPTH:
        raise UserError(
            f"{archive} lies inside {MAX_ARCHIVE_DEPTH} other archives; unpack it first"
        )
    with TemporaryDirectory() as directory:
        # Messages name the files by their path in the archive.
        try:
            extract_archive(archive, Path(directory))
            for file in find_recording_files(Path(directory)):
                for name, recording in _read_file(file, roles, depth + 1):
                    yield name.replace(directory, str(archive)), recording
        except UserError as error:
            raise UserError(str(error).replace(directory, str(archive))) from None
