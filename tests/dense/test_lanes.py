import math

import numpy as np

from trajorg_analysis.jit import kernel
from trajorg_rllib.dense import lanes


@kernel
def compute(reals, count, out):
    present = lanes.lane_numbers() < count
    x = lanes.load_where(reals, 1, present)
    whole = lanes.convert(lanes.where(x > 0, math.sqrt(abs(x)), min(x / 2, -1)), np.int32)
    lanes.store_where(out, 2, present, 3 * whole - 1)
    return lanes.sum_of_lanes(max(whole, 0)), lanes.largest_lane(whole), lanes.as_bits(x > 0)


def test_lanes_compute_as_numpy_does_and_touch_only_what_is_chosen():
    reals = 100 * np.random.default_rng(0).standard_normal(12)
    out = np.full(20, 7, np.int32)
    total, largest, bits = compute(reals, 11, out)
    x = reals[1:]
    whole = np.where(x > 0, np.sqrt(abs(x)), np.minimum(x / 2, -1)).astype(int)
    assert out.tolist() == [7, 7, *(3 * whole - 1), *[7] * 7]
    assert (total, largest) == (whole.clip(0).sum(), whole.max())
    assert bits == sum(2**lane for lane in np.flatnonzero(x > 0))
