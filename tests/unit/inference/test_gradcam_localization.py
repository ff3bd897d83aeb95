"""Test Grad-CAM on an image with known class regions."""

import numpy as np
import torch
from torch import nn

from sportsbench.inference.gradcam import compute_grad_cam


def test_grad_cam_localizes_class_regions():
    model = nn.Sequential(nn.AvgPool2d(8), nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(3, 3))
    nn.init.eye_(model[-1].weight)
    image = torch.zeros(1, 3, 32, 32)
    image[0, 0, :8, 24:] = image[0, 2, 16:24, :8] = 1
    assert [np.argwhere(compute_grad_cam(model, image, k)).tolist() for k in (0, 2)] == [
        [[0, 3]],
        [[2, 0]],
    ]
