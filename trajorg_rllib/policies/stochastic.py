"""The Gaussian policy without torch: acting in training, in tests and from stored weights."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trajorg_analysis.jit import kernel
from trajorg_rllib.arenas.batched import agent_names
from trajorg_rllib.dense.matrices import Floats
from trajorg_rllib.dense.mlp import TANH, Sizes, predict, tanh

LOG_ROOT_TAU = 0.5 * math.log(math.tau)


@kernel
def mean_actions(actor: Floats, sizes: Sizes, observations: Floats) -> Floats:
    """(rows,) for observations (rows, features)."""
    means = predict(actor, sizes, TANH, observations).reshape(-1)
    for row in range(len(means)):
        means[row] = tanh(means[row])
    return means


class GaussianActor:
    """The runner's Actor. `actor` is the network's flat vector, followed by log σ."""

    def __init__(self, actor: Floats, sizes: Sizes, noise: Floats) -> None:
        self.actor, self.sizes = actor, sizes
        self.noise = noise  # (steps, rows), standard normal
        self.offsets = noise * np.float32(math.exp(actor[-1]))
        self.means = np.empty_like(noise)

    def act(self, step: int, observations: Floats) -> Floats:
        self.means[step] = means = mean_actions(self.actor, self.sizes, observations)
        return means + self.offsets[step]

    def columns(self) -> dict[str, NDArray[Any]]:
        """Under RLlib's names. The log-probability is that of the unclipped action."""
        log_std = self.actor[-1]
        return {
            "action_dist_inputs": np.stack([self.means, np.full_like(self.means, log_std)], -1),
            "action_logp": -0.5 * self.noise**2 - log_std - LOG_ROOT_TAU,
        }


class PairPolicy:
    """Both agents' mean actions, from the arrays of a run's weights file."""

    def __init__(self, weights: Mapping[str, NDArray[Any]]) -> None:
        self._networks = []
        for agent in agent_names(2):
            depth = sum(name.startswith(f"{agent}.actor.weight") for name in weights)
            matrices = [weights[f"{agent}.actor.weight{layer}"] for layer in range(depth)]
            biases = [weights[f"{agent}.actor.bias{layer}"] for layer in range(depth)]
            parts = [part.ravel() for layer in zip(matrices, biases, strict=True) for part in layer]
            sizes = np.array([len(matrices[0]), *map(len, biases)])
            self._networks.append((np.concatenate(parts, dtype=np.float32), sizes))

    def __call__(self, observations: NDArray[Any]) -> Floats:
        """Actions (2, arenas) for observations (2, arenas, features)."""
        observations = np.ascontiguousarray(observations, np.float32)
        features = self._networks[0][1][0]
        if observations.ndim != 3 or observations.shape[::2] != (2, features):
            raise ValueError(
                f"observations should be (2, arenas, {features}), not {observations.shape}"
            )
        pairs = zip(self._networks, observations, strict=True)
        return np.array([mean_actions(*network, own) for network, own in pairs])
