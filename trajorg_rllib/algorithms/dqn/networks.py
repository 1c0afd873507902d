"""The Q-networks of like agents as one RLModule, and how they explore."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from ray.rllib.core.columns import Columns
from ray.rllib.core.rl_module.torch import TorchRLModule

from trajorg_rllib.dense import mlp
from trajorg_rllib.dense.matrices import Floats
from trajorg_rllib.policies.q_network import Networks, choose, evaluate
from trajorg_rllib.streams import stream

Q_SIDES = "q_sides"  # (rows, sides, actions): Q(s, a) and, with a mirror, Q(s_m, a_m)
BEST_VALUES = "best_values"  # a rollout's column: each side's best Q


class QNetworks(TorchRLModule):
    """One ReLU network, or a stack with one per agent, as a parameter that the kernels share.

    `model_config` has `hidden`, `networks`, `mirror`, `symmetric`, `seed` and `index`. A batch
    holds equally many rows for each network, in the networks' order.
    """

    def setup(self) -> None:
        config = self.model_config
        inputs, actions = self.observation_space.shape[0], int(self.action_space.n)
        self.sizes = np.array([inputs, *config["hidden"], actions])
        flat = np.zeros((config["networks"], mlp.parameter_count(self.sizes)), np.float32)
        rng = stream(config["seed"], "weights", config["index"])
        for weights, _ in mlp.layers(flat, self.sizes):
            # He's, for ReLU. From torch's smaller default, a flock learns markedly less.
            weights[...] = rng.normal(0, (2 / weights.shape[1]) ** 0.5, weights.shape)
        self.weights = torch.nn.Parameter(torch.tensor(flat))

    @property
    def networks(self) -> Networks:
        """For the kernels. Its weights are a view of the parameter."""
        return Networks.described(self.weights.detach().numpy(), self.sizes, self.model_config)

    def _forward(self, batch: dict[str, Any], **kwargs: Any) -> dict[str, Any]:
        states, networks = batch[Columns.OBS], self.networks
        sides = [self._q(states)]
        if networks.sensors:
            images = states.unflatten(-1, (-1, networks.sensors)).flip(-1).flatten(-2)
            sides.append(self._q(images)[:, networks.mirrored])
        values = torch.stack(sides, dim=1)
        if networks.symmetric:
            values = values.mean(dim=1, keepdim=True).expand_as(values)  # eq. 8
        return {Q_SIDES: values, Columns.ACTIONS: values[:, 0].argmax(dim=-1)}

    def _q(self, states: torch.Tensor) -> torch.Tensor:
        x = states.unflatten(0, (len(self.weights), -1))
        for layer, (weights, biases) in enumerate(mlp.layers(self.weights, self.sizes)):
            x = (torch.relu(x) if layer else x) @ weights + biases[:, None]
        return x.flatten(0, 1)


class BoltzmannActor:
    """The runner's Actor. It keeps each state's best value, so targets need no second pass."""

    def __init__(self, networks: Networks, temperature: float, draws: NDArray[np.float64]) -> None:
        self.networks, self.temperature = networks, temperature
        self.draws = draws  # (steps, rows), uniform
        self.best = np.empty((*draws.shape, 2), np.float32)

    def act(self, step: int, observations: Floats) -> NDArray[np.int64]:
        rows, features = observations.shape
        by_network = observations.reshape(len(self.networks.weights), -1, features)
        values, best = evaluate(*self.networks, by_network)
        self.best[step] = best.reshape(rows, 2)
        return choose(values.reshape(rows, -1), self.temperature, self.draws[step])[:, None]

    def columns(self) -> dict[str, NDArray[Any]]:
        return {BEST_VALUES: self.best}
