"""Save and read tensors, and verify a run's weights against their checksum."""

import hashlib
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor

from sportsbench.artifacts.layout import RECORD_FILE
from sportsbench.artifacts.records import read_record
from sportsbench.artifacts.weights import list_weight_files
from sportsbench.utils.errors import UserError
from sportsbench.utils.files import atomic_write

Weights = dict[str, Tensor]


def copy_to_cpu(tensors: Weights) -> Weights:
    """Return detached CPU copies in the contiguous memory format that safetensors requires."""
    return {
        name: tensor.detach().to("cpu", copy=True, memory_format=torch.contiguous_format)
        for name, tensor in tensors.items()
    }


def save_weights(path: Path, tensors: Weights, metadata: dict[str, str] | None = None) -> None:
    """Write the result of `copy_to_cpu` to a safetensors file, atomically."""
    with atomic_write(path) as temporary:
        temporary.write_bytes(save(tensors, metadata))


def hash_weights(tensors: Weights) -> str:
    """Return the SHA-256 of the tensors' names and values, independent of their file layout."""
    checksum = hashlib.sha256()
    for name, tensor in sorted(tensors.items()):
        values = tensor.detach().cpu().reshape(-1).contiguous()
        checksum.update(name.encode())
        checksum.update(values.view(torch.uint8).numpy().data)
    return checksum.hexdigest()


def read_run_weights(run_directory: Path) -> Weights:
    """Return a run's whole state dict, verified against `weights_sha256` if the record has it."""
    paths = list_weight_files(run_directory)
    weights: Weights = {}
    for path in paths:
        try:
            weights |= load_file(path)
        except SafetensorError as error:
            raise UserError(f"{path} is damaged: {error}") from None
    expected = read_record(run_directory).get("weights_sha256")
    if expected and hash_weights(weights) != expected:
        raise UserError(
            f"{' or '.join(map(str, paths))} is damaged or was edited: its tensors do not have "
            f"the weights_sha256 of {RECORD_FILE}"
        )
    return weights
