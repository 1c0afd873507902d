"""Generalised advantage estimation."""

import numpy as np
from numpy.typing import NDArray

from trajorg_analysis.jit import kernel


@kernel
def estimate_advantages(
    rewards: NDArray[np.float64],
    values: NDArray[np.float32],
    bootstraps: NDArray[np.float32],
    stays: NDArray[np.bool_],
    cuts: NDArray[np.bool_],
    gamma: float,
    gae_lambda: float,
) -> NDArray[np.float64]:
    """Eqs. S15 and S17. The arrays are (steps, agents, arenas), but `cuts` is (steps, arenas).

    After a cut, the next state's value is taken from `bootstraps`, which is zero where nothing more
    can be earned. `values` is zero for an agent that has left. What it earns then, such as a share
    of its team's reward, is passed back in full to the last step at which it acted.
    """
    advantages = np.empty(rewards.shape)
    steps, agents, arenas = rewards.shape
    for step in range(steps - 1, -1, -1):
        for agent in range(agents):
            for arena in range(arenas):
                now, later = (step, agent, arena), (step + 1, agent, arena)
                if cuts[step, arena]:
                    future = bootstraps[now]
                else:
                    decay = gae_lambda if stays[now] else 1.0
                    future = values[later] + decay * advantages[later]
                advantages[now] = rewards[now] + gamma * future - values[now]
    return advantages
