"""Generalised advantage estimation."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from trajorg_analysis.jit import kernel


@kernel
def estimate_advantages(
    rewards: NDArray[Any],
    values: NDArray[Any],
    bootstraps: NDArray[Any],
    cut: NDArray[np.bool_],
    gamma: float,
    gae_lambda: float,
) -> NDArray[np.float64]:
    """Eqs. S15 and S17. All arrays are (steps, arenas).

    `cut` marks the steps that the next row does not continue, the last row among them. There the
    next state's value is taken from `bootstraps`, which is zero after a terminal step.
    """
    advantages = np.empty(rewards.shape)
    for step in range(len(rewards) - 1, -1, -1):
        for arena in range(rewards.shape[1]):
            if cut[step, arena]:
                future = bootstraps[step, arena]
            else:
                future = values[step + 1, arena] + gae_lambda * advantages[step + 1, arena]
            advantages[step, arena] = rewards[step, arena] + gamma * future - values[step, arena]
    return advantages
