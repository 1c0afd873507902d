import math

import numpy as np

from trajorg_analysis.jit import kernel
from trajorg_rllib.dense import lanes


@kernel
def compute(reals, count, out):
    x = lanes.load_first(reals, 1, count)
    whole = lanes.convert(lanes.where(x > 0, math.sqrt(abs(x)), min(x / 2, -1)), np.int32)
    lanes.store_first(out, 2, count, 3 * whole - 1)
    return lanes.largest_lane(whole), lanes.as_bits(x > 0)


def test_lanes_compute_as_numpy_does_and_touch_only_what_is_chosen():
    reals = 100 * np.random.default_rng(0).standard_normal(12)
    out = np.full(20, 7, np.int32)
    largest, bits = compute(reals, 11, out)
    x = reals[1:]
    whole = np.where(x > 0, np.sqrt(abs(x)), np.minimum(x / 2, -1)).astype(int)
    assert out.tolist() == [7, 7, *(3 * whole - 1), *[7] * 7]
    assert largest == whole.max()
    assert bits == sum(2**lane for lane in np.flatnonzero(x > 0))


@kernel
def pick(numbers, out):
    lanes.store(out, 0, lanes.gather(numbers, lanes.swap_lanes(lanes.lane_numbers(), 4) << 1))


def test_lanes_are_swapped_and_gathered():
    numbers, out = np.arange(100, 132, dtype=np.int32), np.empty(16, np.int32)
    pick(numbers, out)
    assert (out == numbers[2 * (np.arange(16) ^ 4)]).all()
