"""The initialisation of a run's network."""

import pytest
from safetensors.torch import load_file
from support import TINY, run_study

NET = TINY["models"][0]


@pytest.mark.parametrize("zero", [False, True])
def test_zero_classifier_initialization(image_directory, zero):
    training = {"zero_classifier": zero, "learning_rate": 1e-12, "epochs": 1}
    plan = run_study("train", models=[NET], seeds=[1], training=training)
    weights = load_file(plan.layout.get_run_directory("net", 1) / "model.safetensors")
    assert (weights["6.weight"].abs().max() < 1e-9) == zero
