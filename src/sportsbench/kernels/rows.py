"""Scalar functions and loops over one contiguous row, written so that LLVM vectorizes them."""

from typing import Any

import numpy as np
from numba import types
from numba.extending import overload, register_jitable
from numpy import float32 as f32
from numpy import ndarray as Array

from .jit import inline_function, kernel

IDENTITY, RELU, RELU6, SILU = range(4)
SIGMOID_SATURATION = f32(14.101)  # where the sigmoid approximation reaches 1
TAPS_PER_PASS = 5  # filter taps applied per pass: their weights and sums fill the AVX2 registers


def load(row: Array, i: int) -> Any:
    """Read a float32 from a row of float32 or of bfloat16 bits (compiled code only)."""


def store(row: Array, i: int, value: f32) -> None:
    """Write a float32 to a row of float32 or of bfloat16 bits (compiled code only)."""


@overload(load, strict=False)
def _load(row: Any, i: Any) -> Any:
    if row.dtype == types.float32:
        return lambda row, i: row[i]
    return lambda row, i: np.uint32(row[i] << 16).view(f32)


@overload(store, strict=False)
def _store(row: Any, i: Any, value: Any) -> Any:
    def store_float32(row: Array, i: int, value: f32) -> None:
        row[i] = value

    def store_bfloat16(row: Array, i: int, value: f32) -> None:
        row[i] = np.uint32(f32(value).view(np.uint32) + 0x8000) >> 16

    return store_float32 if row.dtype == types.float32 else store_bfloat16


@kernel
def allocate_scratch(size: int) -> Array:
    """Allocate `size` zeros, padded so that LLVM's alias checks do not depend on the address."""
    return np.zeros(size + 256, f32)[:size]


@register_jitable(fastmath={"nnan", "nsz"}, forceinline=True)
def clamp(z: f32) -> f32:
    """Clamp the argument of `sigmoid`. Leaving NaN to the caller makes this two instructions."""
    return max(min(z, SIGMOID_SATURATION), -SIGMOID_SATURATION)


@inline_function
def sigmoid(z: f32) -> f32:
    """Evaluate a minimax rational fit, within 1e-6; a call to exp would not vectorize."""
    z = clamp(z)
    u = z * z
    numerator = ((f32(1.535162748e-8) * u + f32(3.557796405e-5)) * u + f32(7.688864833e-3)) * u
    denominator = ((f32(2.224233321e-6) * u + f32(1.317011457e-3)) * u + f32(1.140850804e-1)) * u
    return f32(0.5) + z * (numerator + f32(0.2499989218)) / (denominator + f32(1))


@inline_function
def activate(z: f32, activation: int) -> tuple[f32, f32]:
    """Return the value and the derivative at `z` of `activation`, such as `SILU`."""
    if activation == SILU:
        s = sigmoid(z)
        value = z * s
        return value, s + value - value * s
    low = f32(-np.inf) if activation == IDENTITY else f32(0)
    high = f32(6) if activation == RELU6 else f32(np.inf)
    value = low if z < low else z
    return high if z > high else value, f32(1) if (low < z) & (z < high) else f32(0)


@inline_function
def activate_row(out: Array, x: Array, scale: f32, shift: f32, activation: int) -> None:
    """Write activation(scale * x + shift)."""
    for i in range(x.size):
        store(out, i, activate(load(x, i) * scale + shift, activation)[0])


@inline_function
def differentiate_row(
    out: Array, derivative: Array, x: Array, scale: f32, shift: f32, activation: int
) -> None:
    """Write activation(scale * x + shift) and its derivative."""
    for i in range(x.size):
        out[i], derivative[i] = activate(load(x, i) * scale + shift, activation)


@inline_function
def flush_row(out: Array, row: Array) -> None:
    """Add a row's columns to `out`, which has one value for each image, and zero the row."""
    for start in range(0, row.size, out.size):
        column = row[start:]
        for n in range(out.size):
            out[n] += column[n]
            column[n] = 0


@inline_function
def tile_row(out: Array, values: Array) -> None:
    """Repeat one value for each image in every column of a row."""
    for start in range(0, out.size, values.size):
        column = out[start:]
        for n in range(values.size):
            column[n] = values[n]


@inline_function
def correlate_row(out: Array, src: Array, offsets: Array, w: Array) -> None:
    """Add to `out` the five slices of `src` that start at `offsets`, weighted by `w`."""
    a, b, c, d, e = (
        src[offsets[0] :],
        src[offsets[1] :],
        src[offsets[2] :],
        src[offsets[3] :],
        src[offsets[4] :],
    )
    wa, wb, wc, wd, we = w[0], w[1], w[2], w[3], w[4]
    for i in range(out.size):
        out[i] += wa * a[i] + wb * b[i] + wc * c[i] + wd * d[i] + we * e[i]


@inline_function
def correlate_dot_row(
    out: Array, src: Array, offsets: Array, w: Array, x: Array, dots: Array
) -> None:
    """Do `correlate_row`, and add each shifted row's dot product with `x` to `dots`."""
    a, b, c, d, e = (
        src[offsets[0] :],
        src[offsets[1] :],
        src[offsets[2] :],
        src[offsets[3] :],
        src[offsets[4] :],
    )
    wa, wb, wc, wd, we = w[0], w[1], w[2], w[3], w[4]
    sa = sb = sc = sd = se = f32(0)
    for i in range(out.size):
        v, va, vb, vc, vd, ve = x[i], a[i], b[i], c[i], d[i], e[i]
        out[i] += wa * va + wb * vb + wc * vc + wd * vd + we * ve
        sa, sb, sc, sd, se = sa + v * va, sb + v * vb, sc + v * vc, sd + v * vd, se + v * ve
    dots[0] += sa
    dots[1] += sb
    dots[2] += sc
    dots[3] += sd
    dots[4] += se
