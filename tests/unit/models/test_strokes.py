"""Tests of the layers of the stroke classifiers."""

import torch
from torch.testing import assert_close

from sportsbench.models.strokes import CenterLoss
from sportsbench.models.supervised import forward_with_labels


def test_center_loss_penalty_and_update():
    layer = CenterLoss(2, 3)
    features = torch.tensor([[3.0, 0], [3, 6], [0, 4]])
    _, (penalty,) = forward_with_labels(layer, features, torch.tensor([0, 0, 2]))
    assert_close(penalty, torch.tensor(0.5 * 70 / 6))
    assert_close(layer.centres, torch.tensor([[1.0, 1], [0, 0], [0, 1]]))
    assert not [*layer.parameters()]
