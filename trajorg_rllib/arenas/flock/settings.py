"""Settings of the visual flock. Lengths are in disc radii, and times in steps. Light to import."""

from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from trajorg_analysis.settings.declare import Settings, setting
from trajorg_analysis.studies.record_format import STUDY_FILE
from trajorg_rllib.plugins import checked_name, find
from trajorg_rllib.study.system import System

MAX_AGENTS = 1_000
MAX_STORED = 250_000_000  # sensor readings of one training simulation: 2 GB
MAX_WEIGHTS = 50_000_000  # of all networks together
MAX_TEST_STEPS = 2_000_000  # over all test simulations
MAX_RECORDED = 20_000_000  # points of the kept trajectories
REWARDS = {
    "opacity": "trajorg_rllib.arenas.flock.rewards:opacity_reward",
    "entropy": "trajorg_rllib.arenas.flock.rewards:entropy_reward",
}
Box = Annotated[float, Field(gt=0, le=1e9)] | Literal["drawn"]


class FlockArenaSettings(Settings):
    agents: int = setting(50, "N, the discs in the flock.", "paper", ge=2, le=MAX_AGENTS)
    episode_length: int = setting(250, "Steps of one simulation.", "paper", ge=1)
    box: Box = setting("drawn", "Side of the starting box; drawn: from U(N, 5N).", "paper")
    speed: float = setting(10.0, "v0, the distance covered in a step.", "paper", gt=0, le=1e6)
    speed_change: float = setting(2.0, "Δv of the slow and the fast move.", "paper", ge=0)
    turn: float = setting(0.2, "Δθ of a turn, in radians.", "paper", ge=0, le=3.2)
    sensors: int = setting(40, "Equal sectors of the view.", "paper", ge=2, le=1024)
    memory: int = setting(2, "Views in the state, newest first.", "paper", ge=1, le=1024)
    reward: str = setting(
        "opacity", "opacity, entropy, or a function of your own as package:function.", "paper"
    )
    turn_cost: float = setting(0.1, "What the entropy reward takes off for a turn.", ge=0)
    utilitarian: bool = setting(False, "Give every agent the flock's mean reward.", "paper")

    @property
    def inputs(self) -> int:
        return self.memory * self.sensors

    def reward_function(self) -> Callable[[Any], Any]:
        return find(self.reward, REWARDS)

    @field_validator("reward")
    @classmethod
    def _check_reward(cls, name: str) -> str:
        name = checked_name(name, REWARDS)
        if name not in REWARDS and not callable(find(name, REWARDS)):
            raise ValueError("should name a function")
        return name

    @model_validator(mode="after")
    def _check_speeds(self) -> Self:
        if self.speed_change > self.speed:
            raise ValueError("speed_change is above speed, so the slow move would go backwards")
        return self


class DQNSettings(Settings):
    simulations: int = setting(10_000, "Training simulations; 0 only tests.", "paper", ge=0)
    temperature: float = setting(10.0, "T0, the first Boltzmann temperature.", "paper", gt=0)
    cooling: float = setting(10.0, "k in T = T0 exp(−k s / simulations).", "paper", ge=0, le=100)
    symmetric: bool = setting(True, "Average Q with its mirror image (eq. 8).")
    decentralised: bool = setting(False, "Give each agent a network of its own.", "paper")
    hidden: tuple[Annotated[int, Field(ge=1, le=4096, strict=True)], ...] = setting(
        (64, 64), "Widths of the hidden layers (ReLU).", min_length=1, max_length=16
    )
    lr: float = setting(5e-4, "Adam's learning rate.", gt=0)
    gamma: float = setting(0.9, "Discount.", ge=0, lt=1)
    minibatches: int = setting(25, "Adam steps over one shuffled pass of a simulation.", ge=1)
    weights: str | None = setting(
        None, "Start from these: a study of one run, STUDY/RUN, or a run's weights.npz."
    )

    @field_validator("weights")
    @classmethod
    def _make_absolute(cls, source: str | None) -> str | None:
        if source is None:
            return None
        path = Path(source).expanduser().absolute()  # trials work in folders of their own
        if not path.is_file() and not any(
            (f / STUDY_FILE).is_file() for f in (path, *path.parents)
        ):
            raise ValueError("should be a study folder, STUDY/RUN or a weights file")
        return str(path)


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


FLOCK = System(FlockSettings, "trajorg_rllib.systems.flock_job:start_flock", kind="flock")
