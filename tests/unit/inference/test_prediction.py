"""Predicting with a finished run, from Python and from the command line."""

import csv
import re
import shutil
import sys
from copy import deepcopy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from PIL import Image
from support import ROOT, TINY, create_image, run_command, run_study
from torch.testing import assert_close

import sportsbench
from sportsbench.artifacts.tables import read_frame
from sportsbench.inference.loading import load_run
from sportsbench.kernels.rewrite import apply_replacements, select_replacements
from sportsbench.utils.errors import UserError


def train_run(model=TINY["models"][0], **training):
    plan = run_study("train", models=[model], seeds=[1], training=training)
    run = plan.layout.get_run_directory(plan.study.models[0].name, 1)
    return run, read_frame(run / "predictions.csv")


@pytest.mark.parametrize(
    "training", [{}, {"freeze": True}, {"image_width": 48, "median_filter": True, "mirror": True}]
)
def test_predict_reproduces_prediction_file(image_directory, training):
    run, predictions = train_run(**training)
    table = sportsbench.predict(run, "data/" + predictions.id, grad_cam="maps")
    assert table.predicted.tolist() == predictions.predicted.tolist()
    np.testing.assert_allclose(
        table.filter(regex="^p_"), predictions.filter(regex="^p_"), atol=1e-5
    )
    maps = list(Path("maps").iterdir())
    assert len(maps) == len(predictions)
    assert Image.open(maps[0]).size == (training.get("image_width", 32), 32)


def test_command_reports_unreadable_files_and_continues(image_directory, workdir):
    run, _ = train_run()
    shutil.copytree(run, "moved")
    (workdir / "new/deep").mkdir(parents=True)
    create_image(1).save('new/deep/a, "b".png')
    create_image(2).save("new/z.jpg")
    (workdir / "new/broken.jpg").write_text("not an image")
    (workdir / "new/.DS_Store").touch()
    lines = run_command(
        "sportsbench", "predict", "moved", "absent.png", "new", succeeds=False
    ).splitlines()
    assert sorted(line for line in lines if line.startswith("error")) == [
        "error: absent.png: file not found",
        "error: new/broken.jpg: not an image",
    ]
    rows = list(csv.DictReader(line for line in lines if not line.startswith("error")))
    assert [list(row) for row in rows] == [["path", "predicted", "probability"]] * 2
    assert [row["path"] for row in rows] == ['new/deep/a, "b".png', "new/z.jpg"]


def test_calibration_changes_probabilities_only(image_directory):
    run, _ = train_run()
    plain, scaled = (
        sportsbench.predict(run, image_directory, calibrated=flag) for flag in (False, True)
    )
    assert plain.predicted.equals(scaled.predicted)
    assert not np.allclose(plain.probability, scaled.probability, atol=1e-3)


def test_predict_with_format_1_run(workdir):
    create_image(0).save("a.png")
    (run,) = (ROOT / "tests/fixtures/format-1-run").glob("**/run.json")
    assert sportsbench.predict(run.parent, "a.png").filter(regex="^p_").sum(axis=1)[
        0
    ] == pytest.approx(1)


def test_documented_attention_module_trains(image_directory, monkeypatch):
    page = (ROOT / "docs/adding-a-model.md").read_text()
    Path("gate.py").write_text(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1])
    line = re.search(r"- \{name: (\w+), architecture: (\S+)\}", page)
    monkeypatch.syspath_prepend(".")
    run, predictions = train_run({"name": line[1], "architecture": line[2]}, freeze=True)
    assert type(load_run(run, torch.device("cpu")).model.blocks.attention).__name__ == "Gate"
    assert len(predictions) == 12


def test_predict_restores_gc_and_allocator_settings(workdir):
    create_image(0).save("a.png")
    script = f"""
import gc, numpy, psutil, sportsbench
default_threshold = gc.get_threshold()
sportsbench.predict({str(ROOT / "tests/fixtures/format-1-run")!r}, "a.png")
before = psutil.Process().memory_info().rss
numpy.ones(50_000_000)
print(gc.get_threshold() == default_threshold, psutil.Process().memory_info().rss - before < 100e6)
"""
    assert run_command(sys.executable, "-c", script).split()[-2:] == ["True", "True"]


@pytest.mark.parametrize("cut_position", ["start", "inside_row", "after_row"])
def test_truncated_validation_file_raises_when_calibrated(cut_position, run_directory):
    path = run_directory / "validation.csv"
    content = path.read_bytes()
    lengths = {"start": 0, "inside_row": -5, "after_row": content.rindex(b"\n", 0, -1) + 1}
    path.write_bytes(content[: lengths[cut_position]])
    with pytest.raises(UserError, match=re.escape(f"{path} is damaged")):
        sportsbench.predict(run_directory, create_image(0), calibrated=True)
    assert sportsbench.predict(run_directory, create_image(0)).error.isna().all()


@pytest.mark.parametrize("grad_cam", [None, "maps"])
@pytest.mark.parametrize("training_mode", [False, True])
def test_predict_does_not_modify_loaded_run(training_mode, grad_cam, run_directory, workdir):
    run = sportsbench.load_run(run_directory)
    run.model.train(training_mode)
    weights = deepcopy(run.model.state_dict())
    images = [create_image(index, index) for index in range(3)]

    actual = sportsbench.predict(run, images, grad_cam=grad_cam)

    pd.testing.assert_frame_equal(actual, sportsbench.predict(run_directory, images))
    assert_close(run.model.state_dict(), weights, atol=0, rtol=0)
    assert all(module.training == training_mode for module in run.model.modules())
    assert not any(module._forward_hooks for module in run.model.modules())
    assert all(p.requires_grad and p.grad is None for p in run.model.parameters())
    assert len(list(workdir.glob("maps/*-image.grad-cam.png"))) == (3 if grad_cam else 0)


def test_fast_kernels_do_not_modify_loaded_run(run_directory, monkeypatch):
    replaced_models = []

    def replace_layers(model, device, image_count):
        apply_replacements(model, select_replacements(model))
        replaced_models.append(model)

    monkeypatch.setattr("sportsbench.inference.loading.install_fast_kernels", replace_layers)
    run = sportsbench.load_run(run_directory, "cpu")
    layer_types = [type(module) for module in run.model.modules()]

    sportsbench.predict(run, create_image(0))

    assert [type(module) for module in replaced_models[0].modules()] != layer_types
    assert [type(module) for module in run.model.modules()] == layer_types
