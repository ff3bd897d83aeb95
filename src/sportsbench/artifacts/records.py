"""`run.json`, the record that says what a run directory holds and in which format."""

from pathlib import Path
from typing import Any

from sportsbench.artifacts.layout import RECORD_FILE
from sportsbench.config.settings import IMPLICIT_SETTINGS
from sportsbench.utils.errors import UserError, require_path
from sportsbench.utils.files import read_json
from sportsbench.utils.hashing import hash_file

FORMAT_VERSION = 1


def read_record(run_directory: Path) -> dict[str, Any]:
    """Read a run's record, with the keys that are newer than the run filled in."""
    record = read_json(require_path("run", run_directory / RECORD_FILE))
    if record["format_version"] > FORMAT_VERSION:
        raise UserError(
            f"{run_directory} has format version {record['format_version']} and this sportsbench "
            f"reads up to {FORMAT_VERSION}; upgrade sportsbench"
        )
    return _fill_missing_keys(record) if "architecture" in record else record


def _fill_missing_keys(record: dict[str, Any]) -> dict[str, Any]:
    settings = record["settings"] = IMPLICIT_SETTINGS | record["settings"]
    if record["architecture"].partition(".")[0] == "fbnetc_100" and settings["pretrained"]:
        record.setdefault("batch_norm_eps", 1e-3)  # timm sets this only when it loads weights
    for member in record.get("members", ()):
        _fill_missing_keys(member)
    return record


def get_verified_path(run_directory: Path, name: str) -> Path:
    """The path of a run's table, after checking it against the record's checksum, if any."""
    path = require_path("file", run_directory / name)
    expected = read_record(run_directory).get("checksums", {}).get(name)
    if expected and hash_file(path) != expected:
        raise UserError(
            f"{path} is damaged or was edited: its SHA-256 is not that in {RECORD_FILE}"
        )
    return path
