"""Tiny arenas, envs and modules whose right answers are known, and tools to train on them."""

from contextlib import closing
from typing import Literal

import numpy as np
import torch
from gymnasium.spaces import Box, Discrete
from ray.rllib.env.multi_agent_env import MultiAgentEnv

from trajorg_rllib import ActorCritic, BatchedArena, Region, Settings, setting
from trajorg_rllib.study.config import load_config

REAL = Box(np.float32([-5, 10]), np.float32([5, 20]))
NAMES = ["hawk", "dove_0", "dove_1"]


class SignalSettings(Settings):
    actions: Literal["real", "choice", "unlike"] = setting("real", "In `unlike` the hawk chooses.")
    offset: float = setting(0.0, "Added to the observations.")
    stake: float = setting(1.0, "Multiplies the rewards.")
    leaving: float = setting(0.0, "The chance that the last dove leaves at a step.")


class Signal(BatchedArena):
    """Each agent sees ±1 for 4 steps. It should choose 2 or 1, or answer (±3, 15 ± 2)."""

    settings_type = SignalSettings
    region = Region.box(0, 0, 0, 1, 1, 1)

    def __init__(self, settings, arenas, rng):
        spaces = {"real": [REAL] * 3, "choice": [Discrete(3)] * 3}
        self.spaces = spaces.get(settings.actions, [Discrete(3), REAL, REAL])
        hawk_sees = 3 if settings.actions == "unlike" else 2
        seen = [Box(-np.inf, np.inf, (size,)) for size in (hawk_sees, 2, 2)]
        super().__init__(
            arenas, rng, agents=NAMES, observation_space=seen, action_space=self.spaces
        )
        self.settings, self.steps = settings, np.zeros(arenas, int)
        self.signals = np.zeros((3, arenas))

    def restart(self, which):
        self.steps[which] = 0
        self.positions[:, which] = self.rng.random((3, which.sum(), 3))
        self.signal(which)

    def signal(self, which):
        self.signals[:, which] = self.rng.choice([-1, 1], (3, which.sum()))
        self.observations[..., 0] = self.signals + self.settings.offset

    def step(self, actions):
        for agent, space in enumerate(self.spaces):
            own, signals = actions[agent].reshape(self.arenas, -1), self.signals[agent]
            if space == REAL:
                assert (own >= REAL.low).all() and (own <= REAL.high).all()
                miss = (own[:, 0] - 3 * signals) ** 2 + (own[:, 1] - 15 - 2 * signals) ** 2
            else:
                miss = 10.0 * (own[:, 0] != np.where(signals > 0, 2, 1))
            self.rewards[agent] = -self.settings.stake * miss / 10 * self.present[agent]
        self.present[2] &= self.rng.random(self.arenas) >= self.settings.leaving
        self.steps += 1
        self.truncated[...] = self.steps >= 4
        self.signal(np.ones(self.arenas, bool))

    def metrics(self):
        return {"stayed": self.present, "never": np.full(self.arenas, np.nan)}


class Script(BatchedArena):
    """Two agents see the step's number, from 0, and earn it plus 1. The second leaves after its
    first step. The first episode is cut short after 3 steps, and later ones end for good after 2.
    """

    def __init__(self, settings, arenas, rng):
        spaces = {"observation_space": Box(0, 9, (1,)), "action_space": Discrete(2)}
        super().__init__(arenas, rng, agents=2, **spaces)
        self.episodes = np.zeros(arenas, int)

    def restart(self, which):
        self.episodes[which] += 1
        self.observations[:, which] = 0

    def step(self, actions):
        self.observations += 1
        self.rewards[...] = self.observations[..., 0]
        self.present[1] = False
        self.truncated[...] = (self.episodes == 1) & (self.observations[0, :, 0] == 3)
        self.terminated[...] = (self.episodes > 1) & (self.observations[0, :, 0] == 2)


class BreaksLate(Script):
    def step(self, actions):
        super().step(actions)
        if self.episodes.max() > 20:
            raise KeyError("late")


class Sine(ActorCritic):
    def activate(self, x):
        return torch.sin(3 * x)


class Corridor(MultiAgentEnv):
    """Walkers 0 and 1 start at random, and leave at cell 4. It is cut short after 6 steps."""

    def __init__(self, config=None):
        super().__init__()
        self.config = config or {}
        self.possible_agents = self.agents = [0, 1]
        self.observation_spaces = dict.fromkeys(self.agents, Discrete(5))
        self.action_spaces = dict.fromkeys(self.agents, Discrete(2))

    def reset(self, *, seed=None, options=None):
        self.rng, self.steps = np.random.default_rng(seed), 0
        self.cells = dict(enumerate(self.rng.integers(3, size=2).tolist()))
        return dict(self.cells), {}

    def step(self, actions):
        assert set(actions) == {agent for agent, cell in self.cells.items() if cell < 4}
        self.steps += 1
        for agent, action in actions.items():
            self.cells[agent] += action
        seen = {agent: self.cells[agent] for agent in actions}
        if self.config.get("in_turns"):
            seen.popitem()
        done = {agent: self.cells[agent] == 4 for agent in actions}
        rewards = {agent: self.rng.normal(-1, 0.01) for agent in actions}
        return (
            seen,
            rewards,
            done | {"__all__": all(done.values())},
            {"__all__": self.steps == 6},
            {},
        )


def corridor_positions(env):
    return {agent: (cell, agent) for agent, cell in env.cells.items()}


def start(config, *changes, seed=0):
    """The checked job of a config's first run."""
    loaded = load_config(config, changes)
    settings = loaded.system.settings.model_validate(loaded.runs[0].settings)
    loaded.system.check(settings)
    return loaded.system.start(settings, seed)


def finish(job):
    with closing(job):
        while job.progress < 1:
            job.advance()
        return job.finish()


def assert_same(first, second):
    np.testing.assert_equal(first.weights, second.weights)
    assert first.metrics == second.metrics
    assert all(table.equals(second.tables[name]) for name, table in first.tables.items())
