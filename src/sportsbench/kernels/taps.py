"""Index tables that map the taps of a depthwise filter to offsets in a padded planar buffer."""

from functools import cache
from itertools import product

import numpy as np
from numpy import ndarray as Array

from .rows import TAPS_PER_PASS


def _pad_taps(taps: list[tuple[int, int]], kernel_size: int) -> list[tuple[int, int]]:
    """Pad (filter index, offset) pairs to a multiple of `TAPS_PER_PASS`."""
    if not taps:
        return taps
    zero_tap = (kernel_size * kernel_size, taps[0][1])  # a zero weight follows the filter
    return taps + [zero_tap] * (-len(taps) % TAPS_PER_PASS)


@cache
def get_forward_taps(
    kernel_size: int, stride: int, batch_size: int, phase_length: int
) -> tuple[Array, Array]:
    """Return each tap's index in the flattened filter and its offset in the padded input."""
    taps = [
        (y * kernel_size + x, (y * stride + x % stride) * phase_length + x // stride * batch_size)
        for y, x in product(range(kernel_size), repeat=2)
    ]
    index, offsets = map(np.array, zip(*_pad_taps(taps, kernel_size), strict=True))
    return index, offsets


@cache
def get_backward_taps(
    kernel_size: int, stride: int, batch_size: int, pitch: int
) -> tuple[Array, Array, Array]:
    """Return filter indices, offsets in the padded `dout`, and each input phase's first tap."""
    pad = kernel_size // 2
    taps = []
    phase_starts = [0]
    for row, column in product(range(stride), repeat=2):
        phase_taps = []
        for y, x in product(range(kernel_size), repeat=2):
            down, remainder_y = divmod(row - y + pad, stride)
            right, remainder_x = divmod(column - x + pad, stride)
            if remainder_y == remainder_x == 0:
                phase_taps.append(
                    (y * kernel_size + x, (down + pad) * pitch + (right + pad) * batch_size)
                )
        taps += _pad_taps(phase_taps, kernel_size)
        phase_starts.append(len(taps))
    index, offsets = map(np.array, zip(*taps, strict=True))
    return index, offsets, np.array(phase_starts)
