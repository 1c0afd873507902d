"""A batch of one arena as an RLlib MultiAgentEnv."""

from collections.abc import Iterable, Mapping
from typing import Any, ClassVar

import numpy as np
from ray.rllib.env.multi_agent_env import MultiAgentEnv

from trajorg_rllib.arenas.agents import as_vectors, checked_action
from trajorg_rllib.arenas.batched import BatchedArena, arena_maker, begin_episodes, empty_actions


class ArenaEnv(MultiAgentEnv):
    """An arena for any RLlib algorithm. A subclass names its `arena_type`.

    Parameters
    ----------
    config
        The arena's settings, as a dict.

    Each agent's `info` holds the arena's `metrics` for the episode so far. An agent that leaves
    is reported as terminated; what it earns after that is not, since RLlib cannot take it.
    """

    arena_type: ClassVar[type[BatchedArena]]

    def __init__(self, config: Mapping[str, Any] | None = None) -> None:
        super().__init__()
        self.make_arena = arena_maker(self.arena_type, config)
        self.arena = self.make_arena(1, np.random.default_rng())
        roster = self.arena.roster
        self.possible_agents = [agent.name for agent in roster]
        self.agents = list(self.possible_agents)
        self.observation_spaces = {agent.name: agent.observation_space for agent in roster}
        self.action_spaces = {agent.name: agent.action_space for agent in roster}
        self._running = False

    def reset(
        self, *, seed: int | None = None, options: Mapping[str, Any] | None = None
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        """`options` sets the scene: `positions`, `headings` and what else the arena takes."""
        super().reset(seed=seed)
        if seed is not None:
            self.arena = self.make_arena(1, np.random.default_rng(seed))
        begin_episodes(self.arena)
        if options:
            self.arena.set_scene(options)
        self._running = True
        present = self._present()
        self.agents = list(present)
        return self._observations(present), self._infos(present)

    def step(self, action_dict: Mapping[str, Any]) -> tuple[dict[str, Any], ...]:
        if not self._running:
            raise RuntimeError("no episode is under way: call reset first")
        arena, acting = self.arena, self._present()
        actions = empty_actions(arena)
        for name, number in acting.items():
            action = checked_action(arena.roster[number], action_dict[name])
            as_vectors(actions)[number, 0, : len(action)] = action
        arena.step(actions)

        terminated, truncated = bool(arena.terminated[0]), bool(arena.truncated[0])
        self._running = not (terminated or truncated)
        staying = self._present()
        told = acting | staying
        self.agents = list(staying if self._running else told)
        return (
            self._observations(told),
            {name: float(arena.rewards[number, 0]) for name, number in told.items()},
            {name: terminated or name not in staying for name in told} | {"__all__": terminated},
            dict.fromkeys([*told, "__all__"], truncated),
            self._infos(told),
        )

    def _present(self) -> dict[str, int]:
        """The agents that are in the episode, each with its place in the arena's arrays."""
        numbers: Iterable[int] = np.flatnonzero(self.arena.present[:, 0]).tolist()
        return {self.possible_agents[number]: number for number in numbers}

    def _observations(self, agents: dict[str, int]) -> dict[str, Any]:
        seen, roster = self.arena.observations[:, 0].astype(np.float32), self.arena.roster
        return {name: seen[number, : roster[number].features] for name, number in agents.items()}

    def _infos(self, agents: dict[str, int]) -> dict[str, dict[str, Any]]:
        metrics = {
            key: np.broadcast_to(values, (self.arena.agents, 1))[:, 0].tolist()
            for key, values in self.arena.metrics().items()
        }
        return {
            name: {key: values[number] for key, values in metrics.items()}
            for name, number in agents.items()
        }
