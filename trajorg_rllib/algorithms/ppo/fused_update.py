"""All of one network's minibatch steps in one Numba loop, in place on torch's arrays.

Each loss takes a minibatch's outputs, writes its gradient by them to `delta`, and gives its value.
`rows` are the minibatch's rows of `labels`.
"""

import math

import numpy as np
from numpy.typing import NDArray

from trajorg_analysis.jit import kernel
from trajorg_rllib.algorithms.ppo.actors import LOG_ROOT_TAU
from trajorg_rllib.dense.adam import adam_step, clip_factor
from trajorg_rllib.dense.lanes import LANES
from trajorg_rllib.dense.matrices import Floats32, aligned, take_rows
from trajorg_rllib.dense.mlp import Sizes, apply_tanh, backward, forward, workspace

Rows = NDArray[np.int64]
VALUE, GAUSSIAN, CATEGORICAL = range(3)  # what a network's outputs are
# The columns of an actor's labels. The action fills the rest of a row.
OLD_LOGP, ADVANTAGE, ACTION = range(3)


@kernel(_nrt=False, forceinline=True)
def _surrogate(logp: float, labels: Floats32, row: int, clip: float) -> tuple[float, bool]:
    """The clipped surrogate of one transition (Eq. S14), and whether the clip is in force.

    Where it is not, the surrogate is also its own derivative by `logp`.
    """
    advantage = labels[row, ADVANTAGE]
    ratio = np.exp(np.float32(logp - labels[row, OLD_LOGP]))
    highest, lowest = (1 + clip, 0.0) if advantage > 0 else (math.inf, 1 - clip)
    capped = max(min(ratio, highest), lowest)
    return capped * advantage, abs(capped - ratio) > 0


@kernel
def _gaussian_loss(
    heads: Floats32,
    rows: Rows,
    labels: Floats32,
    clip: float,
    entropy_weight: float,
    delta: Floats32,
    log_std: Floats32,
    log_std_gradient: Floats32,
) -> float:
    # The inner loops are over the rows, since an action has only a few numbers.
    share, loss = 1 / len(rows), 0.0
    means, z = heads, delta  # z is the action's distance from the mean, in σ
    apply_tanh(means)
    logp = np.zeros(len(rows))
    for k in range(len(log_std)):
        precision = np.float32(math.exp(-log_std[k]))
        for n, row in enumerate(rows):
            z[n, k] = (labels[row, ACTION + k] - means[n, k]) * precision
            logp[n] += -0.5 * z[n, k] * z[n, k] - log_std[k] - LOG_ROOT_TAU
    by_logp = logp  # the loss's gradient by each takes its place
    for n, row in enumerate(rows):
        surrogate, is_clipped = _surrogate(logp[n], labels, row, clip)
        loss -= surrogate * share
        by_logp[n] = 0.0 if is_clipped else -surrogate * share
    for k in range(len(log_std)):
        precision, by_log_std = np.float32(math.exp(-log_std[k])), 0.0
        for n in range(len(rows)):
            by_log_std += by_logp[n] * (z[n, k] * z[n, k] - 1)
            delta[n, k] = by_logp[n] * z[n, k] * precision * (1 - means[n, k] * means[n, k])
        log_std_gradient[k] = by_log_std - entropy_weight  # the entropy is log σ + a constant
    return loss


@kernel(_nrt=False)
def _categorical_loss(
    logits: Floats32,
    rows: Rows,
    labels: Floats32,
    clip: float,
    entropy_weight: float,
    delta: Floats32,
) -> float:
    choices, share, loss = logits.shape[1], 1 / len(rows), 0.0
    for n, row in enumerate(rows):
        highest, total = logits[n, 0], 0.0
        for k in range(choices):
            highest = max(highest, logits[n, k])
        for k in range(choices):
            delta[n, k] = np.exp(logits[n, k] - highest)  # for now, its unnormalised chance
            total += delta[n, k]
        log_total = highest + math.log(total)
        entropy = 0.0
        for k in range(choices):
            entropy -= delta[n, k] / total * (logits[n, k] - log_total)
        action = int(labels[row, ACTION])
        surrogate, is_clipped = _surrogate(logits[n, action] - log_total, labels, row, clip)
        loss -= surrogate * share
        by_logp = 0.0 if is_clipped else -surrogate * share
        for k in range(choices):
            chance = delta[n, k] / total
            entropy_gradient = -chance * (logits[n, k] - log_total + entropy)
            logp_gradient = (1.0 if k == action else 0.0) - chance
            delta[n, k] = by_logp * logp_gradient - entropy_weight * share * entropy_gradient
    return loss


@kernel(_nrt=False)
def _value_loss(
    values: Floats32, rows: Rows, labels: Floats32, weight: float, delta: Floats32
) -> float:
    """The critic's squared error (Eq. S19). A row of `labels` is the value target."""
    share, loss = 1 / len(rows), 0.0
    for n, row in enumerate(rows):
        error = values[n, 0] - labels[row, 0]
        loss += error * error * share
        delta[n, 0] = 2 * error * share * weight
    return loss


@kernel
def train_network(
    flat: Floats32,
    sizes: Sizes,
    activation: int,
    mean: Floats32,
    mean_square: Floats32,
    steps_taken: int,
    head: int,
    observations: Floats32,
    labels: Floats32,
    orders: Rows,
    minibatch: int,
    rate: float,
    epsilon: float,
    max_norm: float,
    clip: float,
    weight: float,
) -> float:
    """Take an Adam step per minibatch of each row of `orders` (epochs, rows). Give the last loss.

    `weight` is that of the entropy for an actor, and that of the whole loss for a critic.
    """
    work, gradient = workspace(sizes, minibatch), aligned(flat.size)
    inputs = np.empty((minibatch + LANES, sizes[0]), np.float32)
    deltas = np.empty((minibatch, sizes[-1]), np.float32)
    log_std, log_std_gradient = flat[-sizes[-1] :], gradient[-sizes[-1] :]  # of a Gaussian head
    loss = 0.0
    for epoch in range(len(orders)):
        for start in range(0, orders.shape[1], minibatch):
            rows = orders[epoch, start : start + minibatch]
            x, delta = inputs[: len(rows)], deltas[: len(rows)]
            take_rows(observations, rows, inputs)
            outputs = forward(flat, sizes, activation, x, work)
            if head == GAUSSIAN:
                loss = _gaussian_loss(
                    outputs, rows, labels, clip, weight, delta, log_std, log_std_gradient
                )
            elif head == CATEGORICAL:
                loss = _categorical_loss(outputs, rows, labels, clip, weight, delta)
            else:
                loss = _value_loss(outputs, rows, labels, weight, delta)
            backward(flat, sizes, activation, x, work, delta, gradient)
            steps_taken += 1
            factor = clip_factor(gradient, max_norm)
            adam_step(flat, gradient, mean, mean_square, steps_taken, rate, epsilon, factor)
    return loss
