"""One network's pass of Q-learning as a Numba loop, in place on its flat weights."""

import numpy as np
from numpy.typing import NDArray

from trajorg_analysis.arrays import Ints
from trajorg_analysis.jit import kernel
from trajorg_rllib.dense.adam import adam_step
from trajorg_rllib.dense.matrices import CACHE_LINE, Floats32, aligned
from trajorg_rllib.dense.mlp import RELU, Sizes, backward, forward, workspace
from trajorg_rllib.dense.simd import matrix_at, prefetch
from trajorg_rllib.policies.q_network import CHUNK, values_of_sides, write_sides

ADAM_EPSILON = 1e-8


@kernel
def train_pass(
    weights: Floats32,
    sizes: Sizes,
    sensors: int,
    mirrored: Ints,
    symmetric: bool,
    mean: Floats32,
    mean_square: Floats32,
    steps_done: int,
    rate: float,
    states: NDArray,
    actions: Ints,
    targets: Floats32,
    order: Ints,
    minibatches: int,
) -> float:
    """Adam steps on the Huber loss, over the transitions that `order` lists. Gives the mean loss.

    `states` is (transitions, inputs), `actions` (transitions,) and `targets` (transitions, 2),
    with one for each side.
    """
    sides = 2 if sensors else 1
    inputs, work = np.empty((sides * CHUNK, sizes[0]), np.float32), workspace(sizes, sides * CHUNK)
    deltas = np.empty((sides * CHUNK, sizes[-1]), np.float32)
    gradient, part = aligned(weights.size), aligned(weights.size)
    loss = 0.0
    for step in range(minibatches):
        first = step * len(order) // minibatches
        batch = order[first : (step + 1) * len(order) // minibatches]
        for start in range(0, len(batch), CHUNK):
            chunk = batch[start : start + CHUNK]
            for n in range(len(chunk)):
                write_sides(states[chunk[n]], sensors, inputs, sides * n)
            _fetch_ahead(states, actions, targets, order[first + start + len(chunk) :][:CHUNK])
            x, delta = inputs[: sides * len(chunk)], deltas[: sides * len(chunk)]
            outputs = forward(weights, sizes, RELU, x, work)
            loss += _huber_loss(outputs, sides, mirrored, symmetric, chunk, actions, targets, delta)
            backward(weights, sizes, RELU, x, work, delta, part if start else gradient)
            if start:
                for n in range(len(gradient)):
                    gradient[n] += part[n]
        count, factor = steps_done + step + 1, 1 / (sides * len(batch))
        adam_step(weights, gradient, mean, mean_square, count, rate, ADAM_EPSILON, factor)
    return loss / (sides * len(order))


@kernel(_nrt=False)
def _fetch_ahead(states: NDArray, actions: Ints, targets: Floats32, rows: Ints) -> None:
    """A rollout is too large for the cache, so the next chunk comes while this one computes."""
    width = states.shape[1]
    for row in rows:
        prefetch(actions, row)
        prefetch(targets, 2 * row)
        for at in range(0, width + CACHE_LINE - 1, CACHE_LINE):
            prefetch(states, row * width + at)


@kernel(_nrt=False)
def _huber_loss(
    outputs: Floats32,
    sides: int,
    mirrored: Ints,
    symmetric: bool,
    chunk: Ints,
    actions: Ints,
    targets: Floats32,
    delta: Floats32,
) -> float:
    """The summed loss. Its gradient by the outputs goes to `delta`.

    In a symmetric network the two sides' errors are equal, and each output has half a part in both.
    """
    loss, numbers = 0.0, matrix_at(delta, 0, 1, delta.size)[0]
    for n in range(len(numbers)):
        numbers[n] = 0
    for n in range(len(chunk)):
        action, row = actions[chunk[n]], sides * n
        values = values_of_sides(outputs, row, sides, action, mirrored, symmetric)
        for side in range(sides):
            error = values[side] - targets[chunk[n], side]
            clipped = min(max(error, np.float32(-1)), np.float32(1))
            loss += clipped * (error - 0.5 * clipped)
            delta[row + side, mirrored[action] if side else action] = clipped
    return loss
