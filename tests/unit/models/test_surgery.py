"""Tests of the split into backbone and head."""

import pytest
import torch
from torch.testing import assert_close

from sportsbench.config.catalog import BUILT_IN_MODELS
from sportsbench.models import registry
from sportsbench.models.surgery import cut


@pytest.fixture(autouse=True)
def set_seed():
    torch.manual_seed(0)


@pytest.mark.parametrize(
    "name",
    [
        *(n for n in BUILT_IN_MODELS if n.startswith(("efficientnet", "medmamba"))),
        "shot_net",
        "cnn_tl",
        "resnet18",
        "convnext_atto",
        "vit_tiny_patch16_224",
        "tiny:net",
    ],
)
def test_cut_preserves_logits_and_parameters(name):
    model = registry.create_model(name, 5, False, image_size=32).eval()
    images = torch.randn(2, 3, 32, 32)
    expected = model(images)
    backbone, head = (part.eval() for part in cut(model, 0.2))
    assert_close(head(backbone(images)), expected)
    assert {*backbone.parameters(), *head.parameters()} == {*model.parameters()}
    assert not {*backbone.parameters()} & {*head.parameters()}
