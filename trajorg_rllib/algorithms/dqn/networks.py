"""The Q-networks of like agents as one RLModule, and how they explore."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from ray.rllib.core.columns import Columns
from ray.rllib.core.rl_module.torch import TorchRLModule

from trajorg_rllib.dense import mlp
from trajorg_rllib.dense.matrices import Floats32
from trajorg_rllib.policies.q_network import Networks, choose_into, compute_q_into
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
        steps, rows = draws.shape
        self.by_network = len(networks.weights), rows // len(networks.weights)
        self.best = np.empty((steps, *self.by_network, 2), np.float32)
        self.actions = np.empty((steps, rows), np.int64)
        self.values = np.empty((rows, networks.sizes[-1]), np.float32)  # of the present step
        self.values_by_network = self.values.reshape(*self.by_network, -1)

    def act(self, step: int, observations: Floats32) -> NDArray[np.int64]:
        states, actions = observations.reshape(*self.by_network, -1), self.actions[step]
        compute_q_into(*self.networks, states, self.values_by_network, self.best[step])
        choose_into(self.values, self.temperature, self.draws[step], actions)
        return actions[:, None]

    def columns(self) -> dict[str, NDArray[Any]]:
        return {BEST_VALUES: self.best.reshape(*self.draws.shape, 2)}
