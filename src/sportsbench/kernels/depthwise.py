"""Fused BatchNorm, activation and depthwise convolution; the activations are never stored.

At stride 2 the input has its even columns first (`group_columns`), so that every filter tap reads
one contiguous slice. The even and the odd columns are the two phases of a row.
"""

from typing import Any

import numpy as np
import torch
from numpy import float32 as f32
from numpy import ndarray as Array
from torch import Tensor, nn
from torch.autograd.function import once_differentiable
from torch.nn import functional as F

from .jit import kernel, launch_kernel
from .planar import allocate_staggered
from .rows import (
    IDENTITY,
    TAPS_PER_PASS,
    activate_row,
    allocate_scratch,
    correlate_dot_row,
    correlate_row,
    differentiate_row,
    load,
    store,
)
from .statistics import (
    ACTIVATIONS,
    MEAN,
    backpropagate_norm,
    compute_scale_and_shift,
    pack_norm_params,
    update_running_statistics,
)
from .taps import get_backward_taps, get_forward_taps


@kernel
def depthwise_forward(
    start: int,
    stop: int,
    out: Array,
    x: Array,
    params: Array,
    use_batch_stats: bool,
    activation: int,
    weights: Array,
    offsets: Array,
    batch_size: int,
    stride: int,
    pad: int,
    phase_length: int,
) -> None:
    """Activate each channel into a zero-padded buffer, and filter the buffer into `out`.

    Each phase of a buffer row has `phase_length` values. `weights` and `offsets` are in the order
    of `get_forward_taps`.
    """
    height = x.shape[0]
    row_length = out.shape[2]
    pitch = stride * phase_length
    plane = allocate_scratch((height + 2 * pad) * pitch)
    sums = allocate_scratch(row_length)
    for c in range(start, stop):
        scale, shift = compute_scale_and_shift(x, c, params, use_batch_stats)
        next_row = 0
        for y in range(out.shape[0]):
            while next_row < min(y * stride + pad + 1, height):
                for phase in range(stride):
                    offset = (next_row + pad) * pitch + (phase + pad) % stride * phase_length
                    offset += (phase + pad) // stride * batch_size
                    row = x[next_row, c, phase * row_length : (phase + 1) * row_length]
                    activate_row(plane[offset:], row, scale, shift, activation)
                next_row += 1
            for t in range(0, offsets.size, TAPS_PER_PASS):
                correlate_row(sums, plane[y * stride * pitch :], offsets[t:], weights[c, t:])
            target = out[y, c]
            for i in range(sums.size):
                store(target, i, sums[i])
                sums[i] = 0


@kernel
def depthwise_backward(
    start: int,
    stop: int,
    dx: Array,
    dparams: Array,
    dweights: Array,
    dout: Array,
    x: Array,
    params: Array,
    use_batch_stats: bool,
    activation: int,
    weights: Array,
    offsets: Array,
    phase_starts: Array,
    batch_size: int,
    stride: int,
    pad: int,
    pitch: int,
) -> None:
    """Write `dx`, `dparams` and `dweights` in one pass over the zero-padded `dout`.

    A padded row has `pitch` values. `weights`, `offsets` and `phase_starts` are in the order of
    `get_backward_taps`.
    """
    row_length = dout.shape[2]
    plane = allocate_scratch((dout.shape[0] + 2 * pad) * pitch)
    values = allocate_scratch(row_length)
    derivatives = allocate_scratch(row_length)
    sums = allocate_scratch(row_length)
    for c in range(start, stop):
        for y in range(dout.shape[0]):
            source, target = dout[y, c], plane[(y + pad) * pitch + pad * batch_size :]
            for i in range(source.size):
                target[i] = load(source, i)
        scale, shift = compute_scale_and_shift(x, c, params, False)
        mean = params[MEAN, c]
        grad_sum = grad_moment = 0.0
        for h in range(x.shape[0]):
            window = plane[h // stride * pitch :]
            for phase in range(stride):
                row = x[h, c, phase * row_length : (phase + 1) * row_length]
                out = dx[h, c, phase * row_length :]
                differentiate_row(values, derivatives, row, scale, shift, activation)
                phase_index = h % stride * stride + phase
                row_sums = sums[: row.size]
                for t in range(
                    phase_starts[phase_index], phase_starts[phase_index + 1], TAPS_PER_PASS
                ):
                    w, dw = weights[c, t:], dweights[c, t:]
                    correlate_dot_row(row_sums, window, offsets[t:], w, values, dw)
                row_sum = row_moment = f32(0)
                for i in range(row.size):
                    g = sums[i] * derivatives[i]
                    row_sum += g
                    row_moment += g * (load(row, i) - mean)
                    store(out, i, g)
                    sums[i] = 0
                grad_sum += float(row_sum)
                grad_moment += float(row_moment)
        backpropagate_norm(dx, dparams, x, c, params, use_batch_stats, grad_sum, grad_moment)


class _DepthwiseFunction(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        x: Tensor,
        params: Tensor,
        weight: Tensor,
        use_batch_stats: bool,
        activation: int,
        stride: int,
    ) -> Tensor:
        """Normalize, activate and filter planar `x` with `weight` (channels, 1, size, size)."""
        height, channels, width, batch_size = x.shape
        kernel_size = weight.shape[-1]
        phase_length = -(-(width + kernel_size - 1) // stride) * batch_size
        index, offsets = get_forward_taps(kernel_size, stride, batch_size, phase_length)
        filters = F.pad(weight.flatten(1), (0, 1))
        out = x.new_empty(-(-height // stride), channels, -(-width // stride), batch_size)
        weights = filters.numpy().take(index, 1)
        launch_kernel(
            depthwise_forward,
            channels,
            out,
            x,
            params,
            use_batch_stats,
            activation,
            weights,
            offsets,
            batch_size,
            stride,
            kernel_size // 2,
            phase_length,
        )
        ctx.save_for_backward(x, params, filters)
        ctx.settings = use_batch_stats, activation, kernel_size, stride
        return out

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, dout: Tensor) -> tuple[Tensor | None, ...]:
        """Return the gradients of `x`, `params` and `weight`."""
        x, params, filters = ctx.saved_tensors
        use_batch_stats, activation, kernel_size, stride = ctx.settings
        _, channels, width, batch_size = dout.shape
        pitch = (width + kernel_size - 1) * batch_size
        index, offsets, phase_starts = get_backward_taps(kernel_size, stride, batch_size, pitch)
        weights = filters.numpy().take(index, 1)
        dout = dout.contiguous()
        dx = allocate_staggered(x, dout)
        dparams = torch.zeros_like(params)
        dweights = np.zeros_like(weights)
        launch_kernel(
            depthwise_backward,
            channels,
            dx,
            dparams,
            dweights,
            dout,
            x,
            params,
            use_batch_stats,
            activation,
            weights,
            offsets,
            phase_starts,
            batch_size,
            stride,
            kernel_size // 2,
            pitch,
        )
        dweight = torch.from_numpy(dweights.take(index.argsort()[: kernel_size * kernel_size], 1))
        return dx, dparams, dweight.view(channels, 1, kernel_size, kernel_size), None, None, None


def apply_depthwise(x: Tensor, conv: nn.Conv2d, bn: Any = None) -> Tensor:
    """Apply a BatchNormAct2d, if given, and then a depthwise convolution to planar `x`."""
    if bn is None:
        identity_params = torch.tensor([1.0, 0.0, 0.0, 1.0, 0.0]).outer(torch.ones(x.shape[1]))
        return _DepthwiseFunction.apply(
            x, identity_params, conv.weight, False, IDENTITY, conv.stride[0]
        )
    params = pack_norm_params(bn)
    activation = ACTIVATIONS[type(bn.act)]
    out = _DepthwiseFunction.apply(x, params, conv.weight, bn.training, activation, conv.stride[0])
    update_running_statistics(bn, params, x)
    return out
