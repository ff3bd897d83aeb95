"""Dense convolutions of planar maps: one matrix product for each row."""

from typing import Any

import torch
from numpy import float32 as f32
from numpy import ndarray as Array
from torch import Tensor
from torch.autograd.function import once_differentiable
from torch.nn import functional as F

from .jit import inline_function, kernel, launch_kernel

MIN_ONEDNN_CHANNELS = 128  # from here, oneDNN's convolution is faster than a batched matmul
MIN_KERNEL_ROW_LENGTH = 384  # from here, the numba kernel computes the weight gradient fastest


def convolve(x: Tensor, conv: Any) -> Tensor:
    """Apply a dense convolution without bias to planar `x`, as products with its patches."""
    if conv.kernel_size != (1, 1):
        size = conv.kernel_size[0]
        stride = conv.stride[0]
        pad = conv.padding[0]
        patches = F.pad(x, (0, 0, pad, pad, 0, 0, pad, pad)).unfold(0, size, stride)
        x = patches.unfold(2, size, stride).permute(0, 1, 4, 5, 2, 3).flatten(1, 3).contiguous()
    weight = conv.weight.flatten(1)
    if torch.is_autocast_enabled("cpu"):  # cast the weight once, not once for each row
        return _multiply(x, weight.to(torch.get_autocast_dtype("cpu")))
    if x.shape[2] * x.shape[3] >= MIN_KERNEL_ROW_LENGTH:
        return _MultiplyFunction.apply(x, weight)
    return _multiply(x, weight)


def _multiply(x: Tensor, weight: Tensor) -> Tensor:
    """Mix the channels of planar `x`."""
    if min(weight.shape) >= MIN_ONEDNN_CHANNELS:
        # On one thread PyTorch avoids oneDNN unless the filter is dilated, which at 1x1 is a no-op.
        dilation = 2 if torch.get_num_threads() == 1 else 1
        return F.conv2d(x, weight[:, :, None, None].contiguous(), dilation=dilation).contiguous()
    return torch.bmm(weight.expand(len(x), -1, -1), x.flatten(2)).unflatten(2, x.shape[2:])


@inline_function
def add_four(out: Array, a: f32, b: f32, c: f32, d: f32) -> None:
    """Add to the first four values of a row."""
    out[0], out[1], out[2], out[3] = out[0] + a, out[1] + b, out[2] + c, out[3] + d


@kernel
def accumulate_channel_dots(start: int, stop: int, out: Array, left: Array, right: Array) -> None:
    """Add the dot product of every channel of `left` with every channel of `right` to `out`.

    Tiles of 3 x 4 channels fill the registers; `start` and `stop` count tiles of `left`. BLAS would
    pack both operands first, which costs as much as the product if one has few channels.
    """
    # Partial tiles repeat the last channel, and `out` is padded for the duplicate results.
    last_left, last_right = left.shape[1] - 1, right.shape[1] - 1
    for h in range(left.shape[0]):
        for r in range(3 * start, 3 * stop, 3):
            a, b, c = left[h, r], left[h, min(r + 1, last_left)], left[h, min(r + 2, last_left)]
            for s in range(0, last_right + 1, 4):
                w, x = right[h, s], right[h, min(s + 1, last_right)]
                y, z = right[h, min(s + 2, last_right)], right[h, min(s + 3, last_right)]
                aw = ax = ay = az = bw = bx = by = bz = cw = cx = cy = cz = f32(0)
                for i in range(a.size):
                    aw, bw, cw = aw + a[i] * w[i], bw + b[i] * w[i], cw + c[i] * w[i]
                    ax, bx, cx = ax + a[i] * x[i], bx + b[i] * x[i], cx + c[i] * x[i]
                    ay, by, cy = ay + a[i] * y[i], by + b[i] * y[i], cy + c[i] * y[i]
                    az, bz, cz = az + a[i] * z[i], bz + b[i] * z[i], cz + c[i] * z[i]
                add_four(out[r, s:], aw, ax, ay, az)
                add_four(out[r + 1, s:], bw, bx, by, bz)
                add_four(out[r + 2, s:], cw, cx, cy, cz)


def _compute_channel_dots(a: Tensor, b: Tensor) -> Tensor:
    """Return the dot product of each channel of planar `a` with each channel of planar `b`."""
    rows, columns = a.shape[1], b.shape[1]
    if rows < columns:
        return _compute_channel_dots(b, a).T
    out = a.new_zeros(rows + 2, columns + 3)
    launch_kernel(accumulate_channel_dots, -(-rows // 3), out, a, b)
    return out[:rows, :columns]


class _MultiplyFunction(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor) -> Tensor:
        """Multiply the channels of planar `x` by `weight` (output channels, input channels)."""
        ctx.save_for_backward(x, weight)
        return _multiply(x, weight)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, dout: Tensor) -> tuple[Tensor | None, Tensor | None]:
        """Return the gradients of `x` and `weight`."""
        x, weight = ctx.saved_tensors
        dout = dout.contiguous()
        dx = _multiply(dout, weight.T) if ctx.needs_input_grad[0] else None
        dweight = _compute_channel_dots(dout, x) if ctx.needs_input_grad[1] else None
        return dx, dweight
