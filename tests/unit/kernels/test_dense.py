"""Tests of dense convolutions in the planar layout."""

import pytest
import torch
from torch import nn

from sportsbench.kernels.dense import convolve
from sportsbench.kernels.planar import from_planar, to_planar


@pytest.fixture(autouse=True)
def set_seed():
    torch.manual_seed(0)


def test_wide_convolution_on_one_thread():
    conv = nn.Conv2d(128, 160, 1, bias=False)
    x = torch.randn(4, 128, 3, 3, requires_grad=True)
    thread_count = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        outputs = from_planar(convolve(to_planar(x), conv)), conv(x)
        results = [(y, *torch.autograd.grad(y.square().sum(), (x, conv.weight))) for y in outputs]
    finally:
        torch.set_num_threads(thread_count)
    torch.testing.assert_close(*results, atol=1e-4, rtol=1e-4)
