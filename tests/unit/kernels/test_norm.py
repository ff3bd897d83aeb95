"""Numerical accuracy of the fused BatchNorm kernel."""

import pytest
import torch
from timm.layers import BatchNormAct2d
from torch import nn

from sportsbench.kernels.norm import apply_norm


@pytest.fixture(autouse=True)
def set_seed():
    torch.manual_seed(0)


def test_silu_accuracy():
    x = torch.linspace(-100, 100, 40_000).view(1, 1, -1, 4)
    bn = BatchNormAct2d(1, act_layer=nn.SiLU).eval()
    torch.testing.assert_close(apply_norm(x, bn), bn(x), atol=2e-5, rtol=2e-6)
    assert apply_norm(x * torch.nan, bn).isnan().all()


def test_variance_with_large_mean():
    x = torch.randn(9, 1, 9, 8) + 1000
    bn = BatchNormAct2d(1, momentum=1.0)
    apply_norm(x, bn)
    assert bn.running_var.item() == pytest.approx(x.double().var().item(), rel=1e-4)
