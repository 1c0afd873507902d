"""What a runner collects: transitions as a few arrays, with no object per step."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from trajorg_analysis.jit import kernel
from trajorg_rllib.arenas.agents import action_layout
from trajorg_rllib.arenas.batched import BatchedArena


@dataclass
class Rollout:
    observations: NDArray[np.float32]  # (steps, agents, arenas, features)
    next_observations: NDArray[np.float32]  # the same, after the step and before any restart
    actions: NDArray[Any]  # (steps, agents, arenas, n), in the networks' units and not clipped
    rewards: NDArray[np.float64]  # (steps, agents, arenas)
    acted: NDArray[np.bool_]  # (steps, agents, arenas): the agent was present before the step
    stays: NDArray[np.bool_]  # the same, after the step and before any restart
    terminated: NDArray[np.bool_]  # (steps, arenas)
    ended: NDArray[np.bool_]  # (steps, arenas): terminated or truncated
    returns: NDArray[np.float64]  # (episodes that ended, agents), in order of ending
    lengths: NDArray[np.int64]  # (episodes that ended,)
    # By module and name, from `Actor.columns`: (steps, the module's agents, arenas, ...)
    columns: dict[str, dict[str, NDArray[Any]]] = field(default_factory=dict)

    @classmethod
    def empty(cls, steps: int, arena: BatchedArena) -> Self:
        shape = steps, arena.agents, arena.arenas
        vector, action_type = action_layout(arena.roster)
        # The allocator keeps one large block for the next rollout. Two it would give back to the
        # system, and fetching their pages again took a fifth of the flock's time.
        before, after = np.empty((2, steps, *arena.observations.shape), np.float32)
        return cls(
            observations=before,
            next_observations=after,
            actions=np.zeros((*shape, *(vector or (1,))), action_type),
            rewards=np.empty(shape),
            acted=np.empty(shape, np.bool_),
            stays=np.empty(shape, np.bool_),
            terminated=np.empty((steps, arena.arenas), np.bool_),
            ended=np.empty((steps, arena.arenas), np.bool_),
            returns=np.empty((0, arena.agents)),
            lengths=np.empty(0, np.int64),
        )

    @classmethod
    def side_by_side(cls, parts: Sequence[Self]) -> Self:
        """Several runners' rollouts, as if from one batch of arenas."""
        by_agent = ["observations", "next_observations", "actions", "rewards", "acted", "stays"]
        axes = dict.fromkeys(by_agent, 2) | {"terminated": 1, "ended": 1}
        axes |= {"returns": 0, "lengths": 0}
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

    def cuts(self) -> NDArray[np.bool_]:
        """(steps, arenas): the steps that the next row does not continue, the last among them."""
        cuts = self.ended.copy()
        cuts[-1] = True
        return cuts

    def bootstrapped(self, agents: slice | list[int]) -> NDArray[np.bool_]:
        """(steps, those agents, arenas): the cuts after which an agent could have earned more."""
        return (self.cuts() & ~self.terminated)[:, None] & self.stays[:, agents]


@kernel
def finish_episodes(
    rewards: NDArray[np.float64],
    ended: NDArray[np.bool_],
    running_returns: NDArray[np.float64],
    running_lengths: NDArray[np.int64],
) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    """The returns and lengths of the episodes that ended.

    Those of the episodes under way, (agents, arenas) and (arenas,), are carried on in place.
    """
    steps, agents, arenas = rewards.shape
    returns, lengths = np.empty((ended.sum(), agents)), np.empty(ended.sum(), np.int64)
    episode = 0
    for step in range(steps):
        for arena in range(arenas):
            running_lengths[arena] += 1
            for agent in range(agents):
                running_returns[agent, arena] += rewards[step, agent, arena]
            if not ended[step, arena]:
                continue
            for agent in range(agents):
                returns[episode, agent] = running_returns[agent, arena]
                running_returns[agent, arena] = 0
            lengths[episode] = running_lengths[arena]
            running_lengths[arena] = 0
            episode += 1
    return returns, lengths
