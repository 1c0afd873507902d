"""A reward is a function from a `Flock` to one number per agent. Users' own look the same."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from trajorg_analysis.jit import kernel
from trajorg_rllib.arenas.flock.moves import LEFT, RIGHT
from trajorg_rllib.arenas.flock.settings import FlockArenaSettings


class Flock(NamedTuple):
    """One flock just after a move. The arrays are read-only, and change at the next step."""

    views: NDArray[np.float32]  # (agents, memory, sensors), 0 or 1, newest first
    opacity: NDArray[np.float64]  # (agents,) the share of sensors on in the newest view
    touching: NDArray[np.bool_]  # (agents,) whether another's centre is closer than 2
    positions: NDArray[np.float64]  # (agents, 2)
    headings: NDArray[np.float64]  # (agents,) radians
    actions: NDArray[np.int64]  # (agents,) the move just made
    settings: FlockArenaSettings


@kernel  # on so few numbers, NumPy takes three times as long
def marginal_opacity(opacity: NDArray[np.float64]) -> NDArray[np.float64]:
    """Eq. 5, 1 − 4(Θ − ½)²."""
    return 4 * opacity * (1 - opacity)


def opacity_reward(flock: Flock) -> NDArray[np.float64]:
    return marginal_opacity(flock.opacity)


def entropy_reward(flock: Flock) -> NDArray[np.float64]:
    """The entropy of the view, by default nothing while touching, less the cost of a turn.

    It is the entropy of neighbouring sensors' joint readings, over its greatest value of 2 bits:
    highest for a view that is half dark and finely broken up.
    """
    penalties = flock.settings.pay_touching, flock.settings.turn_cost
    return _entropy_reward(flock.views, flock.touching, flock.actions, *penalties)


@kernel
def _entropy_reward(
    views: NDArray, touching: NDArray, actions: NDArray, pay_touching: bool, turn_cost: float
) -> NDArray:
    agents, _, sensors = views.shape
    rewards = np.zeros(agents)
    for agent in range(agents):
        on = both = 0
        for sensor in range(sensors):
            lit = views[agent, 0, sensor] > 0
            on += lit
            both += lit & (views[agent, 0, sensor - 1] > 0)
        edges = on - both  # on a ring, as many rise as fall
        for count in (both, edges, edges, sensors - on - edges):
            if count and (pay_touching or not touching[agent]):
                rewards[agent] += count / sensors * math.log2(sensors / count) / 2
        if actions[agent] in (LEFT, RIGHT):
            rewards[agent] -= turn_cost
    return rewards
