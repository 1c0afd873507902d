"""The visual flock as a system: its arena, DQN and its tests. Light to import."""

from itertools import pairwise
from typing import Literal, Self

from pydantic import model_validator

from trajorg_analysis.settings.declare import Settings, setting
from trajorg_rllib.algorithms.dqn.settings import DQNSettings
from trajorg_rllib.arenas.flock.settings import MAX_AGENTS, Box, FlockArenaSettings
from trajorg_rllib.systems.base import System

MAX_STORED = 250_000_000  # sensor readings of one training simulation: 2 GB
MAX_WEIGHTS = 50_000_000  # of all networks together
MAX_TEST_STEPS = 2_000_000  # over all test simulations
MAX_RECORDED = 20_000_000  # points of the kept trajectories


class FlockTestSettings(Settings):
    policy: Literal["learned", "planner", "straight", "random"] = setting(
        "learned", "learned, or one that needs no training: planner, straight or random."
    )
    planner_depth: int = setting(4, "Moves that the planner looks ahead.", ge=1, le=6)
    simulations: int = setting(20, "Greedy test simulations.", ge=1)
    agents: int | None = setting(
        None, "Agents in a test; null: as in the arena.", ge=2, le=MAX_AGENTS
    )
    episode_length: int | None = setting(None, "Steps of a test; null: as in the arena.", ge=1)
    box: Box | None = setting(None, "A side, or drawn; null: as in the arena.")
    link: float = setting(25.0, "Agents closer than this are in one cluster.", gt=0)
    recorded: int = setting(1, "Test simulations whose trajectories are kept.", ge=1)


class FlockSettings(Settings):
    arena: FlockArenaSettings = FlockArenaSettings()
    dqn: DQNSettings = DQNSettings()
    test: FlockTestSettings = FlockTestSettings()

    @property
    def trains(self) -> bool:
        return self.test.policy == "learned" and self.dqn.simulations > 0

    @property
    def networks(self) -> int:
        return self.arena.agents if self.dqn.decentralised else 1

    @property
    def test_arena(self) -> FlockArenaSettings:
        """The arena of the test simulations, which score every policy by the opacity reward."""
        changes = self.test.model_dump(
            include={"agents", "episode_length", "box"}, exclude_none=True
        )
        return self.arena.model_copy(update=changes | {"reward": "opacity", "utilitarian": False})

    @model_validator(mode="after")
    def _check_sizes(self) -> Self:
        arena, dqn = self.arena, self.dqn
        if self.test.policy == "learned" and not dqn.simulations and not dqn.weights:
            raise ValueError("dqn.simulations is 0, so dqn.weights must name the networks to test")
        transitions = arena.episode_length * arena.agents
        if self.trains and transitions * arena.inputs > MAX_STORED:
            raise ValueError(
                "arena: agents × episode_length × memory × sensors is over the limit of "
                f"{MAX_STORED:,}; test.episode_length can be longer than the arena's"
            )
        if (
            self.networks * sum(a * b for a, b in pairwise((arena.inputs, *dqn.hidden)))
            > MAX_WEIGHTS
        ):
            raise ValueError(f"the networks would have over {MAX_WEIGHTS:,} weights")
        if self.test.simulations * self.test_arena.episode_length > MAX_TEST_STEPS:
            raise ValueError(
                f"test: simulations × episode_length is over the limit of {MAX_TEST_STEPS:,}"
            )
        tested = self.test_arena
        if (
            min(self.test.recorded, self.test.simulations) * tested.agents * tested.episode_length
            > MAX_RECORDED
        ):
            raise ValueError(
                f"test: recorded × agents × episode_length is over the limit of {MAX_RECORDED:,}"
            )
        return self


FLOCK = System(FlockSettings, "trajorg_rllib.systems.flock_job:FlockJob", kind="flock")
