"""A whole two-agent arena: `trajorg run examples/escort.yaml --out escort`.

Two agents steer through the unit square, and earn most when they keep a set distance.
"""

import numpy as np
from gymnasium.spaces import Box

from trajorg_rllib import BatchedArena, Settings, setting


class EscortSettings(Settings):
    distance: float = setting(0.3, "The distance that earns most.", ge=0, le=1)
    episode_length: int = setting(40, "Steps of an episode.", ge=1)


class EscortArena(BatchedArena):
    settings_type = EscortSettings

    def __init__(self, settings, arenas, rng):
        spaces = {"observation_space": Box(-2, 2, (4,)), "action_space": Box(-1, 1, (1,))}
        super().__init__(arenas, rng, agents=2, **spaces)
        self.settings = settings
        self.steps = np.zeros(arenas, int)  # every array attribute is checkpointed

    def restart(self, which):
        self.positions[:, which] = self.rng.uniform(0.3, 0.7, (2, which.sum(), 2))
        self.headings[:, which] = self.rng.uniform(0, 2 * np.pi, (2, which.sum()))
        self.steps[which] = 0
        self._observe()

    def step(self, actions):  # (agents, arenas)
        self.headings += actions
        forward = np.stack([np.cos(self.headings), np.sin(self.headings)], axis=-1)
        self.positions[...] = (self.positions + 0.04 * forward).clip(0, 1)
        distance = np.linalg.norm(self.positions[0] - self.positions[1], axis=-1)
        self.rewards[...] = -abs(distance - self.settings.distance) / self.settings.episode_length
        self.steps += 1
        self.truncated[...] = self.steps >= self.settings.episode_length
        self._observe()

    def _observe(self):
        """The partner and the square's centre, each as (ahead, to the left)."""
        own = self.positions[..., 0] + 1j * self.positions[..., 1]
        seen = np.stack([own[::-1] - own, 0.5 + 0.5j - own], axis=-1)
        self.observations[...] = (seen * np.exp(-1j * self.headings)[..., None]).view(float)
