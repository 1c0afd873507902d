"""PPO's actor network as a policy, without torch."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete
from numpy.typing import NDArray

from trajorg_rllib.dense.mlp import RELU, TANH, predict
from trajorg_rllib.policies.agent import AgentPolicy, Arrays, check_sizes, flat_layers, to_bounds

ACTIVATIONS = {"tanh": TANH, "relu": RELU}


class ActorPolicy(AgentPolicy):
    """The mean action, or the likeliest choice."""

    def __init__(self, about: Mapping[str, Any], arrays: Arrays) -> None:
        super().__init__(about, arrays)
        actor, sizes = flat_layers(arrays, "actor")
        check_sizes(self, sizes)
        self._network = actor, sizes, ACTIVATIONS[about["activation"]]

    def _decide(self, inputs: NDArray[np.float32], draws: NDArray[np.float64]) -> NDArray[Any]:
        if isinstance(self.action_space, Discrete):
            return predict(*self._network, inputs).argmax(axis=1, keepdims=True)
        return to_bounds(predict(*self._network, inputs, squash=True), self.bounds)
