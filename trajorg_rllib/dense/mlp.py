"""A multilayer perceptron held in one flat vector: per layer, weights (in, out) and then biases.

`sizes` is an int64 array: inputs, the hidden widths, outputs. The last layer is linear.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trajorg_analysis.jit import kernel
from trajorg_rllib.dense.lanes import (
    LANES,
    fused,
    load,
    load_first,
    load_pair,
    store,
    store_first,
    where,
)
from trajorg_rllib.dense.matrices import Floats32, aligned, multiply, multiply_vector, transpose
from trajorg_rllib.dense.simd import LINEAR, RELU, TANH, matrix_at
from trajorg_rllib.dense.sparse import multiply_sparse, pays_to_skip_zeros

Sizes = NDArray[np.int64]
FEW = 8  # outputs
CHUNK = 48  # rows that `predict` takes at a time, so that they stay in the cache
# tanh(x) ≈ x (1 + P1 x² + … + P4 x⁸) / (1 + Q1 x² + … + Q4 x⁸) on [-8, 8]
P1, P2, P3, P4 = 0.134467909, 0.00357430799, 2.19390319e-05, 1.52923201e-08
Q1, Q2, Q3, Q4 = 0.467801202, 0.0261747838, 0.000341570971, 8.54763974e-07


def parameter_count(sizes: Sequence[int] | Sizes) -> int:
    return int(sum((inputs + 1) * outputs for inputs, outputs in pairwise(sizes)))


def layers(flat: Any, sizes: Sequence[int] | Sizes) -> Iterator[tuple[Any, Any]]:
    """Views of each layer's weights (..., in, out) and biases, in an array or a tensor."""
    at = 0
    for inputs, outputs in pairwise(map(int, sizes)):
        end = at + inputs * outputs
        weights = flat[..., at:end].reshape(*flat.shape[:-1], inputs, outputs)
        yield weights, flat[..., end : end + outputs]
        at = end + outputs


@kernel(forceinline=True)
def _tanh(x: Any) -> Any:
    """Of a set of lanes: a minimax rational fit, within 4e-7 of tanh everywhere."""
    x = max(-8, min(8, x))  # in this order, NaN passes through
    z = x * x
    top = fused(fused(P4, z, P3), z, P2)
    top = fused(fused(top, z, P1), z, 1)
    bottom = fused(fused(Q4, z, Q3), z, Q2)
    bottom = fused(fused(bottom, z, Q1), z, 1)
    return x * top / bottom


@kernel
def workspace(sizes: Sizes, rows: int) -> Floats32:
    """Room for passes of up to `rows` rows: a slab per layer, and one for `backward`."""
    widest = 0
    for size in sizes:
        widest = max(widest, size)
    # The padding keeps slabs off multiples of 4 KiB, which the cache would confuse.
    slab = (max(rows, widest) * widest + 15) // 16 * 16 + 144
    return matrix_at(aligned(len(sizes) * slab), 0, len(sizes), slab)


@kernel
def forward(flat: Floats32, sizes: Sizes, activation: int, x: Floats32, work: Floats32) -> Floats32:
    """The outputs (rows, outputs) for x (rows, inputs): a view of `work`, with every layer."""
    _fill_layers(flat, sizes, activation, x, work)
    return matrix_at(work, (len(sizes) - 2) * work.shape[1], len(x), sizes[-1])


@kernel(_nrt=False)  # no counting of references, which such small layers would notice
def _fill_layers(
    flat: Floats32, sizes: Sizes, activation: int, x: Floats32, work: Floats32
) -> None:
    rows, at = len(x), 0
    for layer in range(len(sizes) - 1):
        inputs, outputs = sizes[layer], sizes[layer + 1]
        end = at + inputs * outputs
        y = matrix_at(work[layer], 0, rows, outputs)
        weights, biases = matrix_at(flat, at, inputs, outputs), flat[end : end + outputs]
        if outputs == 1:
            multiply_vector(x, flat[at:end], flat[end], work[layer])
        elif layer == 0 and pays_to_skip_zeros(x, outputs):
            multiply_sparse(x, weights, biases, y)
        else:
            multiply(x, weights, biases, y, LINEAR)
        is_hidden = layer < len(sizes) - 2
        if is_hidden and activation == TANH:
            apply_tanh(y)
        elif is_hidden and activation == RELU:
            _apply_relu(work[layer], y.size)
        x, at = y, end + outputs


@kernel(_nrt=False)
def apply_tanh(matrix: Floats32) -> None:
    """In place, on a contiguous array of any size."""
    paired = matrix.size - matrix.size % (2 * LANES)
    for at in range(0, paired, 2 * LANES):
        store(matrix, at, _tanh(load_pair(matrix, at)))
    for at in range(paired, matrix.size, LANES):
        rest = matrix.size - at
        store_first(matrix, at, rest, _tanh(load_first(matrix, at, rest)))


@kernel(_nrt=False)
def _apply_relu(slab: Floats32, size: int) -> None:
    for at in range(0, size, LANES):  # the slabs are padded to whole sets of lanes
        value = load(slab, at)
        # Without the sum, the compiler stores only the zeros, by a mask. That is slow with AVX2.
        store(slab, at, where(value < 0, 0, value + 0))


@kernel(_nrt=False)
def _sum_rows(matrix: Floats32, spare: Floats32, out: Floats32) -> None:
    """out (1, columns) = the sum of the rows, in their order."""
    if matrix.shape[1] == 1:
        total = np.float32(0)
        for row in range(len(matrix)):
            total += matrix[row, 0]
        out[0, 0] = total
    else:
        for row in range(len(matrix)):
            spare[row] = 1
        multiply(matrix_at(spare, 0, 1, len(matrix)), matrix, spare[:0], out, LINEAR)


@kernel(_nrt=False)
def backward(
    flat: Floats32,
    sizes: Sizes,
    activation: int,
    x: Floats32,
    work: Floats32,
    delta: Floats32,
    gradient: Floats32,
) -> None:
    """After `forward` on `x`: from the loss's gradient `delta` (rows, outputs), fill `gradient`.

    The hidden layers in `work` are used up.
    """
    rows, depth = len(x), len(sizes) - 1
    no_bias, spare = flat[:0], work[depth]
    at = 0
    for layer in range(depth):
        at += (sizes[layer] + 1) * sizes[layer + 1]
    for layer in range(depth - 1, -1, -1):
        inputs, outputs = sizes[layer], sizes[layer + 1]
        end = at - outputs
        at = end - inputs * outputs
        below = x if layer == 0 else matrix_at(work[layer - 1], 0, rows, inputs)
        by_weights = matrix_at(gradient, at, inputs, outputs)
        transposed = matrix_at(spare, 0, outputs, inputs)
        if outputs < FEW:  # the same sums the other way round, which fills the registers
            multiply(delta.T, below, no_bias, transposed, LINEAR)
            transpose(transposed, by_weights)
        elif layer == 0 and pays_to_skip_zeros(x, outputs):
            by_input = matrix_at(spare, 0, inputs, rows)
            transpose(x, by_input)
            multiply_sparse(by_input, delta, no_bias, by_weights)
        else:
            multiply(below.T, delta, no_bias, by_weights, LINEAR)
        _sum_rows(delta, spare, matrix_at(gradient, end, 1, outputs))
        if layer > 0:
            transpose(matrix_at(flat, at, inputs, outputs), transposed)
            multiply(delta, transposed, no_bias, below, activation)
            delta = below


def predict(
    flat: Floats32, sizes: Sizes, activation: int, x: Floats32, squash: bool = False
) -> Floats32:
    """The outputs (rows, outputs) for any number of rows, or with `squash` their tanh."""
    out = np.empty((len(x), sizes[-1]), np.float32)
    predict_into(flat, sizes, activation, x, squash, out)
    return out


@kernel
def predict_into(
    flat: Floats32, sizes: Sizes, activation: int, x: Floats32, squash: bool, out: Floats32
) -> None:
    """As `predict`, into a given array."""
    work = workspace(sizes, CHUNK)
    for start in range(0, len(x), CHUNK):
        chunk = forward(flat, sizes, activation, x[start : start + CHUNK], work)
        for row in range(len(chunk)):
            for column in range(sizes[-1]):
                out[start + row, column] = chunk[row, column]
    if squash:
        apply_tanh(out)
