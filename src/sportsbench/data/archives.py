"""Extract zip and tar archives completely, or refuse them with the cause."""

import hashlib
import shutil
import tarfile
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from io import BytesIO
from pathlib import Path, PurePosixPath
from textwrap import shorten
from typing import IO

from sportsbench.data.entries import MAX_FILES
from sportsbench.data.file_tree import MAX_NESTING_DEPTH
from sportsbench.utils.errors import UserError

ZIP_SIGNATURES = (b"PK\x03\x04", b"PK\x05\x06")
ZIP_ENCRYPTION_FLAG = 0x1
UNPACK_ADVICE = "unpack it with another program, such as 7-Zip, and give the directory"
CAUSE_BY_SIGNATURE = {
    b"Rar!\x1a\x07": f"RAR archives are not supported; {UNPACK_ADVICE}",
    b"7z\xbc\xaf\x27\x1c": f"7z archives are not supported; {UNPACK_ADVICE}",
    b"PK\x07\x08": f"multi-part zip archives are not supported; {UNPACK_ADVICE}",
    b"version https://git-lfs": "it is a Git LFS pointer; run `git lfs pull`",
}


@dataclass(frozen=True)
class _Member:
    """An entry of an archive.

    Attributes:
        path: Its relative path.
        size: Its uncompressed size in bytes.
        is_directory: Whether it is a directory.
        open: Returns a stream of its content.
        extract: Writes it to `path` below the given directory.
    """

    path: PurePosixPath
    size: int
    is_directory: bool
    open: Callable[[], IO[bytes] | None]
    extract: Callable[[Path], None]


def is_archive_content(path: Path) -> bool:
    """Return whether the file `path` begins like an archive, supported or not."""
    signatures = (*ZIP_SIGNATURES, *CAUSE_BY_SIGNATURE)
    with _explain_errors(path):
        return _read_signature(path).startswith(signatures) or tarfile.is_tarfile(path)


def extract_archive(archive: Path, output_directory: Path) -> None:
    """Extract a zip or tar archive into the existing `output_directory`, and nowhere else.

    Raises:
        UserError: If the archive is damaged, unsupported or beyond a limit, or if two of its
            members have one path and different content. Some members may have been written.
    """
    output_directory = output_directory.resolve()
    with _explain_errors(archive), _open_members(archive) as members:
        for member in _collect_within_limits(members, output_directory):
            _extract_member(member, output_directory)


@contextmanager
def _explain_errors(archive: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # each decompressor has its own exception types
        cause = shorten(str(error), 300) or "it ends too early"
        is_system_error = isinstance(error, OSError) and error.errno
        if isinstance(error, NotImplementedError):
            cause = f"{cause}; {UNPACK_ADVICE}"
        elif not (is_system_error or isinstance(error, UserError | tarfile.FilterError)):
            cause = f"it is damaged or incomplete ({cause}); download or create it again"
        raise UserError(f"cannot unpack {archive}: {cause}") from None


def _read_signature(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(32)


@contextmanager
def _open_members(archive: Path) -> Iterator[Iterable[_Member]]:
    signature = _read_signature(archive)
    # `is_zipfile` looks at the end of a file, so it accepts a tar whose last member is a workbook.
    if tarfile.is_tarfile(archive):
        with tarfile.open(archive) as tar_file:
            yield _iterate_tar_members(tar_file)
    elif causes := [c for start, c in CAUSE_BY_SIGNATURE.items() if signature.startswith(start)]:
        raise UserError(causes[0])
    elif signature.startswith(ZIP_SIGNATURES) or (
        archive.suffix.lower() == ".zip" and zipfile.is_zipfile(archive)
    ):
        with _open_zip(archive) as zip_file:
            yield (_describe_zip_member(zip_file, info) for info in zip_file.infolist())
    else:
        raise UserError(
            f"it is not a zip or tar archive, or its start is damaged; it begins with {signature!r}"
        )


def _open_zip(archive: Path) -> zipfile.ZipFile:
    if not zipfile.is_zipfile(archive):
        raise zipfile.BadZipFile("the index at its end is missing")
    # Names without the UTF-8 flag are cp437 by the standard, but UTF-8 from macOS and Linux.
    try:
        return zipfile.ZipFile(archive, metadata_encoding="utf-8")
    except UnicodeDecodeError:
        return zipfile.ZipFile(archive)


def _describe_zip_member(zip_file: zipfile.ZipFile, info: zipfile.ZipInfo) -> _Member:
    if info.flag_bits & ZIP_ENCRYPTION_FLAG:
        raise UserError(f"it is encrypted with a password; {UNPACK_ADVICE}")
    name = info.filename.replace("\\", "/")  # as Windows PowerShell writes paths
    path = PurePosixPath(*(part for part in name.split("/") if part != ".."))  # `zip -r a ../b`

    def extract(output_directory: Path) -> None:
        with zip_file.open(info) as source, (output_directory / path).open("xb") as target:
            shutil.copyfileobj(source, target)

    return _Member(path, info.file_size, name.endswith("/"), partial(zip_file.open, info), extract)


def _iterate_tar_members(tar_file: tarfile.TarFile) -> Iterator[_Member]:
    for info in tar_file:
        yield _Member(
            PurePosixPath(info.name.lstrip("/")),
            info.size,
            info.isdir(),
            partial(tar_file.extractfile, info),
            partial(tar_file.extract, info, filter="data"),
        )
    # tarfile takes a damaged or missing header for the end of the archive, and a compressed
    # stream's checksum is verified only when all of the stream has been read.
    stream = tar_file.fileobj
    stream.seek(tar_file.offset)
    padding_size = 0
    while block := stream.read(2**20):
        if block.strip(b"\0"):
            raise tarfile.ReadError(f"unreadable data after byte {tar_file.offset:,}")
        padding_size += len(block)
    if padding_size < tarfile.BLOCKSIZE:
        raise tarfile.ReadError("its end marker is missing")


def _collect_within_limits(members: Iterable[_Member], output_directory: Path) -> list[_Member]:
    free_bytes = shutil.disk_usage(output_directory).free
    collected: list[_Member] = []
    total_bytes = 0
    for member in members:
        collected.append(member)
        total_bytes += member.size
        if len(collected) > MAX_FILES:
            raise UserError(f"it holds more than the limit of {MAX_FILES:,} members")
        if len(member.path.parts) > MAX_NESTING_DEPTH:
            raise UserError(
                f"a path under '{member.path.parts[0]}' is {len(member.path.parts):,} levels deep; "
                f"the limit is {MAX_NESTING_DEPTH}"
            )
        if total_bytes > free_bytes:
            raise UserError(
                f"it unpacks to at least {total_bytes / 1e9:.1f} GB; "
                f"{free_bytes / 1e9:.1f} GB are free in {output_directory}"
            )
    return collected


def _extract_member(member: _Member, output_directory: Path) -> None:
    target = output_directory / member.path
    if ".." in member.path.parts or not target.resolve().is_relative_to(output_directory):
        raise UserError(f"the path of its member '{member.path}' leads outside the archive")
    conflict = UserError(f"two members claim the path '{member.path}'; {UNPACK_ADVICE}")
    try:
        (target if member.is_directory else target.parent).mkdir(parents=True, exist_ok=True)
    except (FileExistsError, NotADirectoryError):
        raise conflict from None
    if member.is_directory:
        return
    if not target.exists():
        member.extract(output_directory)
    elif not (target.is_file() and _hash_stream(target.open("rb")) == _hash_stream(member.open())):
        raise conflict


def _hash_stream(stream: IO[bytes] | None) -> bytes:
    with stream or BytesIO() as source:
        return hashlib.file_digest(source, "sha256").digest()  # type: ignore[call-overload]
