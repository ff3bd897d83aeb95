"""Tests of the clip building blocks, alone and in a study."""

from copy import deepcopy

import numpy as np
import torch
from support import run_study
from torch import nn
from torch.testing import assert_close

import sportsbench
from sportsbench.artifacts.tables import read_frame
from sportsbench.demo.motions import write_motions
from sportsbench.diagnostics.efficiency import count_flops
from sportsbench.models import clips

MODELS = [
    {"name": "frame_average", "architecture": "tiny:linear"},
    {"name": "sequence", "architecture": "tiny:sequence"},
]


def test_checkpointing_saves_memory_and_preserves_gradients(monkeypatch):
    layers = clips.PerFrame(nn.Conv2d(3, 16, 3), nn.Tanh(), nn.AdaptiveAvgPool2d(1))
    batch = torch.randn(2, 3, 8, 9, 9)

    def compute_gradients():
        saved_sizes = []
        with torch.autograd.graph.saved_tensors_hooks(
            lambda t: saved_sizes.append(t.numel()) or t, lambda t: t
        ):
            loss = layers(batch).square().sum()
        return torch.autograd.grad(loss, [*layers.parameters()]), sum(saved_sizes)

    unchunked, unchunked_saved_size = compute_gradients()
    monkeypatch.setattr(clips, "MAX_CHUNK_ELEMENTS", 1000)
    chunked, chunked_saved_size = compute_gradients()
    assert_close(chunked, unchunked)
    assert chunked_saved_size < unchunked_saved_size / 3


def test_checkpointing_updates_batch_norm_once(monkeypatch):
    monkeypatch.setattr(clips, "MAX_CHUNK_ELEMENTS", 1000)
    layers = clips.PerFrame(nn.Conv2d(3, 4, 3), nn.BatchNorm2d(4), nn.Tanh())
    reference = deepcopy(layers)
    batch = torch.randn(2, 3, 8, 9, 9)
    layers(batch).square().sum().backward()
    sum(reference(part).square().sum() for part in batch.split(2, dim=2)).backward()
    assert layers[1].num_batches_tracked == 4
    assert_close(layers.state_dict(), reference.state_dict())
    assert_close(layers[0].weight.grad, reference[0].weight.grad, atol=1e-4, rtol=1e-4)


def test_final_states_output_and_flops():
    final_states = clips.FinalStates(4, 5, both_ways=True)
    series = torch.randn(2, 4, 7)
    outputs = final_states.lstm(series.permute(2, 0, 1))[0]
    assert_close(final_states(series), torch.cat([outputs[-1, :, :5], outputs[0, :, 5:]], 1))
    with torch.no_grad():
        assert count_flops(final_states, series[:1]) == 2 * 7 * 2 * 4 * 5 * (4 + 5)


def test_only_temporal_models_learn_motion_direction(workdir):
    write_motions(workdir / "data", 25)
    training = {"frames": 4, "epochs": 8, "image_size": 16, "freeze": True, "class_weights": True}
    models = [
        MODELS[0],
        MODELS[1],
        MODELS[1] | {"name": "fine_tuned", "training": {"freeze": False, "deblur": True}},
    ]
    diagnostics = {
        "featured": ["frame_average"],
        "efficiency": ["sequence"],
        "robustness": {"models": ["sequence"]},
    }
    plan = run_study(models=models, seeds=[1], training=training, **diagnostics)
    accuracy = read_frame(plan.layout.get_table_path("metrics")).set_index("model").accuracy
    assert accuracy["frame_average"] == 0.5
    assert min(accuracy["sequence"], accuracy["fine_tuned"]) >= 0.9
    assert read_frame(plan.layout.get_table_path("robustness")).accuracy[0] == accuracy["sequence"]
    assert "50 clips in 2 classes" in (plan.layout.reports / "report.md").read_text()

    stored = read_frame(plan.layout.get_run_directory("sequence", 1) / "predictions.csv")
    predicted = sportsbench.predict(
        plan.layout.get_run_directory("sequence", 1), "data/" + stored.id
    )
    np.testing.assert_allclose(predicted.filter(regex="^p_"), stored.filter(regex="^p_"), atol=1e-5)
