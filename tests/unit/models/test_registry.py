"""Tests of model creation by name."""

import pytest
import timm
import torch

import sportsbench
from sportsbench.models import timm_models
from sportsbench.utils.errors import UserError


@pytest.fixture(autouse=True)
def set_seed():
    torch.manual_seed(0)


@pytest.mark.parametrize(
    ("name", "parameter_count"),
    [
        ("efficientnet_b0", 4_035_730),
        ("efficientnet_cica", 4_035_811),
        ("medmamba_tiny", 14_452_608 + 769 * 22),
    ],
)
def test_parameter_counts(name, parameter_count):
    model = sportsbench.create_model(name, 22, pretrained=False)
    assert sum(parameter.numel() for parameter in model.parameters()) == parameter_count


def test_unknown_model_suggests_nearest_name():
    for misspelled, expected in (
        ("efficientnet_cca", "efficientnet_ci?ca"),
        ("resnet18.a1_in1", "resnet18.a1_in1k"),
    ):
        with pytest.raises(UserError, match=f"nearest valid one is '{expected}'"):
            sportsbench.create_model(misspelled, 2)


def test_pretrained_weights_match_timm():
    actual = sportsbench.create_model("efficientnet_cica", 22).state_dict()
    expected = timm.create_model("efficientnet_b0", pretrained=True, num_classes=0).state_dict()
    assert all(torch.equal(actual[name], expected[name]) for name in expected)


def test_download_error_includes_cause(monkeypatch):
    def raise_network_error(*_, **__):
        raise OSError("no route to host")

    monkeypatch.setattr(timm_models, "try_to_load_from_cache", lambda *_, **__: None)
    monkeypatch.setattr(timm_models, "hf_hub_download", raise_network_error)
    with pytest.raises(UserError, match=r"efficientnet_b0.*no route to host"):
        sportsbench.create_model("efficientnet_cica", 2)
