"""Training one model, and writing its run directory."""

import sys

import numpy as np
import pandas as pd
import pytest
import torch
from safetensors.torch import load_file
from support import CLASSES, TINY, run_command, run_study

import sportsbench
from sportsbench.artifacts.layout import RUN_FILES
from sportsbench.artifacts.records import read_record
from sportsbench.artifacts.tables import read_frame
from sportsbench.config.settings import Training
from sportsbench.data.samples import load_image
from sportsbench.inference.loading import load_run
from sportsbench.training.runs import train_model, write_run
from sportsbench.training.trainer import RunConfig
from sportsbench.training.weights import hash_weights
from sportsbench.utils.hashing import hash_file

CPU = torch.device("cpu")
NET = TINY["models"][0]
PREDICTIONS = "results/tiny/runs/*/*/predictions.csv"


def compute_probabilities(run_directory, paths):
    run = load_run(run_directory, CPU)
    inputs = run.preprocess_samples([load_image(path, run.settings) for path in paths])
    return run.model(inputs).softmax(1).detach().numpy()


@pytest.mark.parametrize("freeze", [False, True])
def test_saved_weights_reproduce_predictions(freeze, image_directory):
    models = [NET, "efficientnet_cica"]
    plan = run_study(
        "train", models=models, seeds=[1], training={"freeze": freeze, "learning_rate": 1e-3}
    )
    for name in ("net", "efficientnet_cica"):
        predictions = read_frame(plan.layout.get_run_directory(name, 1) / "predictions.csv")
        reproduced = compute_probabilities(
            plan.layout.get_run_directory(name, 1),
            [image_directory / path for path in predictions.id],
        )
        np.testing.assert_allclose(
            reproduced, predictions.filter(like="p_"), atol=0.02 if freeze else 1e-4
        )


@pytest.mark.parametrize("freeze", [False, True])
def test_shuffled_test_labels_do_not_affect_probabilities(freeze, image_directory, workdir):
    paths = sorted(path.relative_to(workdir) for path in image_directory.glob("*/*.png"))
    sheet = pd.DataFrame({"path": paths, "label": [path.parent.name for path in paths]})
    sheet["split"] = np.resize(["train", "train", "train", "val", "test"], len(sheet))
    variants = ["efficientnet_cica", "efficientnet_cica_positive", "efficientnet_cica_random"]
    settings = {"freeze": freeze, "epochs": 1, "learning_rate": 1e-3, "batch_size": 16}
    tables = []
    for _ in range(2):
        sheet.to_csv("sheet.csv", index=False)
        run_study("train", data="sheet.csv", models=[NET, *variants], seeds=[1], training=settings)
        tables.append(pd.concat(map(read_frame, sorted(workdir.glob(PREDICTIONS)))))
        is_test = sheet.split == "test"
        sheet.loc[is_test, "label"] = np.random.default_rng(0).permutation(
            sheet.label[is_test].tolist()
        )
    assert (tables[0].label != tables[1].label).any()
    assert tables[0].drop(columns="label").equals(tables[1].drop(columns="label"))


def test_train_model_and_write_run_without_workflow(dataset, workdir):
    config = RunConfig("tiny:net", dataset.settings.with_overrides({"epochs": 8}), seed=3)
    run_directory = workdir / "run"

    run = train_model(config, dataset.splits, dataset.store_directory, threads=2)
    assert not list(workdir.iterdir())
    write_run(run, {"model": "example"}, 1.5, run_directory)

    assert list(workdir.iterdir()) == [run_directory]
    assert {path.name for path in run_directory.iterdir()} == set(RUN_FILES)
    record = read_record(run_directory)
    assert record["model"] == "example"
    assert record["seed"] == 3
    assert record["classes"] == list(CLASSES)
    assert record["timings"]["job_seconds"] == 1.5
    assert Training(**record["settings"]) == config.settings
    assert record["checksums"] == {
        path.name: hash_file(path) for path in run_directory.glob("*.csv")
    }
    assert record["weights_sha256"] == hash_weights(load_file(run_directory / "model.safetensors"))
    assert len(read_frame(run_directory / "history.csv")) == 8

    predictions = read_frame(run_directory / "predictions.csv")
    assert predictions.id.tolist() == sorted(dataset.splits.test.id)
    assert (predictions.label == predictions.predicted).mean() > 0.9
    reproduced = sportsbench.predict(run_directory, f"{dataset.root}/" + predictions.id)
    np.testing.assert_allclose(
        reproduced.filter(like="p_"), predictions.filter(like="p_"), atol=1e-4
    )


def test_train_model_is_determined_by_seed(dataset):
    def train_and_hash(seed):
        config = RunConfig("tiny:net", dataset.settings, seed)
        return hash_weights(train_model(config, dataset.splits, dataset.store_directory, 2).weights)

    assert train_and_hash(1) == train_and_hash(1) != train_and_hash(2)


def test_training_does_not_import_workflow():
    script = "import sys, sportsbench.training.runs; print(*sys.modules)"
    modules = run_command(sys.executable, "-c", script).split()
    assert "sportsbench.training.runs" in modules
    assert not [name for name in modules if name.startswith(("sportsbench.workflow", "snakemake"))]
