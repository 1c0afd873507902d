"""The runner's Actors for the plain ActorCritic: they sample its actions without torch."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trajorg_analysis.jit import kernel
from trajorg_rllib.dense.matrices import Floats32
from trajorg_rllib.dense.mlp import Sizes, predict_into

LOG_ROOT_TAU = 0.5 * math.log(math.tau)
Network = tuple[Floats32, Sizes, int]  # the flat weights, the layers' sizes, and the activation


class GaussianActor:
    """The network's flat vector is followed by a log σ for each number of an action."""

    def __init__(self, network: Network, rng: np.random.Generator, steps: int, rows: int) -> None:
        weights, sizes, _ = self.network = network
        self.log_std = weights[-sizes[-1] :].copy()
        self.noise = rng.standard_normal((steps, rows, sizes[-1]), np.float32)
        # Each step's means are added when it comes.
        self.actions = self.noise * np.array([math.exp(s) for s in self.log_std], np.float32)
        self.means = np.empty_like(self.noise)

    def act(self, step: int, observations: Floats32) -> Floats32:
        actions = self.actions[step]
        _add_means(*self.network, observations, self.means[step], actions)
        return actions

    def columns(self) -> dict[str, NDArray[Any]]:
        """Under RLlib's names. The log-probability is that of the unclipped action."""
        log_std = np.broadcast_to(self.log_std, self.means.shape)
        return {
            "action_dist_inputs": np.concatenate([self.means, log_std], axis=-1),
            "action_logp": (-0.5 * self.noise**2 - log_std - LOG_ROOT_TAU).sum(axis=-1),
        }


@kernel
def _add_means(
    flat: Floats32, sizes: Sizes, activation: int, x: Floats32, means: Floats32, actions: Floats32
) -> None:
    """One call for both steps, since a call to NumPy costs a quarter as much as the network."""
    predict_into(flat, sizes, activation, x, True, means)
    for row in range(len(x)):
        for number in range(sizes[-1]):
            actions[row, number] += means[row, number]


class CategoricalActor:
    """The likeliest choice after adding Gumbel noise to the logits is a draw from their softmax."""

    def __init__(self, network: Network, rng: np.random.Generator, steps: int, rows: int) -> None:
        _, sizes, _ = self.network = network
        self.noise = rng.gumbel(size=(steps, rows, sizes[-1]))
        self.logits = np.empty(self.noise.shape, np.float32)
        self.actions = np.empty((steps, rows, 1), np.int64)

    def act(self, step: int, observations: Floats32) -> NDArray[np.int64]:
        logits = self.logits[step]
        predict_into(*self.network, observations, False, logits)
        self.actions[step, :, 0] = (logits + self.noise[step]).argmax(axis=1)
        return self.actions[step]

    def columns(self) -> dict[str, NDArray[Any]]:
        """Under RLlib's names."""
        shifted = self.logits - self.logits.max(axis=-1, keepdims=True)
        chosen = np.take_along_axis(shifted, self.actions, axis=-1)[..., 0]
        return {
            "action_dist_inputs": self.logits,
            "action_logp": chosen - np.log(np.exp(shifted).sum(axis=-1)),
        }
