"""Adam and gradient clipping on one flat vector, as torch and RLlib compute them."""

import math

import numpy as np

from trajorg_analysis.jit import kernel
from trajorg_rllib.dense.lanes import LANES, fused, load_first, store_first, where
from trajorg_rllib.dense.matrices import Floats32
from trajorg_rllib.dense.simd import dot

BETAS = (0.9, 0.999)
SETTLED = 40_000  # steps, after which the corrections for the moments' start round to 1
TINY = np.float32(1e-30)  # smaller moments become zero: denormal numbers are very slow


@kernel
def clip_factor(gradient: Floats32, max_norm: float) -> float:
    """What `gradient` must be multiplied by to have a norm of at most `max_norm`."""
    return min(1.0, max_norm / (math.sqrt(dot(gradient, gradient)) + 1e-6))


@kernel(_nrt=False)
def adam_step(
    weights: Floats32,
    gradient: Floats32,
    mean: Floats32,
    mean_square: Floats32,
    step: int,
    rate: float,
    epsilon: float,
    factor: float,
) -> None:
    """Take step number `step` (from 1) along `factor` × `gradient`, in place."""
    correction = root_correction = 1.0
    if step < SETTLED:
        correction = 1 - BETAS[0] ** float(step)
        root_correction = math.sqrt(1 - BETAS[1] ** float(step))
    stride = np.float32(-rate * root_correction / correction)
    floor = np.float32(epsilon * root_correction)

    def move(at: int, count: int) -> None:
        scaled = factor * load_first(gradient, at, count)
        first, second = load_first(mean, at, count), load_first(mean_square, at, count)
        first = fused(1 - BETAS[0], scaled - first, first)
        second = fused(1 - BETAS[1], scaled * scaled - second, second)
        store_first(mean, at, count, where(abs(first) < TINY, 0, first))
        store_first(mean_square, at, count, where(second < TINY, 0, second))
        direction = first / (math.sqrt(second) + floor)
        store_first(weights, at, count, fused(stride, direction, load_first(weights, at, count)))

    whole = weights.size - weights.size % LANES
    for at in range(0, whole, LANES):
        move(at, LANES)  # a constant, so the compiler drops the masks
    move(whole, weights.size - whole)
