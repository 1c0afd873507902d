"""One policy's actor and critic, as an RLModule."""

from typing import Any

import numpy as np
import torch
from gymnasium.spaces import Discrete
from numpy.typing import NDArray
from ray.rllib.core.columns import Columns
from ray.rllib.core.rl_module.apis import ValueFunctionAPI
from ray.rllib.core.rl_module.torch import TorchRLModule

from trajorg_rllib.algorithms.ppo.actors import Network
from trajorg_rllib.dense import mlp
from trajorg_rllib.policies.actor import ACTIVATIONS
from trajorg_rllib.policies.agent import Arrays, flat_layers, named_layers
from trajorg_rllib.streams import stream


class ActorCritic(TorchRLModule, ValueFunctionAPI):
    """Two networks, each one flat parameter that torch and the fused update share.

    For real actions, the mean is tanh of the actor's output, where ±1 stands for the bounds, and
    a log σ for each ends the actor's parameter. For a choice, the outputs are logits.

    A subclass may override `activate`, `_forward` or `compute_values`. It is then trained, and
    acts, through torch. `model_config` has `hidden`, `activation`, `hidden_gain`, `head_gain`,
    `initial_log_std`, `seed` and `index`.
    """

    def setup(self) -> None:
        config, space = self.model_config, self.action_space
        self.is_discrete = isinstance(space, Discrete)
        outputs = int(space.n) if self.is_discrete else space.shape[0]
        trunk = [self.observation_space.shape[0], *config["hidden"]]
        self.sizes = {"actor": np.array([*trunk, outputs]), "critic": np.array([*trunk, 1])}
        rng = stream(config["seed"], "weights", config["index"])
        gain = config["hidden_gain"]
        actor = _orthogonal(rng, self.sizes["actor"], gain, config["head_gain"])
        critic = _orthogonal(rng, self.sizes["critic"], gain, gain)
        if not self.is_discrete:
            actor = np.append(actor, np.full(outputs, config["initial_log_std"], np.float32))
        self.actor = torch.nn.Parameter(torch.tensor(actor))
        self.critic = torch.nn.Parameter(torch.tensor(critic))
        self._views: dict[str, NDArray[np.float32]] = {}

    def activate(self, x: torch.Tensor) -> torch.Tensor:
        """What follows each hidden layer."""
        return getattr(torch, self.model_config["activation"])(x)

    def _forward(self, batch: dict[str, Any], **kwargs: Any) -> dict[str, Any]:
        outputs = self._run("actor", batch[Columns.OBS])
        if self.is_discrete:
            return {Columns.ACTION_DIST_INPUTS: outputs}
        log_std = self.actor[-outputs.shape[-1] :].expand_as(outputs)
        return {Columns.ACTION_DIST_INPUTS: torch.cat([torch.tanh(outputs), log_std], dim=-1)}

    def compute_values(self, batch: dict[str, Any], embeddings: Any = None) -> torch.Tensor:
        return self._run("critic", batch[Columns.OBS]).squeeze(-1)

    def _run(self, name: str, x: torch.Tensor) -> torch.Tensor:
        for layer, (weights, biases) in enumerate(
            mlp.layers(getattr(self, name), self.sizes[name])
        ):
            x = (self.activate(x) if layer else x) @ weights + biases
        return x

    def weights_of(self, name: str) -> NDArray[np.float32]:
        """A view of the parameter `actor` or `critic`, which is kept: torch is slow to make one."""
        parameter, view = self._parameters[name], self._views.get(name)
        # The module may be a copy, or someone may have given the parameter other memory.
        if view is None or view.ctypes.data != parameter.data_ptr():
            view = self._views[name] = parameter.detach().numpy()
        return view

    def network(self, name: str) -> Network:
        """The `actor` or the `critic` for the kernels. Its weights are a view of the parameter."""
        activation = ACTIVATIONS[self.model_config["activation"]]
        return self.weights_of(name), self.sizes[name], activation

    def to_arrays(self) -> dict[str, NDArray[np.float32]]:
        """Copies of the weights, layer by layer."""
        arrays: dict[str, NDArray[np.float32]] = {}
        for name in self.sizes:
            arrays |= named_layers(self.weights_of(name), self.sizes[name], name)
        if not self.is_discrete:
            arrays["log_std"] = self.weights_of("actor")[-self.sizes["actor"][-1] :].copy()
        return arrays

    def load(self, arrays: Arrays) -> None:
        """The inverse of `to_arrays`."""
        actor, critic = (flat_layers(arrays, name)[0] for name in self.sizes)
        self.weights_of("actor")[...] = np.append(actor, arrays.get("log_std", actor[:0]))
        self.weights_of("critic")[...] = critic


def is_plain(module: Any) -> bool:
    """Whether the kernels compute what `module` does. A subclass may compute something else."""
    return type(module) is ActorCritic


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
