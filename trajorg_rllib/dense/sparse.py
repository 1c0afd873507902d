"""A product that skips the zeros of its left matrix, and has the same bits as `multiply`.

It serves a network's first layer when most inputs are zero, as a flock's sensors are.
"""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from trajorg_analysis.jit import kernel
from trajorg_rllib.dense.lanes import LANES, as_bits, fused, load, load_first, spread, store
from trajorg_rllib.dense.matrices import ONE_ROW, SKIPS_ZEROS, Floats32
from trajorg_rllib.dense.simd import matrix_at

WORD = 64  # numbers whose marks fit one integer
SAMPLE = 320  # numbers that are looked at to choose the product


@kernel(_nrt=False, forceinline=True)
def pays_to_skip_zeros(a: Floats32, columns: int) -> bool:
    """Whether `multiply_sparse` can take `a` into that many columns, and is likely to be faster."""
    if not SKIPS_ZEROS or columns % ONE_ROW:
        return False
    sample, zeros = matrix_at(a, 0, 1, min(a.size, SAMPLE)), np.int32(0)
    for n in range(sample.size):
        zeros = np.int32(zeros + (sample[0, n] == 0))
    return zeros > 0.4 * sample.size


@kernel(_nrt=False, forceinline=True)
def _nonzero_marks(a: Floats32, at: int, count: int) -> np.uint64:
    """Bit n is set unless a.flat[at + n] is zero, for `count` numbers. NaN is not zero."""
    marks = 0
    for offset in range(0, min(count, WORD), LANES):
        zeros = as_bits(abs(load_first(a, at + offset, count - offset)) <= 0)
        marks |= (zeros ^ 0xFFFF) << offset
    return np.uint64(marks)


@kernel(_nrt=False)
def multiply_sparse(a: Floats32, b: Floats32, bias: Floats32, out: Floats32) -> None:
    """As `multiply`, for a contiguous `a` and a multiple of 64 columns."""
    inner, columns = b.shape
    for left in range(0, columns, ONE_ROW):
        for row in range(len(a)):
            sum_0 = sum_1 = sum_2 = sum_3 = spread(0, np.float32)
            if len(bias):
                sum_0, sum_1 = load(bias, left), load(bias, left + LANES)
                sum_2, sum_3 = load(bias, left + 2 * LANES), load(bias, left + 3 * LANES)
            for start in range(0, inner, 2 * WORD):
                low = _nonzero_marks(a, row * inner + start, inner - start)
                high = _nonzero_marks(a, row * inner + start + WORD, inner - start - WORD)
                while low | high:  # one loop for both, since its end is hard to foresee
                    is_low = low != 0
                    marks = low if is_low else high
                    k = np.uint64(start if is_low else start + WORD) + trailing_zeros(marks)
                    high &= high - np.uint64(not is_low)
                    low &= low - np.uint64(1)
                    factor, at = a[row, k], np.int64(k) * columns + left
                    sum_0 = fused(factor, load(b, at), sum_0)
                    sum_1 = fused(factor, load(b, at + LANES), sum_1)
                    sum_2 = fused(factor, load(b, at + 2 * LANES), sum_2)
                    sum_3 = fused(factor, load(b, at + 3 * LANES), sum_3)
            at = row * columns + left
            store(out, at, sum_0)
            store(out, at + LANES, sum_1)
            store(out, at + 2 * LANES, sum_2)
            store(out, at + 3 * LANES, sum_3)
