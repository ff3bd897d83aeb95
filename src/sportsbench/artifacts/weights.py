"""Weights files. An artifact's may leave out a frozen backbone, which is then stored once."""

import os
from collections.abc import Collection
from pathlib import Path

from filelock import FileLock
from safetensors import SafetensorError, safe_open

from sportsbench.artifacts.layout import WEIGHTS_FILE
from sportsbench.utils.errors import UserError, require_path
from sportsbench.utils.files import atomic_write, copy_file
from sportsbench.utils.hashing import hash_file

BACKBONE_KEY = "sportsbench.backbone"
MIN_SHARED_BYTES = 2**20


def list_weight_files(run_directory: Path) -> list[Path]:
    """The safetensors files that together hold a run's network."""
    path = require_path("weights file", run_directory / WEIGHTS_FILE)
    try:
        with safe_open(path, "numpy") as file:
            backbone = (file.metadata() or {}).get(BACKBONE_KEY)
    except SafetensorError as error:
        raise UserError(f"{path} is damaged: {error}") from None
    return [require_path("backbone", run_directory / backbone), path] if backbone else [path]


def share_backbone(
    run_directory: Path, frozen_names: Collection[str], backbones: Path, lock: Path
) -> dict[str, str]:
    """Move a run's frozen tensors into a file under `backbones` that is named by its content.

    Returns:
        The checksum of that file by its path relative to `run_directory`, or nothing if the
        backbone is too small to be worth sharing.
    """
    from safetensors.numpy import load_file, save_file  # planning does without NumPy

    path = run_directory / WEIGHTS_FILE
    head = load_file(path) if frozen_names else {}
    backbone = {name: head.pop(name) for name in sorted(frozen_names)}
    if sum(tensor.nbytes for tensor in backbone.values()) < MIN_SHARED_BYTES:
        return {}
    save_file(backbone, candidate := run_directory / "backbone.safetensors")
    checksum = hash_file(candidate)
    shared = backbones / f"{checksum}.safetensors"
    with FileLock(lock):
        if hash_file(shared) != checksum:
            copy_file(candidate, shared)
    candidate.unlink()
    relative_path = os.path.relpath(shared, run_directory)
    with atomic_write(path) as temporary:
        save_file(head, temporary, {BACKBONE_KEY: relative_path})
    return {relative_path: checksum}


def write_whole_weights(run_directory: Path, destination: Path) -> None:
    """Write a run's whole network into one file."""
    from safetensors.numpy import load_file, save

    files = map(load_file, list_weight_files(run_directory))
    destination.write_bytes(save({name: value for file in files for name, value in file.items()}))
