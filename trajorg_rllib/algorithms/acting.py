"""How the runner asks an RLModule for actions."""

from typing import Any, Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from ray.rllib.core.columns import Columns


class Actor(Protocol):
    """Acts for one module during one rollout. A row is one of its agents in one arena.

    A module offers its own through `make_actor(rng, steps, rows, **exploration)`, since a torch
    call for every step would cost more than the step.
    """

    def act(self, step: int, observations: NDArray[np.float32]) -> NDArray[Any]:
        """Actions (rows,) for observations (rows, features), which are ordered by agent."""

    def columns(self) -> dict[str, NDArray[Any]]:
        """What the learner needs besides the transitions, each (steps, rows, ...)."""


class TorchActor:
    """Acts for any RLModule, through `forward_exploration`."""

    def __init__(self, module: Any, rng: np.random.Generator) -> None:
        self.module = module
        self.steps: list[dict[str, Any]] = []
        torch.manual_seed(rng.integers(2**63))  # distributions sample from the global generator

    def act(self, step: int, observations: NDArray[np.float32]) -> NDArray[Any]:
        output = self.module.forward_exploration({Columns.OBS: torch.from_numpy(observations)})
        if Columns.ACTIONS not in output:
            inputs = output[Columns.ACTION_DIST_INPUTS]
            distribution = self.module.get_exploration_action_dist_cls().from_logits(inputs)
            actions = output[Columns.ACTIONS] = distribution.sample()
            logp = distribution.logp(actions)
            self.steps.append({Columns.ACTION_DIST_INPUTS: inputs, Columns.ACTION_LOGP: logp})
        return output[Columns.ACTIONS].numpy().reshape(-1)

    def columns(self) -> dict[str, NDArray[Any]]:
        names = self.steps[0] if self.steps else ()
        return {name: np.stack([step[name].numpy() for step in self.steps]) for name in names}
