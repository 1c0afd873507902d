"""A user's own arena, in which the right cross-play is known."""

import numpy as np
from gymnasium.spaces import Box, Discrete

from trajorg_rllib import BatchedArena, Settings, setting


class CorridorSettings(Settings):
    prize: float = setting(1.0, "For each of four steps on which both keep to the same hand.")
    eyes: int = setting(2, "Numbers that an agent sees.")
    walkers: int = setting(2, "Agents.")
    fragile: bool = setting(False, "Raise an error when two collide.")


class Corridor(BatchedArena):
    """Walkers pass each other if all keep left, or all keep right."""

    settings_type = CorridorSettings

    def __init__(self, settings, arenas, rng):
        names = ["north", "south", "third"][: settings.walkers]
        seen = Box(-1, 1, (settings.eyes,))
        super().__init__(
            arenas, rng, agents=names, observation_space=seen, action_space=Discrete(2)
        )
        self.settings, self.steps = settings, np.zeros(arenas, int)

    def restart(self, which):
        self.steps[which] = 0
        self.positions[:, which] = self.rng.uniform(0.3, 0.7, (self.agents, which.sum(), 2))

    def step(self, actions):
        passes = (actions == actions[0]).all(axis=0)
        if self.settings.fragile and not passes.all():
            raise RuntimeError("they collided")
        self.positions[..., 0] += 0.1 * (actions - 0.5)
        self.rewards[...] = self.settings.prize * passes
        self.steps += 1
        self.truncated[...] = self.steps >= 4

    def metrics(self):
        return {"speed": np.full(self.arenas, 7.0)}  # called like one of the indices
