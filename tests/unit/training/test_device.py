"""GPU slots and autocast."""

from contextlib import ExitStack
from copy import deepcopy

import torch

from sportsbench.training.device import acquire_gpu_slot, exclude_rnns_from_autocast


def test_gpu_slots_fill_least_used_gpu_first(tmp_path):
    with ExitStack() as stack:
        indices = [stack.enter_context(acquire_gpu_slot(["a", "b"], tmp_path)) for _ in range(3)]
        assert indices == [0, 1, 0]
    with acquire_gpu_slot(["a", "b"], tmp_path) as index:
        assert index == 0


def test_rnn_is_excluded_from_autocast():
    lstm, inputs = torch.nn.LSTM(4, 4), torch.randn(5, 2, 4).bfloat16()
    expected = lstm(inputs.float())[0]
    exclude_rnns_from_autocast(lstm)
    with torch.autocast("cpu", torch.bfloat16):
        assert torch.equal(deepcopy(lstm)(inputs)[0], expected)
