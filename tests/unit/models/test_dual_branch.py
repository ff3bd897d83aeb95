"""Tests of the layers of the dual-branch model."""

import torch
from torch import nn
from torch.testing import assert_close

from sportsbench.models.dual_branch import FineGrainedBlock, PositionalEncoding


def test_positional_encoding():
    assert_close(
        PositionalEncoding()(torch.zeros(1, 4, 3))[0, :, 2],
        torch.tensor([0.9093, -0.4161, 0.02, 0.9998]),
        atol=1e-4,
        rtol=0,
    )


def test_quadrants_have_separate_weights():
    block = FineGrainedBlock(3)
    block.mix = nn.Identity()
    assert len(block(torch.ones(1, 3, 5, 7))[0, 0].unique()) == 4
