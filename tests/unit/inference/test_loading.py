"""Loading intact, old and damaged runs."""

import re
from copy import deepcopy

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file
from support import CLASSES, ROOT, create_image

import sportsbench
from sportsbench.artifacts.records import read_record
from sportsbench.artifacts.tables import read_frame
from sportsbench.artifacts.weights import BACKBONE_KEY
from sportsbench.config.settings import Training
from sportsbench.data.samples import load_image
from sportsbench.inference.loading import load_run
from sportsbench.utils.errors import UserError
from sportsbench.utils.files import read_json, write_json

CPU = torch.device("cpu")


FORMAT_1_RUN = ROOT / "tests/fixtures/format-1-run"
DAMAGE = {
    "empty": lambda content: b"",
    "truncated_header": lambda content: content[:100],
    "truncated_end": lambda content: content[:-20],
    "zeroed": lambda content: bytes(len(content)),
    "zeroed_end": lambda content: content[:-500] + bytes(500),
}


def test_format_1_run_reproduces_predictions(image_directory):
    expected = read_frame(FORMAT_1_RUN / "predictions.csv")
    run = load_run(FORMAT_1_RUN, CPU)
    inputs = run.preprocess_samples(
        load_image(image_directory / name, run.settings) for name in expected.id
    )
    actual = run.model(inputs).softmax(1).detach()
    np.testing.assert_allclose(actual, expected.filter(like="p_"), atol=1e-4)
    assert read_record(FORMAT_1_RUN)["settings"].keys() == Training.model_fields.keys()


def test_newer_format_version_raises(run_directory):
    path = run_directory / "run.json"
    write_json(path, read_json(path) | {"format_version": 99})
    with pytest.raises(UserError, match="upgrade sportsbench"):
        load_run(run_directory, CPU)


def test_loaded_run_fields_and_methods(run_directory, image_directory):
    run = sportsbench.load_run(str(run_directory), "cpu")
    assert run.classes == list(CLASSES)
    assert run.settings.image_size == 32
    assert run.device == CPU
    assert run.directory == run_directory
    assert run.record == read_record(run_directory)
    assert not run.clips
    assert not run.model.training
    assert run.create_random_input(2).shape == (2, 3, 32, 32)

    expected = read_frame(run_directory / "predictions.csv")
    images = list(run.decode_samples(image_directory, expected.id))
    assert run.crop_sample(images[0]).shape == (32, 32, 3)
    batches = list(run.iterate_logits(images * 3))
    assert [len(logits) for logits in batches] == [32, 4]
    np.testing.assert_allclose(batches[0][:12].softmax(1), expected.filter(like="p_"), atol=1e-4)


def test_iterate_logits_disables_and_restores_tf32():
    run = load_run(FORMAT_1_RUN, CPU)
    flags = []
    run.model.register_forward_hook(lambda *_: flags.append(torch.backends.cudnn.allow_tf32))
    list(run.iterate_logits([np.zeros((40, 40, 3), np.uint8)]))
    assert flags == [False]
    assert torch.backends.cudnn.allow_tf32


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("name", ["model.safetensors", "run.json"])
def test_damaged_file_raises_with_path(name, damage, run_directory):
    path = run_directory / name
    path.write_bytes(DAMAGE[damage](path.read_bytes()))
    for function in (sportsbench.load_run, sportsbench.export):
        with pytest.raises(UserError, match=re.escape(f"{path} is damaged")):
            function(run_directory)
    with pytest.raises(UserError, match=re.escape(f"{path} is damaged")):
        sportsbench.predict(run_directory, create_image(0))


@pytest.mark.parametrize("damage", DAMAGE)
def test_damaged_shared_backbone_raises_with_path(damage, run_directory):
    weights_path = run_directory / "model.safetensors"
    backbone_path = run_directory / "backbone.safetensors"
    head = deepcopy(load_file(weights_path))
    save_file({"0.weight": head.pop("0.weight")}, backbone_path)
    save_file(head, weights_path, {BACKBONE_KEY: backbone_path.name})
    load_run(run_directory, CPU)

    backbone_path.write_bytes(DAMAGE[damage](backbone_path.read_bytes()))
    with pytest.raises(UserError, match=re.escape(str(backbone_path))):
        load_run(run_directory, CPU)
