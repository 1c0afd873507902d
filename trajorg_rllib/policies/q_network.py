"""Q-networks without torch: their values, Boltzmann's choice, and the greedy policy.

Where the arena has a mirror, a state goes through the network together with its mirror image.
That gives two *sides*, Q(s, a) and Q(s_m, a_m), which the symmetric network replaces by their
mean (Turley's eq. 8). Without a mirror there is one side.
"""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from trajorg_analysis.arrays import Ints
from trajorg_analysis.jit import kernel
from trajorg_rllib.dense.matrices import Floats32
from trajorg_rllib.dense.mlp import RELU, Sizes, forward, workspace
from trajorg_rllib.policies.agent import AgentPolicy, Arrays, check_sizes, flat_layers

CHUNK = 60  # states taken at a time, so that a pass stays in the cache


class Networks(NamedTuple):
    """The leading arguments of `compute_q`. Agent i uses network i mod networks."""

    weights: Floats32  # (networks, parameters)
    sizes: Sizes
    sensors: int  # as in the arena's Mirror; 0 without one
    mirrored: Ints  # (actions,): each one's mirror image
    symmetric: bool

    @classmethod
    def described(cls, weights: Floats32, sizes: Sizes, about: Mapping[str, Any]) -> Networks:
        """`about` has `mirror` (None, or sensors and actions) and `symmetric`."""
        sensors, actions = about["mirror"] or (0, range(sizes[-1]))
        mirrored = np.array(actions, np.int64)
        if sorted(actions) != list(range(sizes[-1])) or sensors < 0 or sizes[0] % (sensors or 1):
            raise ValueError(f"the mirror {about['mirror']} does not fit the agents' spaces")
        return cls(weights, sizes, int(sensors), mirrored, bool(sensors and about["symmetric"]))


@kernel(_nrt=False)
def write_sides(state: NDArray, sensors: int, inputs: Floats32, row: int) -> None:
    """Put `state` in that row of `inputs`, and its mirror image, if it has one, in the next."""
    plain = inputs[row]
    for n in range(len(state)):
        plain[n] = state[n]
    if not sensors:
        return
    mirrored = inputs[row + 1]
    for start in range(0, len(state), sensors):
        last = start + sensors - 1
        for sensor in range(sensors):  # unsigned, or the checks for negative indices stay in
            mirrored[np.uint64(start + sensor)] = state[np.uint64(last - sensor)]


@kernel(_nrt=False, forceinline=True)
def values_of_sides(
    outputs: Floats32, row: int, sides: int, action: int, mirrored: Ints, symmetric: bool
) -> tuple[np.float32, np.float32]:
    """Q of `action` in the state of that row, and in its mirror image. One side comes twice."""
    plain, image = outputs[row, action], outputs[row + sides - 1, mirrored[action]]
    if symmetric:
        plain = image = (plain + image) * np.float32(0.5)
    return plain, image


def compute_q(
    weights: Floats32, sizes: Sizes, sensors: int, mirrored: Ints, symmetric: bool, states: Floats32
) -> tuple[Floats32, Floats32]:
    """Q (agents, rows, actions) of `states` (agents, rows, inputs), and each side's best Q.

    The best are (agents, rows, 2).
    """
    q = np.empty((*states.shape[:2], sizes[-1]), np.float32)
    best = np.empty((*states.shape[:2], 2), np.float32)
    compute_q_into(weights, sizes, sensors, mirrored, symmetric, states, q, best)
    return q, best


@kernel
def compute_q_into(
    weights: Floats32,
    sizes: Sizes,
    sensors: int,
    mirrored: Ints,
    symmetric: bool,
    states: Floats32,
    q: Floats32,
    best: Floats32,
) -> None:
    """As `compute_q`, into given arrays. Numba takes a microsecond to return each new one."""
    agents, rows, _ = states.shape
    sides = 2 if sensors else 1
    inputs, work = np.empty((sides * CHUNK, sizes[0]), np.float32), workspace(sizes, sides * CHUNK)
    places = np.empty((CHUNK, 2), np.int64)  # the agent and row of each state in a chunk
    for network in range(min(len(weights), agents)):
        count = 0
        for agent in range(network, agents, len(weights)):
            for row in range(rows):
                write_sides(states[agent, row], sensors, inputs, sides * count)
                places[count, 0], places[count, 1] = agent, row
                count += 1
                if count == CHUNK or (row == rows - 1 and agent + len(weights) >= agents):
                    outputs = forward(weights[network], sizes, RELU, inputs[: sides * count], work)
                    _store_values(outputs, sides, places, mirrored, symmetric, q, best)
                    count = 0


@kernel(_nrt=False)
def _store_values(
    outputs: Floats32,
    sides: int,
    places: Ints,
    mirrored: Ints,
    symmetric: bool,
    q: Floats32,
    best: Floats32,
) -> None:
    for n in range(len(outputs) // sides):
        agent, row = places[n, 0], places[n, 1]
        best_plain = best_image = np.float32(-np.inf)
        for action in range(len(mirrored)):
            plain, image = values_of_sides(outputs, sides * n, sides, action, mirrored, symmetric)
            q[agent, row, action] = plain
            best_plain, best_image = max(best_plain, plain), max(best_image, image)
        best[agent, row, 0], best[agent, row, 1] = best_plain, best_image


@kernel(_nrt=False)
def boltzmann(values: NDArray, temperature: float, chances: NDArray[np.float64]) -> None:
    """Fill `chances` (actions,) by eq. 6. At temperature 0 the best actions share it equally."""
    best, total = values[0], 0.0
    for value in values:
        if not math.isfinite(value):
            raise FloatingPointError("a network's output is NaN or infinite")
        best = max(best, value)
    for action in range(len(values)):
        shortfall = np.float64(best) - values[action]
        if shortfall == 0:
            chances[action] = 1
        else:  # exp is slow where it underflows
            chances[action] = (
                math.exp(-shortfall / temperature) if shortfall < 40 * temperature else 0
            )
        total += chances[action]
    for action in range(len(values)):
        chances[action] /= total


def choose(values: NDArray, temperature: float, draws: NDArray[np.float64]) -> Ints:
    """Boltzmann actions (rows,) for `values` (rows, actions), by uniform `draws` (rows,)."""
    actions = np.empty(len(draws), np.int64)
    choose_into(values, temperature, draws, actions)
    return actions


@kernel
def choose_into(
    values: NDArray, temperature: float, draws: NDArray[np.float64], actions: Ints
) -> None:
    chances = np.empty(values.shape[1])
    for row in range(len(draws)):
        boltzmann(values[row], temperature, chances)
        left, chosen = draws[row], 0
        for action in range(len(chances)):
            chosen = action if (left >= 0) & (chances[action] > 0) else chosen
            left -= chances[action]
        actions[row] = chosen


class QPolicy(AgentPolicy):
    """The action of the highest value, at random among equals."""

    breaks_ties = True  # a symmetric view ties left and right exactly

    def __init__(self, about: Mapping[str, Any], arrays: Arrays) -> None:
        super().__init__(about, arrays)
        weights, sizes = flat_layers(arrays, "q")
        check_sizes(self, sizes)
        self.networks = Networks.described(weights[None], sizes, about)

    def q_values(self, observations: NDArray[Any]) -> Floats32:
        """(rows, actions) for observations (rows, features)."""
        states = np.ascontiguousarray(observations, np.float32).reshape(1, -1, self.features)
        return compute_q(*self.networks, states)[0][0]

    def _decide(self, inputs: Floats32, draws: NDArray[np.float64]) -> Ints:
        return choose(self.q_values(inputs), 0.0, draws)[:, None]
