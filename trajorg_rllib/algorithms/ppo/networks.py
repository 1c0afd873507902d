"""One agent's actor and critic, as an RLModule."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from ray.rllib.core.columns import Columns
from ray.rllib.core.distribution.torch.torch_distribution import TorchDiagGaussian
from ray.rllib.core.rl_module.apis import ValueFunctionAPI
from ray.rllib.core.rl_module.torch import TorchRLModule

from trajorg_rllib.dense import mlp
from trajorg_rllib.policies.stochastic import GaussianActor
from trajorg_rllib.streams import stream


class ActorCritic(TorchRLModule, ValueFunctionAPI):
    """Two tanh networks, each one flat parameter that torch and the fused update share.

    `model_config` has `hidden`, `hidden_gain`, `head_gain`, `initial_log_std`, `seed` and `agent`.
    """

    def setup(self) -> None:
        config = self.model_config
        self.sizes = np.array([self.observation_space.shape[0], *config["hidden"], 1])
        rng = stream(config["seed"], "weights", config["agent"])
        actor = _orthogonal(rng, self.sizes, config["hidden_gain"], config["head_gain"])
        critic = _orthogonal(rng, self.sizes, config["hidden_gain"], config["hidden_gain"])
        actor = np.append(actor, np.float32(config["initial_log_std"]))
        self.actor = torch.nn.Parameter(torch.tensor(actor))
        self.critic = torch.nn.Parameter(torch.tensor(critic))
        self.action_dist_cls = TorchDiagGaussian

    def _forward(self, batch: dict[str, Any], **kwargs: Any) -> dict[str, Any]:
        mean = torch.tanh(self._network(self.actor, batch[Columns.OBS]))
        return {Columns.ACTION_DIST_INPUTS: torch.cat([mean, self.actor[-1].expand_as(mean)], -1)}

    def compute_values(self, batch: dict[str, Any], embeddings: Any = None) -> torch.Tensor:
        return self._network(self.critic, batch[Columns.OBS]).squeeze(-1)

    def _network(self, flat: torch.Tensor, x: torch.Tensor) -> torch.Tensor:
        for layer, (weights, biases) in enumerate(mlp.layers(flat, self.sizes)):
            x = (torch.tanh(x) if layer else x) @ weights + biases
        return x

    def make_actor(self, rng: np.random.Generator, steps: int, rows: int) -> GaussianActor:
        noise = rng.standard_normal((steps, rows), np.float32)
        return GaussianActor(self.actor.detach().numpy(), self.sizes, noise)

    def named_weights(self) -> dict[str, NDArray[np.float32]]:
        """Layer by layer; a layer computes x @ weight + bias."""
        actor, critic = (flat.detach().cpu().numpy().copy() for flat in (self.actor, self.critic))
        named = {"log_std": actor[-1:]}
        for network, flat in (("actor", actor), ("critic", critic)):
            for layer, (weights, biases) in enumerate(mlp.layers(flat, self.sizes)):
                named |= {f"{network}.weight{layer}": weights, f"{network}.bias{layer}": biases}
        return named


def _orthogonal(
    rng: np.random.Generator, sizes: mlp.Sizes, gain: float, head_gain: float
) -> NDArray[np.float32]:
    """In float64, so that LAPACK's differences between CPUs vanish in the rounding."""
    flat = np.zeros(mlp.parameter_count(sizes), np.float32)
    generator = torch.Generator().manual_seed(int(rng.integers(2**63)))
    for layer, (weights, _) in enumerate(mlp.layers(flat, sizes), start=2):
        matrix = torch.empty(weights.shape, dtype=torch.float64)
        torch.nn.init.orthogonal_(matrix, head_gain if layer == len(sizes) else gain, generator)
        weights[...] = matrix.numpy()
    return flat
