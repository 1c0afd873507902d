"""Products and transposes of small float32 matrices, of any shape."""

from typing import NamedTuple

import numpy as np
from numba.core.registry import cpu_target
from numpy.typing import NDArray

from trajorg_analysis.jit import kernel
from trajorg_rllib.dense.lanes import LANES, load_first, store
from trajorg_rllib.dense.simd import dot, matrix_at, multiply_tile, transpose_block

Floats32 = NDArray[np.float32]
CACHE_LINE = 16  # floats


class Tile(NamedTuple):
    """The part of a product that is summed in registers. No sum's order depends on it."""

    rows: int
    fewer_rows: int  # for those that are left over
    columns: int
    register: int  # floats in one
    skips_zeros: bool  # with wider registers, the few sums of a single row would wait on each other


# By the processor's instructions. The last also fills the registers of Arm's NEON.
TILES = {"+avx512f": Tile(6, 4, 64, 16, False), "": Tile(6, 4, 16, 8, True)}
_FEATURES = cpu_target.target_context.codegen().magic_tuple()[2]
TILE = next(tile for feature, tile in TILES.items() if feature in _FEATURES)
ROWS, FEWER_ROWS, COLUMNS, REGISTER, SKIPS_ZEROS = TILE
ONE_ROW = 64  # columns; a single row needs this many sums in flight to keep the processor busy


@kernel
def aligned(size: int) -> Floats32:
    """An empty vector that starts on a cache line, so that no tile's row straddles two."""
    padded = np.empty(size + CACHE_LINE, np.float32)
    start = (CACHE_LINE - np.int64(padded.ctypes.data) // 4 % CACHE_LINE) % CACHE_LINE
    return padded[start : start + size]


@kernel(_nrt=False)  # counting references to each row would cost more than its product
def multiply_vector(a: Floats32, vector: Floats32, bias: float, out: Floats32) -> None:
    """out (m,) = a (m, k) @ vector (k,) + bias."""
    for row in range(len(a)):
        out[row] = dot(a[row], vector) + bias


@kernel(_nrt=False)
def multiply(a: Floats32, b: Floats32, bias: Floats32, out: Floats32, through: int) -> None:
    """out (m, n) = a (m, k) @ b (k, n) + bias (n,), or no bias if it is empty.

    `a` may be a transposed view; the others are contiguous. To pass a gradient back `through` an
    activation other than LINEAR, let `out` hold its values: the product is multiplied by its slope.
    """
    product = a, b, bias, out, through
    rows, columns = out.shape
    whole, i = columns - columns % COLUMNS, 0
    while rows - i >= ROWS and rows - i != 2 * FEWER_ROWS:  # 4 + 4 is faster than 6 + 1 + 1
        for j in range(0, whole, COLUMNS):
            multiply_tile(ROWS, COLUMNS, False, product, i, j)
        i += ROWS
    while rows - i >= FEWER_ROWS:
        for j in range(0, whole, COLUMNS):
            multiply_tile(FEWER_ROWS, COLUMNS, False, product, i, j)
        i += FEWER_ROWS
    wide = columns - columns % ONE_ROW
    for row in range(i, rows):
        for j in range(0, wide, ONE_ROW):
            multiply_tile(1, ONE_ROW, False, product, row, j)
        for j in range(wide, whole, COLUMNS):
            multiply_tile(1, COLUMNS, False, product, row, j)
    for j in range(whole, columns, REGISTER):
        for i in range(0, rows - 7, 8):
            multiply_tile(8, REGISTER, True, product, i, j)
        for i in range(rows - rows % 8, rows):
            multiply_tile(1, REGISTER, True, product, i, j)


@kernel(_nrt=False)
def take_rows(source: Floats32, rows: NDArray[np.int64], out: Floats32) -> None:
    """out[: len(rows)] = source[rows]. After those, `out` needs sixteen numbers to spare."""
    width = source.shape[1]
    for at in range((width - 1) // LANES * LANES, -1, -LANES):  # what spills over is overwritten
        for n in range(len(rows)):
            start = rows[n] * width + at
            store(out, n * width + at, load_first(source, start, source.size - start))


@kernel(_nrt=False)
def transpose(source: Floats32, out: Floats32) -> None:
    """out (n, m) = the transpose of source (m, n)."""
    rows, columns = source.shape
    if rows == 1 or columns == 1:  # the same numbers in the same order
        numbers, copy = matrix_at(source, 0, 1, source.size), matrix_at(out, 0, 1, out.size)
        for n in range(source.size):
            copy[0, n] = numbers[0, n]
        return
    if rows < REGISTER or columns < REGISTER:
        for j in range(columns):
            for i in range(rows):
                out[j, i] = source[i, j]
        return
    for j in range(0, columns, REGISTER):
        for i in range(0, rows, REGISTER):  # the last blocks overlap their neighbours
            top, left = min(i, rows - REGISTER), min(j, columns - REGISTER)
            transpose_block(REGISTER, source, out, top, left)
