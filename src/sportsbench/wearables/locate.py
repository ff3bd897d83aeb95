"""Find recording files. Planning imports this module, so it must not import NumPy or pandas."""

from contextlib import suppress
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from sportsbench.config.sections import ARCHIVE_SUFFIXES
from sportsbench.data.file_tree import is_hidden, walk_files
from sportsbench.utils.errors import UserError

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx")
EXPORT_ADVICE = (
    "export it as a CSV or xlsx table with the columns subject, time, activity and heart_rate, "
    "and one for each sensor"
)
ADVICE_BY_SUFFIX = {
    **dict.fromkeys((".tcx", ".fit", ".gpx", ".hrm", ".pwx", ".edf", ".gt3x"), EXPORT_ADVICE),
    **dict.fromkeys((".cwa", ".mat", ".h5", ".hdf5", ".npy", ".npz", ".pkl"), EXPORT_ADVICE),
    **dict.fromkeys((".json", ".jsonl", ".xml", ".parquet", ".feather", ".sav"), EXPORT_ADVICE),
    **dict.fromkeys((".xls", ".xlsb", ".xlsm", ".ods", ".numbers"), "save it as xlsx or CSV"),
    **dict.fromkeys((".gz", ".bz2", ".xz", ".zst", ".7z", ".rar"), "decompress it first"),
}


def select_protocol_files(names: list[str]) -> list[str]:
    """Select PAMAP2's subject files from `names`, excluding its `Optional` directory."""
    return [
        name
        for name in sorted(names)
        if name.lower().endswith(".dat") and "optional" not in name.lower().split("/")
        if not is_hidden(name)
    ]


def list_zipped_protocol_files(path: Path) -> list[str]:
    """List the PAMAP2 subject files in `path`, if it is a readable zip archive."""
    if path.suffix.lower() == ".zip":
        with suppress(BadZipFile, OSError, ValueError), ZipFile(path) as archive:
            return select_protocol_files(archive.namelist())
    return []


def is_archive(path: Path) -> bool:
    """Return whether the name of `path` is that of a zip or tar archive."""
    return path.name.lower().endswith(ARCHIVE_SUFFIXES)


def find_recording_files(directory: Path) -> list[Path]:
    """Find the PAMAP2 files or archives under `directory`, or else its tables and archives."""
    names = sorted(name for name in walk_files(directory) if not is_hidden(name))
    files = [directory / name for name in names if not Path(name).name.startswith("~$")]
    return (
        [directory / name for name in select_protocol_files(names)]
        or [file for file in files if list_zipped_protocol_files(file)]
        or [file for file in files if file.suffix.lower() in TABLE_SUFFIXES or is_archive(file)]
    )


def list_recording_files(path: Path) -> list[Path]:
    """List the files to read for the file or directory `path`. Raise if there is none."""
    if path.is_file():
        require_supported_format(path)
        return [path]
    if files := find_recording_files(path):
        return files
    for name in sorted(walk_files(path)):
        if not is_hidden(name):
            require_supported_format(path / name)
    raise UserError(f"{path} holds no PAMAP2 subject file (.dat) and no CSV or xlsx table")


def require_supported_format(path: Path) -> None:
    """Raise, with advice for its format, if `path` is a known kind of file that is not read."""
    suffix = path.suffix.lower()
    if suffix in ADVICE_BY_SUFFIX and not is_archive(path):
        raise UserError(
            f"{path}: the {suffix[1:].upper()} format is not supported; {ADVICE_BY_SUFFIX[suffix]}"
        )
