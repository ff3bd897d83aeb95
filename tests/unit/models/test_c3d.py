"""Tests of C3D."""

import torch

import sportsbench


def test_c3d_output_shape_and_parameter_count():
    with torch.device("meta"):
        model = sportsbench.create_model("c3d", 487)
        assert model(torch.empty(2, 3, 25, 112, 112)).shape == (2, 487)
    assert round(sum(parameter.numel() for parameter in model.parameters()), -6) == 80_000_000
