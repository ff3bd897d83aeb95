"""Ensembles, tuned transformer blocks and the resizable Inception."""

import pytest
import torch
from torch import nn
from torch.testing import assert_close

from sportsbench.config.settings import Training
from sportsbench.models.assembly import assemble_model
from sportsbench.models.surgery import cut
from sportsbench.models.wrappers import Ensemble
from sportsbench.utils.errors import UserError


def test_ensemble_renormalizes_for_each_member():
    member, pixels = nn.Flatten(), torch.rand(2, 3, 1, 1)
    member.pretrained_cfg = {"mean": (0.5,) * 3, "std": (0.5,) * 3}
    mean, deviation = torch.tensor([(0.485, 0.456, 0.406), (0.229, 0.224, 0.225)])[..., None, None]
    assert_close(
        Ensemble([member])((pixels - mean) / deviation), (2 * pixels - 1).flatten(1).log_softmax(1)
    )


@pytest.mark.parametrize("blocks", [1, 2])
def test_cut_transformer_preserves_logits_and_gradients(blocks):
    torch.manual_seed(0)
    settings = Training(pretrained=False, image_size=42, mirror=True)
    model, images = (
        assemble_model("vit_small_patch14_dinov2", 4, settings, False).eval(),
        torch.randn(2, 3, 42, 42),
    )
    for parameter in model.network.blocks[-2:].parameters():
        nn.init.normal_(parameter, std=0.1)
    backbone, head = (part.eval() for part in cut(model, 0.2, blocks))
    assert_close(model(images.flip(-1)), model(images))
    assert len([*head.parameters()]) == 4 + 14 * blocks
    assert not {*backbone.parameters()} & {*head.parameters()}
    actual, expected = head(backbone(images)), model(images)
    assert_close(actual, expected, atol=1e-5, rtol=1e-4)
    gradients = (
        torch.autograd.grad(y.square().sum(), [*head.parameters()]) for y in (actual, expected)
    )
    assert_close(*gradients, atol=1e-4, rtol=1e-3)


def test_tune_blocks_requires_transformer():
    with pytest.raises(UserError, match="vision transformer"):
        cut(assemble_model("vgg16_lstm", 3, Training(pretrained=False), clips=True), 0, 1)


def test_inception_block_count_options():
    with torch.device("meta"):
        sizes = {"blocks_a": 1, "blocks_b": 2, "blocks_c": 1}
        full, small = (
            assemble_model(
                "inception_v4_sized", 10, Training(pretrained=False, options=options), False
            )
            for options in ({}, sizes)
        )
        assert (len(full.trunk), len(full.head), len(small.trunk), len(small.head)) == (
            19,
            6,
            11,
            4,
        )
        with pytest.raises(UserError, match="nearest valid one is 'blocks_a'"):
            assemble_model("inception_v4_sized", 10, Training(options={"block_a": 1}), False)
