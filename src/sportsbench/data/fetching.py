"""Fill a directory from an archive, a URL or a git commit."""

import os
import shutil
import subprocess
import zipfile
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import unquote, urlparse

from sportsbench.config.sections import Source, has_archive_suffix
from sportsbench.data.archives import extract_archive, is_archive_content
from sportsbench.utils.errors import UserError

# These formats are zip archives inside.
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".ods")


def fetch_source(source: Source, output_directory: Path) -> None:
    """Fill the empty `output_directory` from an archive, a URL or a git commit."""
    if source.path:
        extract_archive(source.path.expanduser(), output_directory)
    elif source.url:
        # A separate directory, because an archive may have a member of its own name.
        with TemporaryDirectory(prefix=".download-", dir=output_directory) as directory:
            file = download_file(source.url, str(source.sha256), Path(directory))
            _store_download(file, output_directory)
    else:
        check_out_commit(str(source.git), str(source.commit), output_directory)


def _store_download(file: Path, output_directory: Path) -> None:
    """Extract `file` if it is an archive, or else move it. Many URLs have no file extension."""
    if file.suffix.lower() in WORKBOOK_SUFFIXES:
        file.rename(output_directory / file.name)
    elif _is_workbook(file):
        file.rename(output_directory / f"{file.name}.xlsx")
    elif has_archive_suffix(file) or is_archive_content(file):
        extract_archive(file, output_directory)
    else:
        file.rename(output_directory / (file.name if file.suffix else f"{file.name}.csv"))


def _is_workbook(file: Path) -> bool:
    with (
        suppress(zipfile.BadZipFile, NotImplementedError, ValueError),
        zipfile.ZipFile(file) as zip_file,
    ):
        # A workbook at the end of a tar archive has a positive offset.
        is_whole_file = any(member.header_offset == 0 for member in zip_file.infolist())
        return is_whole_file and "xl/workbook.xml" in zip_file.namelist()
    return False


def download_file(url: str, sha256: str, output_directory: Path) -> Path:
    """Download `url` into `output_directory`, verify its `sha256`, and return its path."""
    import pooch  # slow to import, and an up-to-date study must return immediately

    name = Path(unquote(urlparse(url).path)).name.strip(".") or "download"
    known_hash = f"sha256:{sha256.lower()}"
    try:
        return Path(pooch.retrieve(url, known_hash, fname=name, path=output_directory))
    except (OSError, ValueError) as error:
        raise UserError(f"cannot download {url}: {error}") from None


def check_out_commit(url: str, commit: str, output_directory: Path) -> None:
    """Write the files of `commit` in the repository at `url` to `output_directory`.

    Git verifies every file against the commit id, so the id serves as a checksum.
    """
    environment = os.environ | {"GIT_LFS_SKIP_SMUDGE": "1", "GIT_TERMINAL_PROMPT": "0"}
    for arguments in (["init"], ["fetch", "--depth=1", "--", url, commit], ["checkout", commit]):
        process = subprocess.run(
            ["git", *arguments], cwd=output_directory, env=environment, capture_output=True
        )
        if process.returncode:
            raise UserError(f"cannot download {url}: {process.stderr.decode().strip()}")
    shutil.rmtree(output_directory / ".git")
