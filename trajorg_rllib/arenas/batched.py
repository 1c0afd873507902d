"""The batched-arena protocol: many copies of one arena as a few arrays."""

from __future__ import annotations  # so that signatures can be read without pandas

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from gymnasium.spaces import Box
from numpy.typing import ArrayLike, NDArray

from trajorg_analysis.data.region import Region as Region
from trajorg_analysis.errors import InputError
from trajorg_analysis.settings.declare import Settings as Settings
from trajorg_analysis.settings.declare import setting as setting  # for arenas of one's own
from trajorg_analysis.settings.validation import validate
from trajorg_rllib.arenas.agents import ActionSpace, Agent, Mirror, action_layout, declare_agents

if TYPE_CHECKING:
    import pandas as pd

LONGEST_EPISODE = 10_000  # steps, for an arena that states no `longest_episode`


class BatchedArena(ABC):
    """Many copies of one world, stepped together. A subclass and its `Settings` make a system.

    A subclass takes `(settings, arenas, rng)`, calls `__init__` with its spaces, and adds its own
    arrays. All that changes lives in NumPy attributes and `rng`, so checkpoints need no code.
    Training restarts an arena as soon as its episode ends. Tests step it on until the others have
    ended too, and ignore what it does.

    Parameters
    ----------
    arenas
        How many copies there are.
    rng
        The only source of chance.
    agents
        Their number, or their names. Unnamed ones are `agent_0`, `agent_1`, ...
    observation_space
        A flat Box, or a list with one for each agent. An agent whose space is shorter than the
        others' sees the first numbers of its row of `observations`.
    action_space
        A Discrete or a flat Box with finite bounds, or a list with one for each agent.
    region
        Where the agents move, if that is not the class's `region`. A box makes `positions` 3-D.
    """

    settings_type: ClassVar[type[Settings]] = Settings
    region: Region | None = Region.rectangle(0, 0, 1, 1)  # None is open space
    step_duration: float = 1.0  # time between two recorded points
    longest_episode: int | None = None  # in steps; an episode that outlasts it is an error
    take_turns: bool = False  # PPO's policies learn one at a time, unless `ppo.turns` says
    mirror: Mirror | None = None  # a symmetry, with which DQN doubles its data
    has_positions: bool = True
    test_batch: int | None = None  # the most test episodes to play side by side

    def __init__(
        self,
        arenas: int,
        rng: np.random.Generator,
        *,
        agents: int | Sequence[str],
        observation_space: Box | Sequence[Box],
        action_space: ActionSpace | Sequence[ActionSpace],
        region: Region | None = None,
    ) -> None:
        self.roster: list[Agent] = declare_agents(agents, observation_space, action_space)
        self.arenas = arenas
        self.agents = len(self.roster)
        self.rng = rng
        self.observation_space = observation_space
        self.action_space = action_space
        if region is not None:
            self.region = region
        if not isinstance(self.region, Region | None):
            raise InputError("an arena's region should be a Region, as from Region.rectangle")
        shape = self.agents, arenas
        features = max(agent.features for agent in self.roster)
        self.observations = np.zeros((*shape, features), np.float32)
        self.positions = np.zeros((*shape, self.region.dimensions if self.region else 2))
        self.headings = np.zeros(shape)  # radians, counter-clockwise from +x
        self.rewards = np.zeros(shape)  # of the last step
        self.present = np.ones(shape, np.bool_)  # False for an agent that has left its episode
        self.terminated = np.zeros(arenas, np.bool_)  # ended for good: nothing more can be earned
        self.truncated = np.zeros(arenas, np.bool_)  # cut short, although it could have gone on

    @abstractmethod
    def restart(self, which: NDArray[np.bool_]) -> None:
        """Begin an episode in the arenas marked in `which` (arenas,), and observe there."""

    @abstractmethod
    def step(self, actions: NDArray[Any]) -> None:
        """Apply `actions`, which lie within their bounds, and rewrite the arrays.

        They are (agents, arenas) for one number each, and (agents, arenas, n) for vectors.
        """

    def metrics(self) -> dict[str, ArrayLike]:
        """What has happened in each episode so far, by name: (arenas,) or (agents, arenas).

        A run's results are their means at the ends of the test episodes, leaving out NaN. They
        are also the `info` of the arena's env.
        """
        return {}

    def tables(self) -> dict[str, pd.DataFrame]:
        """Further tables for a run to store, once all of its test episodes have ended."""
        return {}

    def set_scene(self, scene: Mapping[str, ArrayLike]) -> None:
        """Place things by hand in every arena, just after `restart`, and observe again."""
        raise NotImplementedError(f"{type(self).__name__} takes no reset options")

    def get_state(self) -> dict[str, Any]:
        """All that a checkpoint must hold, as arrays and JSON values."""
        arrays = {name: v.copy() for name, v in vars(self).items() if isinstance(v, np.ndarray)}
        return {"arrays": arrays, "rng": self.rng.bit_generator.state}

    def set_state(self, state: Mapping[str, Any]) -> None:
        """Go back to `get_state`."""
        for name, array in state["arrays"].items():
            own = getattr(self, name, None)
            if isinstance(own, np.ndarray) and (own.shape, own.dtype) == (array.shape, array.dtype):
                own[...] = array  # in place, since the arena may hold views of it
            else:
                setattr(self, name, array.copy())
        self.rng.bit_generator.state = state["rng"]


# Builds a batch: from the number of arenas, and their source of chance.
ArenaMaker = Callable[[int, np.random.Generator], BatchedArena]


def arena_maker(
    arena_type: type[BatchedArena], settings: Settings | Mapping[str, Any] | None = None
) -> ArenaMaker:
    """For an arena's class and its settings, which are checked if they are still a dict."""
    if not isinstance(settings, Settings):
        settings = validate(arena_type.settings_type, dict(settings or {}), "arena")
    return partial(arena_type, settings)  # type: ignore[arg-type]


def begin_episodes(arena: BatchedArena, which: NDArray[np.bool_] | None = None) -> None:
    """Restart those arenas, or all, with every agent present."""
    if which is None:
        which = np.ones(arena.arenas, np.bool_)
    np.logical_or(arena.present, which, out=arena.present)
    arena.terminated[which] = arena.truncated[which] = False
    arena.restart(which)


def empty_actions(arena: BatchedArena, *leading: int) -> NDArray[Any]:
    """Zeros in the form that `step` takes, after any `leading` axes."""
    vector, dtype = action_layout(arena.roster)
    return np.zeros((*leading, arena.agents, arena.arenas, *vector), dtype)


def refuse_endless_episode(arena: BatchedArena, steps: int) -> None:
    """Raises if an episode that is still under way after `steps` steps should have ended."""
    limit = arena.longest_episode or LONGEST_EPISODE
    if steps >= limit:
        raise InputError(
            f"an episode of {type(arena).__name__} has not ended after {limit:,} steps. Its `step`"
            " should set `terminated` or `truncated`. For longer episodes, set the class's"
            " `longest_episode`, or `arena.episode_length` for someone else's env"
        )


def scene_arrays(
    scene: Mapping[str, ArrayLike], shapes: Mapping[str, tuple[int, ...]]
) -> dict[str, NDArray[np.float64]]:
    """The entries of a hand-made scene, checked against the `shapes` that the arena takes."""
    arrays = {name: np.asarray(value, np.float64) for name, value in scene.items()}
    for name, array in arrays.items():
        if name not in shapes:
            raise ValueError(f"unknown reset option {name!r}; this arena takes {', '.join(shapes)}")
        if array.shape != shapes[name] or not np.isfinite(array).all():
            raise ValueError(f"reset option {name!r} needs finite numbers of shape {shapes[name]}")
    return arrays
