"""Adam and gradient clipping on one flat vector, as torch and RLlib compute them."""

import math

import numpy as np

from trajorg_analysis.jit import kernel
from trajorg_rllib.dense.matrices import Floats
from trajorg_rllib.dense.simd import dot, multiply_add

BETAS = (0.9, 0.999)
TINY = np.float32(1e-30)  # smaller moments become zero: denormal numbers are very slow


@kernel
def clip_factor(gradient: Floats, max_norm: float) -> float:
    """What `gradient` must be multiplied by to have a norm of at most `max_norm`."""
    return min(1.0, max_norm / (math.sqrt(dot(gradient, gradient)) + 1e-6))


@kernel
def adam_step(
    weights: Floats,
    gradient: Floats,
    mean: Floats,
    mean_square: Floats,
    step: int,
    rate: float,
    epsilon: float,
    factor: float,
) -> None:
    """Take step number `step` (from 1) along `factor` × `gradient`, in place."""
    root_correction = math.sqrt(1 - BETAS[1] ** float(step))
    stride = np.float32(-rate * root_correction / (1 - BETAS[0] ** float(step)))
    floor = np.float32(epsilon * root_correction)
    for n in range(weights.size):
        slope = np.float32(factor) * gradient[n]
        first = multiply_add(1 - BETAS[0], slope - mean[n], mean[n])
        second = multiply_add(1 - BETAS[1], slope * slope - mean_square[n], mean_square[n])
        mean[n] = np.float32(0) if abs(first) < TINY else first
        mean_square[n] = np.float32(0) if second < TINY else second
        weights[n] = multiply_add(stride, first / (np.sqrt(second) + floor), weights[n])
