"""How the runner asks an RLModule for actions."""

from typing import Any, Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from ray.rllib.core.columns import Columns


class Actor(Protocol):
    """Acts for one module during one rollout. A row is one of its agents in one arena.

    Our own modules have Actors in Numba, since a torch call would cost more than the step.
    """

    def act(self, step: int, observations: NDArray[np.float32]) -> NDArray[Any]:
        """Actions (rows, n) for observations (rows, features), which are ordered by agent.

        Real actions are in the network's units, in which ±1 are their bounds.
        """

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
        inputs = output[Columns.ACTION_DIST_INPUTS]
        distribution = self.module.get_exploration_action_dist_cls().from_logits(inputs)
        actions = output[Columns.ACTIONS] if Columns.ACTIONS in output else distribution.sample()
        logp = distribution.logp(actions)
        # A copy, since the inputs can be a view of a parameter that is about to be trained.
        self.steps.append({Columns.ACTION_DIST_INPUTS: inputs.clone(), Columns.ACTION_LOGP: logp})
        return actions.numpy(force=True).reshape(len(observations), -1)

    def columns(self) -> dict[str, NDArray[Any]]:
        return {
            name: np.stack([step[name].numpy(force=True) for step in self.steps])
            for name in self.steps[0]
        }
