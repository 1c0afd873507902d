"""What a runner collects: transitions as a few arrays, with no object per step."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from trajorg_analysis.jit import kernel
from trajorg_rllib.arenas.batched import BatchedArena


@dataclass
class Rollout:
    observations: NDArray[np.float32]  # (steps, agents, arenas, features)
    next_observations: NDArray[np.float32]  # the same, after the step and before any restart
    actions: NDArray[Any]  # (steps, agents, arenas), not clipped
    rewards: NDArray[np.float64]  # (steps, agents, arenas)
    terminated: NDArray[np.bool_]  # (steps, arenas)
    ended: NDArray[np.bool_]  # (steps, arenas): terminated or truncated
    returns: NDArray[np.float64]  # (episodes that ended, agents), in order of ending
    # By module and name, from `Actor.columns`: (steps, the module's agents, arenas, ...)
    columns: dict[str, dict[str, NDArray[Any]]] = field(default_factory=dict)

    @classmethod
    def empty(cls, steps: int, arena: BatchedArena) -> Self:
        return cls(
            observations=np.empty((steps, *arena.observations.shape), np.float32),
            next_observations=np.empty((steps, *arena.observations.shape), np.float32),
            actions=np.empty((steps, arena.agents, arena.arenas), arena.action_space.dtype),
            rewards=np.empty((steps, arena.agents, arena.arenas)),
            terminated=np.empty((steps, arena.arenas), np.bool_),
            ended=np.empty((steps, arena.arenas), np.bool_),
            returns=np.empty((0, arena.agents)),
        )

    @classmethod
    def side_by_side(cls, parts: Sequence[Self]) -> Self:
        """Several runners' rollouts, as if from one batch of arenas."""
        axes = {"observations": 2, "next_observations": 2, "actions": 2, "rewards": 2}
        axes |= {"terminated": 1, "ended": 1, "returns": 0}
        arrays = {
            name: np.concatenate([getattr(part, name) for part in parts], axis)
            for name, axis in axes.items()
        }
        columns = {
            module: {
                name: np.concatenate([part.columns[module][name] for part in parts], 2)
                for name in names
            }
            for module, names in parts[0].columns.items()
        }
        return cls(**arrays, columns=columns)

    def env_steps(self) -> int:
        return self.ended.size


@kernel
def finish_episodes(
    rewards: NDArray[np.float64], ended: NDArray[np.bool_], running: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Add `rewards` to the `running` returns (agents, arenas); give those of the ended episodes."""
    steps, agents, arenas = rewards.shape
    returns = np.empty((ended.sum(), agents))
    episode = 0
    for step in range(steps):
        for arena in range(arenas):
            for agent in range(agents):
                running[agent, arena] += rewards[step, agent, arena]
                if ended[step, arena]:
                    returns[episode, agent] = running[agent, arena]
                    running[agent, arena] = 0
            episode += ended[step, arena]
    return returns
