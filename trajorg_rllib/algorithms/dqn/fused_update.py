"""Acting and the DQN update as Numba loops, in place on the networks' flat weights.

A state always goes through the network together with its mirror image. That gives a *pair*:
Q(s, a) and Q(s_m, a_m), which the symmetric network replaces by their mean (eq. 8).
`weights` is (networks, parameters), and agent i uses network i mod networks.
"""

import math

import numpy as np
from numpy.typing import NDArray

from trajorg_analysis.jit import kernel
from trajorg_rllib.arenas.flock.moves import ACTIONS, MIRRORED
from trajorg_rllib.dense.adam import adam_step
from trajorg_rllib.dense.matrices import Floats
from trajorg_rllib.dense.mlp import RELU, Sizes, backward, forward, workspace

CHUNK = 60  # states taken at a time, so that a pass stays in the cache
ADAM_EPSILON = 1e-8


@kernel(_nrt=False)
def _stack_with_mirror(state: NDArray, sensors: int, inputs: Floats, row: int) -> None:
    plain, mirrored = inputs[2 * row], inputs[2 * row + 1]
    for n in range(len(state)):
        plain[n] = state[n]
    for start in range(0, len(state), sensors):
        last = start + sensors - 1
        for sensor in range(sensors):  # unsigned, or the checks for negative indices stay in
            mirrored[np.uint64(start + sensor)] = state[np.uint64(last - sensor)]


@kernel(inline="always")
def _pair(outputs: Floats, row: int, action: int, symmetric: bool) -> tuple[np.float32, np.float32]:
    plain, mirrored = outputs[2 * row, action], outputs[2 * row + 1, MIRRORED[action]]
    if symmetric:
        plain = mirrored = (plain + mirrored) * np.float32(0.5)
    return plain, mirrored


@kernel
def evaluate(
    weights: Floats, sizes: Sizes, sensors: int, symmetric: bool, states: Floats
) -> tuple[Floats, Floats]:
    """For `states` (agents, rows, inputs): Q (agents, rows, ACTIONS), and the best Q of the state
    and of its mirror image (agents, rows, 2).
    """
    agents, rows, _ = states.shape
    q, best = np.empty((agents, rows, ACTIONS), np.float32), np.empty((agents, rows, 2), np.float32)
    inputs, work = np.empty((2 * CHUNK, sizes[0]), np.float32), workspace(sizes, 2 * CHUNK)
    places = np.empty((CHUNK, 2), np.int64)
    for network in range(min(len(weights), agents)):
        count = 0
        for agent in range(network, agents, len(weights)):
            for row in range(rows):
                _stack_with_mirror(states[agent, row], sensors, inputs, count)
                places[count, 0], places[count, 1] = agent, row
                count += 1
                if count == CHUNK or (row == rows - 1 and agent + len(weights) >= agents):
                    outputs = forward(weights[network], sizes, RELU, inputs[: 2 * count], work)
                    _file_pairs(outputs, places, symmetric, q, best)
                    count = 0
    return q, best


@kernel(_nrt=False)
def _file_pairs(outputs: Floats, places: NDArray, symmetric: bool, q: Floats, best: Floats) -> None:
    for n in range(len(outputs) // 2):
        agent, row = places[n, 0], places[n, 1]
        best_plain = best_mirrored = np.float32(-np.inf)
        for action in range(ACTIONS):
            plain, mirrored = _pair(outputs, n, action, symmetric)
            q[agent, row, action] = plain
            best_plain, best_mirrored = max(best_plain, plain), max(best_mirrored, mirrored)
        best[agent, row, 0], best[agent, row, 1] = best_plain, best_mirrored


@kernel(_nrt=False)
def boltzmann(values: NDArray, temperature: float, chances: NDArray[np.float64]) -> None:
    """Fill `chances` (ACTIONS,) by eq. 6. At temperature 0 the best actions share it equally."""
    best, total = values[0], 0.0
    for value in values:
        if not math.isfinite(value):
            raise FloatingPointError("a Q-value is NaN or infinite: the training has diverged")
        best = max(best, value)
    for action in range(ACTIONS):
        shortfall = np.float64(best) - values[action]
        if shortfall == 0:
            chances[action] = 1
        else:  # exp is slow where it underflows
            chances[action] = (
                math.exp(-shortfall / temperature) if shortfall < 40 * temperature else 0
            )
        total += chances[action]
    for action in range(ACTIONS):
        chances[action] /= total


@kernel
def choose(values: NDArray, temperature: float, draws: NDArray[np.float64]) -> NDArray[np.int64]:
    """Boltzmann actions for `values` (agents, rows, ACTIONS), by uniform `draws` (agents, rows)."""
    actions, chances = np.empty(draws.shape, np.int64), np.empty(ACTIONS)
    for agent in range(draws.shape[0]):
        for row in range(draws.shape[1]):
            boltzmann(values[agent, row], temperature, chances)
            left, chosen = draws[agent, row], 0
            for action in range(ACTIONS):
                chosen = action if (left >= 0) & (chances[action] > 0) else chosen
                left -= chances[action]
            actions[agent, row] = chosen
    return actions


@kernel
def train_pass(
    weights: Floats,
    mean: Floats,
    mean_square: Floats,
    steps_done: int,
    rate: float,
    sizes: Sizes,
    sensors: int,
    symmetric: bool,
    states: NDArray,
    actions: NDArray[np.int64],
    targets: Floats,
    order: NDArray[np.int64],
    minibatches: int,
) -> float:
    """One network's Adam steps on the Huber loss, over the transitions that `order` lists.

    `states` is (transitions, inputs), `actions` (transitions,) and `targets` (transitions, 2), one
    for each of a pair. Returns the mean loss.
    """
    inputs, work = np.empty((2 * CHUNK, sizes[0]), np.float32), workspace(sizes, 2 * CHUNK)
    slopes = np.empty((2 * CHUNK, ACTIONS), np.float32)
    gradient, part = np.empty_like(weights), np.empty_like(weights)
    loss = 0.0
    for step in range(minibatches):
        batch = order[step * len(order) // minibatches : (step + 1) * len(order) // minibatches]
        for start in range(0, len(batch), CHUNK):
            chunk = batch[start : start + CHUNK]
            for row in range(len(chunk)):
                _stack_with_mirror(states[chunk[row]], sensors, inputs, row)
            x, delta = inputs[: 2 * len(chunk)], slopes[: 2 * len(chunk)]
            outputs = forward(weights, sizes, RELU, x, work)
            loss += _huber(outputs, symmetric, chunk, actions, targets, delta)
            backward(weights, sizes, RELU, x, work, delta, part if start else gradient)
            for n in range(len(gradient) if start else 0):
                gradient[n] += part[n]
        count, factor = steps_done + step + 1, 0.5 / len(batch)
        adam_step(weights, gradient, mean, mean_square, count, rate, ADAM_EPSILON, factor)
    return loss / (2 * len(order))


@kernel(_nrt=False)
def _huber(
    outputs: Floats,
    symmetric: bool,
    chunk: NDArray[np.int64],
    actions: NDArray[np.int64],
    targets: Floats,
    delta: Floats,
) -> float:
    """The summed loss; its slopes go to `delta`.

    The two errors of a symmetric pair are equal, and each output has half a part in both.
    """
    loss = 0.0
    for row in range(len(chunk)):
        action = actions[chunk[row]]
        pair = _pair(outputs, row, action, symmetric)
        for side, taken in enumerate((action, MIRRORED[action])):
            error = pair[side] - targets[chunk[row], side]
            slope = min(max(error, np.float32(-1)), np.float32(1))
            loss += slope * (error - 0.5 * slope)
            for other in range(ACTIONS):
                delta[2 * row + side, other] = 0
            delta[2 * row + side, taken] = slope
    return loss
