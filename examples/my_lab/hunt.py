"""A predator and two prey in a periodic box: `trajorg run examples/hunt.yaml --out hunt`."""

import numpy as np
from gymnasium.spaces import Box

from trajorg_rllib import BatchedArena, Region, Settings, setting

OTHERS = [[1, 2], [0, 2], [0, 1]]  # whom each agent sees


class HuntSettings(Settings):
    predator_speed: float = setting(0.04, "The predator's top speed, in sides a step.", gt=0)
    prey_speed: float = setting(0.03, "The prey's top speed.", gt=0)
    noise: float = setting(0.01, "Rotational diffusion, in radians squared a step.", ge=0)
    reach: float = setting(0.05, "A prey closer than this is caught.", gt=0)
    episode_length: int = setting(60, "Steps of a full episode.", ge=1)


class Hunt(BatchedArena):
    settings_type = HuntSettings
    region = Region.rectangle(0, 0, 1, 1, periodic=True)

    def __init__(self, settings, arenas, rng):
        super().__init__(
            arenas,
            rng,
            agents=["predator", "prey_0", "prey_1"],
            observation_space=Box(-1, 1, (10,)),
            action_space=Box(np.float32([-0.5, 0]), np.float32([0.5, 1])),  # turn, share of speed
        )
        self.settings = settings
        self.top_speeds = np.array([settings.predator_speed, *[settings.prey_speed] * 2])
        self.steps = np.zeros(arenas, int)  # every array attribute is checkpointed

    def restart(self, which):
        self.positions[:, which] = self.rng.random((3, which.sum(), 2))
        self.headings[:, which] = self.rng.uniform(0, 2 * np.pi, (3, which.sum()))
        self.steps[which] = 0
        self.observe()

    def step(self, actions):  # (agents, arenas, 2)
        kicks = self.rng.normal(0, np.sqrt(2 * self.settings.noise), self.headings.shape)
        self.headings += actions[..., 0] + kicks
        strides = actions[..., 1] * self.top_speeds[:, None] * self.present
        forward = np.stack([np.cos(self.headings), np.sin(self.headings)], axis=-1)
        self.positions[...] = (self.positions + strides[..., None] * forward) % 1

        distances = abs(self.offsets()[0])  # from the predator: (prey, arenas)
        caught = self.present[1:] & (distances < self.settings.reach)
        nearness = self.present[1:] * (0.7 - distances) / 50  # a hint, so that learning starts
        self.rewards[0] = caught.sum(axis=0) - 0.02 + nearness.max(axis=0)
        self.rewards[1:] = 0.02 * self.present[1:] - nearness - caught
        self.present[1:] &= ~caught  # a prey that is caught leaves the episode

        self.steps += 1
        self.terminated[...] = ~self.present[1:].any(axis=0)
        self.truncated[...] = self.steps >= self.settings.episode_length
        self.observe()

    def offsets(self):
        """To the others' nearest images, as complex numbers: (agents, others, arenas)."""
        between = (self.positions[OTHERS] - self.positions[:, None] + 0.5) % 1 - 0.5
        return between[..., 0] + 1j * between[..., 1]

    def observe(self):
        """Each other agent's bearing, distance and heading, or zeros once it has been caught."""
        offsets, own = self.offsets(), self.headings[:, None]
        bearings, headings = np.angle(offsets) - own, self.headings[OTHERS] - own
        angles = [trig(angle) for angle in (bearings, headings) for trig in (np.cos, np.sin)]
        seen = np.stack([abs(offsets), *angles]) * self.present[OTHERS]
        self.observations[...] = np.hstack(seen).swapaxes(1, 2)  # (agents, arenas, 10)

    def metrics(self):
        return {"caught": (~self.present).sum(axis=0), "steps": self.steps}
