"""The planar layout (height, channels, width, batch).

A channel is a few long rows, so it stays in cache while it is normalized, activated and filtered,
and a 1x1 convolution is one matrix product for each row.
"""

import torch
from torch import Tensor

CACHE_LINE_BYTES = 64
PAGE_BYTES = 4096


def to_planar(x: Tensor) -> Tensor:
    """Convert (batch, channels, height, width) to planar; no copy for a `from_planar` view."""
    return x.permute(2, 1, 3, 0).contiguous()


def from_planar(x: Tensor) -> Tensor:
    """View a planar tensor as (batch, channels, height, width)."""
    return x.permute(3, 1, 0, 2)


def group_columns(x: Tensor, stride: int) -> Tensor:
    """Put the even columns of planar `x` before the odd ones if the stride is 2."""
    if stride == 1:
        return x
    if x.shape[2] % 2:
        return torch.cat([x[:, :, ::2], x[:, :, 1::2]], 2)
    return x.unflatten(2, (-1, 2)).transpose(2, 3).flatten(2, 3)  # its gradient is one copy


def allocate_staggered(x: Tensor, other: Tensor) -> Tensor:
    """Allocate a tensor like `x` whose page offset differs from those of `x` and `other`.

    On Zen 2, a loop that reads and writes at the same page offset can be five times slower.
    """
    line_length = CACHE_LINE_BYTES // x.element_size()
    buffer = x.new_empty(x.numel() + 2 * line_length)
    used_lines = {
        (tensor.data_ptr() - buffer.data_ptr()) % PAGE_BYTES // CACHE_LINE_BYTES
        for tensor in (x, other)
    }
    return buffer.narrow(0, min({0, 1, 2} - used_lines) * line_length, x.numel()).view_as(x)
