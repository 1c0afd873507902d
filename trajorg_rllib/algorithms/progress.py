"""How far a training has come, and how its last episodes went, under RLlib's keys."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trajorg_rllib.algorithms.rollout import Rollout
from trajorg_rllib.arenas.agents import Agent


class Progress:
    """It remembers the last `window` episodes."""

    def __init__(self, agents: int, window: int) -> None:
        self.window = window
        self.episodes = 0
        self.env_steps = 0
        self.agent_steps = np.zeros(agents, np.int64)
        self.returns = np.empty((0, agents))
        self.lengths = np.empty(0, np.int64)

    def add(self, rollout: Rollout) -> None:
        self.episodes += len(rollout.returns)
        self.env_steps += rollout.env_steps()
        self.agent_steps += np.count_nonzero(rollout.acted, axis=(0, 2))
        self.returns = np.concatenate([self.returns, rollout.returns])[-self.window :]
        self.lengths = np.concatenate([self.lengths, rollout.lengths])[-self.window :]

    def results(
        self, roster: Sequence[Agent], agents_of: Mapping[str, list[int]]
    ) -> dict[str, Any]:
        names = [agent.name for agent in roster]
        return episode_statistics(self.returns, self.lengths, roster, agents_of) | {
            "num_episodes_lifetime": self.episodes,
            "num_env_steps_sampled_lifetime": self.env_steps,
            "num_agent_steps_sampled_lifetime": dict(
                zip(names, self.agent_steps.tolist(), strict=True)
            ),
        }

    def get_state(self) -> dict[str, Any]:
        return deepcopy(vars(self))

    def set_state(self, state: Mapping[str, Any]) -> None:
        vars(self).update(deepcopy(state))


def episode_statistics(
    returns: NDArray[np.float64],
    lengths: NDArray[np.int64],
    roster: Sequence[Agent],
    agents_of: Mapping[str, list[int]],
) -> dict[str, Any]:
    """For `returns` (episodes, agents), or NaN before the first episode has ended.

    As in RLlib, the return of an episode or of a module is the sum over its agents.
    """
    if not len(returns):
        returns, lengths = np.full((1, len(roster)), np.nan), np.full(1, np.nan)
    results: dict[str, Any] = {}
    for name, values in (("episode_return", returns.sum(axis=1)), ("episode_len", lengths)):
        results[f"{name}_mean"] = float(values.mean())
        results[f"{name}_min"] = float(values.min())
        results[f"{name}_max"] = float(values.max())
    means = returns.mean(axis=0)
    results["agent_episode_returns_mean"] = {
        agent.name: float(mean) for agent, mean in zip(roster, means, strict=True)
    }
    results["module_episode_returns_mean"] = {
        module_id: float(means[agents].sum()) for module_id, agents in agents_of.items()
    }
    return results
