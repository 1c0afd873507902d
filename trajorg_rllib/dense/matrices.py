"""Products and transposes of small float32 matrices, of any shape."""

import numpy as np
from numpy.typing import NDArray

from trajorg_analysis.jit import kernel
from trajorg_rllib.dense.simd import BLOCK, LANES, dot, multiply_tile, transpose_block

Floats = NDArray[np.float32]
WIDE = 4 * LANES  # a single row needs this many sums in flight to keep the CPU busy


@kernel
def aligned(size: int) -> Floats:
    """An empty vector that starts on a cache line, so that no tile's row straddles two."""
    room = np.empty(size + LANES, np.float32)
    start = (LANES - np.int64(room.ctypes.data) // 4 % LANES) % LANES
    return room[start : start + size]


@kernel(_nrt=False)  # counting references to each row would cost more than its product
def multiply_vector(a: Floats, vector: Floats, bias: float, out: Floats) -> None:
    """out (m,) = a (m, k) @ vector (k,) + bias."""
    for row in range(len(a)):
        out[row] = dot(a[row], vector) + bias


@kernel
def multiply(a: Floats, b: Floats, bias: Floats, out: Floats) -> None:
    """out (m, n) = a (m, k) @ b (k, n) + bias (n,), or no bias if it is empty.

    `a` may be a transposed view; the others are contiguous. Six rows of 16 fill AVX2's registers.
    """
    rows, columns = out.shape
    whole = columns - columns % LANES
    i = 0
    while rows - i >= 6 and rows - i != 8:  # 4 + 4 is faster than 6 + 1 + 1
        for j in range(0, whole, LANES):
            multiply_tile(6, LANES, False, a, b, bias, out, i, j)
        i += 6
    while rows - i >= 4:
        for j in range(0, whole, LANES):
            multiply_tile(4, LANES, False, a, b, bias, out, i, j)
        i += 4
    wide = columns - columns % WIDE
    for row in range(i, rows):
        for j in range(0, wide, WIDE):
            multiply_tile(1, WIDE, False, a, b, bias, out, row, j)
        for j in range(wide, whole, LANES):
            multiply_tile(1, LANES, False, a, b, bias, out, row, j)
    for j in range(whole, columns, 8):
        for i in range(0, rows - 7, 8):
            multiply_tile(8, 8, True, a, b, bias, out, i, j)
        for i in range(rows - rows % 8, rows):
            multiply_tile(1, 8, True, a, b, bias, out, i, j)


@kernel
def transpose(source: Floats, out: Floats) -> None:
    """out (n, m) = the transpose of source (m, n)."""
    rows, columns = source.shape
    if rows < BLOCK or columns < BLOCK:
        for j in range(columns):
            for i in range(rows):
                out[j, i] = source[i, j]
        return
    for j in range(0, columns, BLOCK):
        for i in range(0, rows, BLOCK):  # the last blocks overlap their neighbours
            transpose_block(source, out, min(i, rows - BLOCK), min(j, columns - BLOCK))
