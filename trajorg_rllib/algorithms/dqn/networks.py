"""The flock's Q-networks as one RLModule."""

from typing import Any

import numpy as np
import torch
from ray.rllib.core.columns import Columns
from ray.rllib.core.rl_module.torch import TorchRLModule

from trajorg_rllib.arenas.flock.moves import ACTIONS, MIRRORED
from trajorg_rllib.dense import mlp
from trajorg_rllib.policies.greedy import BoltzmannActor, Networks
from trajorg_rllib.streams import stream

Q_PAIRS = "q_pairs"  # (rows, 2, ACTIONS): Q(s, a) and Q(s_m, a_m)


class QNetworks(TorchRLModule):
    """One ReLU network, or a stack with one per agent, as a parameter that the fused code shares.

    `model_config` has `hidden`, `networks`, `sensors`, `symmetric` and `seed`. A batch holds
    equally many rows for each network, in the networks' order.
    """

    def setup(self) -> None:
        config = self.model_config
        self.sizes = np.array([self.observation_space.shape[0], *config["hidden"], ACTIONS])
        flat = np.zeros((config["networks"], mlp.parameter_count(self.sizes)), np.float32)
        rng = stream(config["seed"], "weights")
        for weights, _ in mlp.layers(flat, self.sizes):
            # He's, for ReLU. From torch's smaller default, a flock learns markedly less.
            weights[...] = rng.normal(0, (2 / weights.shape[1]) ** 0.5, weights.shape)
        self.weights = torch.nn.Parameter(torch.tensor(flat))

    def _forward(self, batch: dict[str, Any], **kwargs: Any) -> dict[str, Any]:
        states = batch[Columns.OBS]
        mirrored = states.unflatten(-1, (-1, self.model_config["sensors"])).flip(-1).flatten(-2)
        pairs = torch.stack([self._q(states), self._q(mirrored)[:, MIRRORED]], dim=1)
        if self.model_config["symmetric"]:
            pairs = pairs.mean(dim=1, keepdim=True).expand_as(pairs)  # eq. 8
        return {Q_PAIRS: pairs, Columns.ACTIONS: pairs[:, 0].argmax(dim=-1)}

    def _q(self, states: torch.Tensor) -> torch.Tensor:
        x = states.unflatten(0, (len(self.weights), -1))
        for layer, (weights, biases) in enumerate(mlp.layers(self.weights, self.sizes)):
            x = (torch.relu(x) if layer else x) @ weights + biases[:, None]
        return x.flatten(0, 1)

    @property
    def networks(self) -> Networks:
        """On a CPU, its weights are a view of the parameter."""
        config = self.model_config
        weights = self.weights.numpy(force=True)
        return Networks(weights, self.sizes, config["sensors"], config["symmetric"])

    def make_actor(
        self, rng: np.random.Generator, steps: int, rows: int, temperature: float = 0.0
    ) -> BoltzmannActor:
        return BoltzmannActor(self.networks, temperature, rng.random((steps, rows)))
