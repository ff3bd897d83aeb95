"""Tests of the process-wide settings."""

import torch

from sportsbench.kernels import get_cpu_dtype


def test_cpu_dtype():
    assert get_cpu_dtype() in (torch.float32, torch.bfloat16)
