"""A NumPy arena of any number of agents that costs next to nothing, to time the training alone."""

from typing import Literal

import numpy as np
from gymnasium.spaces import Box, Discrete

from trajorg_rllib import BatchedArena, Settings, setting

MOVES = np.array([[0, 0], [1, 0], [0, 1], [-1, 0], [0, -1]])


class SwarmSettings(Settings):
    agents: int = setting(2, "How many there are.", ge=1)
    actions: Literal["vector", "discrete"] = setting("vector", "A velocity, or one of five moves.")


class Swarm(BatchedArena):
    """Each agent earns more the nearer it is to the group's centre."""

    settings_type = SwarmSettings

    def __init__(self, settings, arenas, rng):
        self.is_discrete = settings.actions == "discrete"
        super().__init__(
            arenas,
            rng,
            agents=settings.agents,
            observation_space=Box(-1, 1, (14,)),  # as many as in capture
            action_space=Discrete(5) if self.is_discrete else Box(-1, 1, (2,)),
        )
        self.steps = np.zeros(arenas, int)

    def restart(self, which):
        self.positions[:, which] = self.rng.random((self.agents, which.sum(), 2))
        self.steps[which] = 0
        self.observe()

    def step(self, actions):
        velocities = MOVES[actions] if self.is_discrete else actions
        self.positions[...] = (self.positions + 0.02 * velocities).clip(0, 1)
        self.observe()
        self.rewards[...] = -abs(self.observations[..., :2]).sum(axis=-1)
        self.steps += 1
        self.truncated[...] = self.steps >= 100

    def observe(self):
        self.observations[..., :2] = self.positions.mean(axis=0) - self.positions
        self.observations[..., 2:4] = self.positions
