"""ONNX export, against ONNX Runtime."""

import json
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image
from support import ROOT, TINY, run_study

from sportsbench.artifacts.tables import read_frame
from sportsbench.inference.export import export_run
from sportsbench.inference.loading import load_run


def train_run(model=TINY["models"][0], **training):
    plan = run_study("train", models=[model], seeds=[1], training=training)
    run = plan.layout.get_run_directory(plan.study.models[0].name, 1)
    return run, read_frame(run / "predictions.csv")


def mark_slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


@pytest.mark.parametrize(
    ("network", "training"),
    [
        ("tiny:net", {"mirror": True}),
        *(mark_slow(f"efficientnet_{name}", {}) for name in ("cica", "cica_random", "cbam", "ca")),
        mark_slow("vit_small_patch14_dinov2", {"tune_blocks": 1}),
        mark_slow("shot_net", {}),
    ],
)
def test_onnx_runtime_matches_torch_using_file_metadata(image_directory, network, training):
    onnxruntime = pytest.importorskip("onnxruntime")
    settings = {
        "pretrained": ":" not in network,
        "freeze": True,
        "image_size": 56,
        "learning_rate": 1e-3,
    }
    run, predictions = train_run({"name": "net", "architecture": network}, **settings | training)
    export_run(run, Path("model.onnx"))
    session = onnxruntime.InferenceSession("model.onnx")
    metadata = {
        key: json.loads(text) for key, text in session.get_modelmeta().custom_metadata_map.items()
    }
    steps = metadata["preprocessing"]
    side, crop = steps["resize_short_side"], steps["centre_crop"]

    resampling = Image.Resampling[steps["interpolation"].partition(",")[0].upper()]

    def preprocess_image(name):
        pixels = np.asarray(
            Image.open(image_directory / name).resize((side * 4 // 3, side), resampling)
        )
        top, left = (round((length - crop) / 2) for length in pixels.shape[:2])
        cropped = pixels[top : top + crop, left : left + crop] / steps["divide_by"]
        return ((cropped - steps["mean"]) / steps["std"]).transpose(2, 0, 1)

    batch = np.stack([preprocess_image(name) for name in predictions.id]).astype(np.float32)
    (logits,) = session.run(None, {"images": batch})
    expected = load_run(run, torch.device("cpu")).model(torch.from_numpy(batch)).detach()
    np.testing.assert_allclose(logits, expected, atol=1e-4)
    np.testing.assert_allclose(session.run(None, {"images": batch[:1]})[0], expected[:1], atol=1e-4)
    assert np.take(metadata["classes"], logits.argmax(1)).tolist() == predictions.predicted.tolist()
    assert str(ROOT).encode() not in Path("model.onnx").read_bytes()
