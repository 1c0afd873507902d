"""All of one network's minibatch steps in one Numba loop, in place on torch's arrays."""

import math

import numpy as np
from numpy.typing import NDArray

from trajorg_analysis.jit import kernel
from trajorg_rllib.dense.adam import adam_step, clip_factor
from trajorg_rllib.dense.matrices import Floats, aligned
from trajorg_rllib.dense.mlp import TANH, Sizes, backward, forward, tanh, workspace
from trajorg_rllib.policies.stochastic import LOG_ROOT_TAU

Rows = NDArray[np.int64]


@kernel
def _surrogate_slopes(
    heads: Floats, log_std: float, rows: Rows, labels: Floats, clip: float, slopes: Floats
) -> tuple[float, float]:
    """Minus the clipped surrogate (Eq. S14) and its slope by log σ; `slopes` gets those by head."""
    precision, share = math.exp(-log_std), 1 / len(rows)
    loss = log_std_slope = 0.0
    for n, row in enumerate(rows):
        action, old_logp, advantage = labels[row, 0], labels[row, 1], labels[row, 2]
        mean = tanh(heads[n, 0])
        z = (action - mean) * precision
        ratio = np.exp(np.float32(-0.5 * z * z - log_std - LOG_ROOT_TAU - old_logp))
        capped = min(ratio, 1 + clip) if advantage > 0 else max(ratio, 1 - clip)
        loss -= capped * advantage * share
        logp_slope = 0.0 if abs(capped - ratio) > 0 else -capped * advantage * share
        slopes[n, 0] = logp_slope * z * precision * (1 - mean * mean)
        log_std_slope += logp_slope * (z * z - 1)
    return loss, log_std_slope


@kernel
def _squared_error_slopes(values: Floats, rows: Rows, labels: Floats, slopes: Floats) -> float:
    """The critic's loss (Eq. S19); `slopes` gets its slope by each value."""
    share, loss = 1 / len(rows), 0.0
    for n, row in enumerate(rows):
        error = values[n, 0] - labels[row, 0]
        loss += error * error * share
        slopes[n, 0] = 2 * error * share
    return loss


@kernel
def train_network(
    flat: Floats,
    mean: Floats,
    mean_square: Floats,
    steps_taken: int,
    is_actor: bool,
    labels: Floats,
    sizes: Sizes,
    observations: Floats,
    orders: Rows,
    minibatch: int,
    rate: float,
    epsilon: float,
    max_norm: float,
    clip: float,
    entropy_weight: float,
) -> float:
    """Take an Adam step per minibatch of each row of `orders` (epochs, rows). Give the last loss.

    A row of `labels` is the action, its log-probability and its advantage for the actor, and the
    value target for the critic.
    """
    work, gradient = workspace(sizes, minibatch), aligned(flat.size)
    inputs = np.empty((minibatch, sizes[0]), np.float32)
    all_slopes = np.empty((minibatch, 1), np.float32)
    loss = 0.0
    for epoch in range(len(orders)):
        for start in range(0, orders.shape[1], minibatch):
            rows = orders[epoch, start : start + minibatch]
            x, slopes = inputs[: len(rows)], all_slopes[: len(rows)]
            for n, row in enumerate(rows):
                for feature in range(x.shape[1]):
                    x[n, feature] = observations[np.uint64(row), feature]
            outputs = forward(flat, sizes, TANH, x, work)
            if is_actor:
                loss, log_std_slope = _surrogate_slopes(
                    outputs, flat[-1], rows, labels, clip, slopes
                )
                gradient[-1] = log_std_slope - entropy_weight  # the entropy is log σ + a constant
            else:
                loss = _squared_error_slopes(outputs, rows, labels, slopes)
            backward(flat, sizes, TANH, x, work, slopes, gradient)
            steps_taken += 1
            factor = clip_factor(gradient, max_norm)
            adam_step(flat, gradient, mean, mean_square, steps_taken, rate, epsilon, factor)
    return loss
