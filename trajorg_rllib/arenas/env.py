"""A batch of one arena as an RLlib MultiAgentEnv."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from gymnasium.spaces import Discrete
from ray.rllib.env.multi_agent_env import MultiAgentEnv

from trajorg_analysis.settings.validation import validate
from trajorg_rllib.arenas.batched import BatchedArena, agent_names


class ArenaEnv(MultiAgentEnv):
    """A subclass names its `arena_type`. `config` is a dict of that arena's settings."""

    arena_type: ClassVar[type[BatchedArena]]

    def __init__(self, config: Mapping[str, Any] | None = None) -> None:
        super().__init__()
        self._config = config
        self.arena = self.make_arena(config, 1, np.random.default_rng())
        self.possible_agents = agent_names(self.arena.agents)
        self.agents = list(self.possible_agents)
        self.observation_spaces = dict.fromkeys(self.agents, self.arena.observation_space)
        self.action_spaces = dict.fromkeys(self.agents, self.arena.action_space)
        self._running = False

    @classmethod
    def make_arena(
        cls, config: Mapping[str, Any] | None, arenas: int, rng: np.random.Generator
    ) -> BatchedArena:
        settings = validate(cls.arena_type.settings_type, dict(config or {}), "arena")
        return cls.arena_type(settings, arenas, rng)  # type: ignore[call-arg, arg-type]

    def reset(
        self, *, seed: int | None = None, options: Mapping[str, Any] | None = None
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        """`options` sets the scene: `positions`, `headings` and what else the arena takes."""
        super().reset(seed=seed)
        if seed is not None:
            self.arena = self.make_arena(self._config, 1, np.random.default_rng(seed))
        self.arena.restart(np.ones(1, np.bool_))
        if options:
            self.arena.set_scene(options)
        self._running = True
        return self._observations(), {agent: {} for agent in self.agents}

    def step(self, action_dict: Mapping[str, Any]) -> tuple[dict[str, Any], ...]:
        if not self._running:
            raise RuntimeError("no episode is under way: call reset first")
        actions = np.array([np.asarray(action_dict[agent]).item() for agent in self.agents])
        space = self.arena.action_space
        valid = ~np.isnan(actions)  # the arena clips a real action
        if isinstance(space, Discrete):
            valid = np.isin(actions, range(int(space.n)))
        if not valid.all():
            raise ValueError(f"{actions[~valid][0]} is not an action in {space}")
        self.arena.step(actions.astype(space.dtype)[:, None])
        terminated, truncated = bool(self.arena.terminated[0]), bool(self.arena.truncated[0])
        self._running = not (terminated or truncated)
        everyone = [*self.agents, "__all__"]
        return (
            self._observations(),
            dict(zip(self.agents, self.arena.rewards[:, 0].tolist(), strict=True)),
            dict.fromkeys(everyone, terminated),
            dict.fromkeys(everyone, truncated),
            {agent: {} for agent in self.agents},
        )

    def _observations(self) -> dict[str, Any]:
        return dict(zip(self.agents, self.arena.observations[:, 0].copy(), strict=True))
