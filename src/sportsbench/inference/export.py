"""Export a run as one ONNX file whose metadata holds its classes and its preprocessing."""

import json
import logging
import warnings
from pathlib import Path
from typing import Any

import torch

from sportsbench.data.filters import MASK_LEVEL, has_filters
from sportsbench.inference.loading import LoadedRun, load_run
from sportsbench.models.registry import get_normalization
from sportsbench.utils.errors import UserError
from sportsbench.utils.files import atomic_write


def export_run(run_directory: Path, output_path: Path) -> None:
    """Write an image model as ONNX, from `images` to `logits`, with a dynamic batch size."""
    run = load_run(run_directory, torch.device("cpu"))
    if run.clips:
        raise UserError(
            f"only image models can be exported, and {run_directory} was trained on clips"
        )
    model = run.model.to(memory_format=torch.contiguous_format)  # type: ignore[call-overload]
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):  # the exporter's internal deprecation warnings
        program = torch.onnx.export(
            model.requires_grad_(False),
            (run.create_random_input(2).contiguous(),),
            input_names=["images"],
            output_names=["logits"],
            dynamic_shapes=({0: torch.export.Dim("batch")},),
            verbose=False,
        )
    assert program
    program.model.metadata_props["classes"] = json.dumps(run.classes)
    program.model.metadata_props["preprocessing"] = json.dumps(_describe_preprocessing(run))
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()  # stack traces, which contain local paths
    with atomic_write(output_path) as temporary:
        temporary.write_bytes(program.model_proto.SerializeToString())


def _describe_preprocessing(run: LoadedRun) -> dict[str, Any]:
    settings = run.settings
    mean, std = get_normalization(run.model)
    steps: dict[str, Any] = {
        "colour": "RGB",
        "interpolation": f"{settings.interpolation}, antialiased",
    }
    if settings.mask:
        steps["mask"] = {"left_top_right_bottom": settings.mask, "fill": MASK_LEVEL}
    if has_filters(settings):
        steps["filters"] = settings.get_non_default(("low_resolution", "median_filter", "deblur"))
    if settings.image_width:
        steps["resize"] = settings.shape
    else:
        steps["resize_short_side"] = settings.resize_side
        steps["centre_crop"] = settings.image_size
    return steps | {"divide_by": 255, "mean": mean, "std": std, "layout": "NCHW"}
