"""Tests of timm models: sources, recorded provenance and preprocessing."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import timm
import torch
from PIL import Image
from safetensors.torch import load_file
from support import create_image, load_test_plan, run_command, run_study, write_study
from timm.models._hub import save_for_hf

import sportsbench
from sportsbench.artifacts.tables import read_frame
from sportsbench.data.samples import load_image
from sportsbench.inference.loading import load_run
from sportsbench.models.registry import create_model
from sportsbench.training.loader import Preprocessor
from sportsbench.utils.errors import UserError
from sportsbench.utils.files import read_json, write_json

CPU = torch.device("cpu")


def save_local_model(directory, architecture="test_resnet", **model_args):
    model = timm.create_model(architecture, **model_args)
    save_for_hf(model, directory, model_args=model_args, safe_serialization=True)
    return model


def get_settings(model_name):
    study = load_test_plan().study
    return study.get_training(study.get_model(model_name))


def assert_predict_reproduces(run):
    stored = read_frame(run / "predictions.csv")
    predicted = sportsbench.predict(run, "data/" + stored.id)
    np.testing.assert_allclose(predicted.filter(like="p_"), stored.filter(like="p_"), atol=1e-5)


@pytest.mark.parametrize(
    "name", ["hf-hub:timm/resnet18.a1_in1k", "hf_hub:timm/resnet18.a1_in1k@main"]
)
def test_hub_name_loads_its_weights(name):
    expected = timm.create_model("resnet18.a1_in1k", pretrained=True)
    assert torch.equal(sportsbench.create_model(name, 3).conv1.weight, expected.conv1.weight)


def test_alias_builds_its_current_model():
    config = sportsbench.create_model("tf_efficientnet_b0_ns", 3, pretrained=False).pretrained_cfg
    assert (config["architecture"], config["tag"]) == ("tf_efficientnet_b0", "ns_jft_in1k")


def test_hub_run_records_revision_and_versions(image_directory):
    training = {"pretrained": True, "freeze": True, "epochs": 1}
    models = ["hf-hub:timm/resnet18.a1_in1k", "resnet18"]
    plan = run_study("train", models=models, seeds=[1], training=training)
    runs = [
        plan.layout.get_run_directory(name, 1) for name in ("timm-resnet18.a1_in1k", "resnet18")
    ]
    for record in (read_json(run / "run.json") for run in runs):
        assert record["weights"] == "timm/resnet18.a1_in1k"
        assert len(bytes.fromhex(record["weights_revision"])) == 20
        assert {"av", "scikit-learn"} < record["versions"].keys()
    assert read_frame(runs[0] / "predictions.csv").equals(read_frame(runs[1] / "predictions.csv"))


def test_local_directory_run_loads_without_the_directory(image_directory):
    source = save_local_model("my model", stem_width=8)
    training = {"pretrained": True, "freeze": True}
    plan = run_study("train", models=["local-dir:my model"], seeds=[1], training=training)
    run = plan.layout.get_run_directory("my-model", 1)
    assert torch.equal(
        load_file(run / "model.safetensors")["conv1.0.weight"], source.conv1[0].weight
    )
    save_local_model("my model", stem_width=8)
    assert not load_test_plan().runs["my-model", 1].is_finished
    shutil.rmtree("my model")
    assert_predict_reproduces(run)


def test_run_command_finds_a_relative_local_directory(image_directory):
    save_local_model("weights")
    output = run_command("sportsbench", "run", "data", "--models", "local-dir:weights", "--dry-run")
    assert "to train weights" in output


def test_non_timm_directory_raises(workdir):
    write_json(Path("other/config.json"), {"model_type": "bert"})
    with pytest.raises(UserError, match="describes no timm model"):
        sportsbench.create_model("local-dir:other", 2)


def test_vgg_applies_dropout_once():
    with torch.device("meta"):
        model = create_model("vgg11", 3, pretrained=False, dropout=0.3)
    rates = [layer.p for layer in model.modules() if isinstance(layer, torch.nn.Dropout)]
    assert rates == [0, 0.3]


def test_loaded_run_keeps_the_pretrained_batch_norm_eps(image_directory):
    save_local_model("weights", "fbnetc_100")
    training = {"pretrained": True, "epochs": 1, "learning_rate": 1e-4}
    plan = run_study("train", models=["local-dir:weights"], seeds=[1], training=training)
    run = plan.layout.get_run_directory("weights", 1)
    assert load_run(run, CPU).model.bn1.eps == 1e-3
    record = read_json(run / "run.json") | {"architecture": "fbnetc_100"}
    del record["batch_norm_eps"], record["timm_config"]  # absent from 0.3.0 records
    write_json(run / "run.json", record)
    assert load_run(run, CPU).model.bn1.eps == 1e-3


@pytest.mark.parametrize("name", ["resnet18.a1_in1k", "resnet18.tv_in1k", "test_vit"])
def test_default_preprocessing_matches_timm(name, image_directory):
    write_study(models=[name], training={"image_size": 224})
    settings = get_settings(name)
    model = timm.create_model(name)
    config = timm.data.resolve_model_data_config(model) | {"input_size": (3, 224, 224)}
    create_image(0, size=(300, 400)).effect_spread(20).save("a.png")
    expected = timm.data.create_transform(**config)(Image.open("a.png"))
    pixels = torch.from_numpy(load_image(Path("a.png"), settings))
    torch.testing.assert_close(Preprocessor(model, settings, CPU)([pixels], None)[0], expected)


def test_explicit_preprocessing_overrides_backbone(image_directory):
    models = ["resnet18", {"name": "resnet50", "training": {"interpolation": "lanczos"}}]
    write_study(models=models, training={"crop_fraction": 0.8})
    assert get_settings("resnet18").interpolation == "bicubic"
    assert get_settings("resnet50").interpolation == "lanczos"
    assert get_settings("resnet18").crop_fraction == get_settings("resnet50").crop_fraction == 0.8


def test_ensemble_members_share_the_first_members_preprocessing(image_directory):
    names = ["resnet18", "efficientnet_b0", "resnet34.tv_in1k", "efficientnet_cica"]
    ensembles = [{"name": "a", "ensemble": names[1:3]}, {"name": "b", "ensemble": names[:2]}]
    write_study(models=[*names, *ensembles])
    assert [get_settings(name).crop_fraction for name in names] == [0.95, 0.95, 0.95, 0.875]
    conflicting = {"name": names[1], "training": {"crop_fraction": 1}}
    write_study(models=[names[0], conflicting, ensembles[1]])
    with pytest.raises(UserError, match="inputs of the same kind; crop_fraction is"):
        load_test_plan()
