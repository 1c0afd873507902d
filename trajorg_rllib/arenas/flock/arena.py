"""Turley's flock: unit discs in the open plane that see only each other's silhouettes."""

import math
from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import ArrayLike, NDArray

from trajorg_analysis.arrays import Floats
from trajorg_analysis.data.region import Region
from trajorg_analysis.errors import InputError
from trajorg_analysis.jit import kernel
from trajorg_analysis.systems.flock import SIDE_PER_AGENT
from trajorg_rllib.arenas.agents import Mirror
from trajorg_rllib.arenas.batched import BatchedArena, scene_arrays
from trajorg_rllib.arenas.flock.moves import ACTIONS, MIRRORED, move_table
from trajorg_rllib.arenas.flock.retina import Retina, look, make_retina
from trajorg_rllib.arenas.flock.rewards import Flock
from trajorg_rllib.arenas.flock.settings import FlockArenaSettings

BOX_PER_AGENT = (1.0, 5.0)  # the slides' L ~ U(N, 5N)
HEADING_SPREAD = 3.0  # in turns of Δθ


class FlockArena(BatchedArena):
    settings_type = FlockArenaSettings
    test_batch = 20

    def __init__(self, settings: FlockArenaSettings, arenas: int, rng: np.random.Generator) -> None:
        super().__init__(
            arenas,
            rng,
            agents=settings.agents,
            observation_space=gymnasium.spaces.Box(0, 1, (settings.inputs,), np.float32),
            action_space=gymnasium.spaces.Discrete(ACTIONS),
        )
        self.settings = settings
        half = SIDE_PER_AGENT * self.agents / 2  # as the analysis measures a flock
        self.region = Region.rectangle(-half, -half, half, half, comoving=True)
        self.longest_episode = settings.episode_length
        self.mirror = Mirror(settings.sensors, MIRRORED)
        self.steps = np.zeros(arenas, np.int64)
        self.actions = np.zeros((self.agents, arenas), np.int64)
        self.opacity = np.zeros((self.agents, arenas))
        self.touching = np.zeros((self.agents, arenas), np.bool_)
        self._moves = move_table(settings)
        self._retina = tuple(make_retina(self.agents, settings.sensors))
        self._centres = np.zeros((2, self.agents))  # one flock's x and y, each contiguous
        self._reward = settings.reward_function()
        views = self.observations.reshape(self.agents, arenas, settings.memory, settings.sensors)
        self._seen = views, self.opacity, self.touching, self.positions, self.headings
        self.flocks = [self._flock(arena) for arena in range(arenas)]

    def _flock(self, arena: int) -> Flock:
        parts: list[Any] = [array[:, arena] for array in (*self._seen, self.actions)]
        for part in parts:
            part.flags.writeable = False
        return Flock._make([*parts, self.settings])

    def restart(self, which: NDArray[np.bool_]) -> None:
        for arena in np.flatnonzero(which):
            box = self.settings.box
            side = self.agents * self.rng.uniform(*BOX_PER_AGENT) if isinstance(box, str) else box
            self.positions[:, arena] = self.rng.uniform(0, side, (self.agents, 2))
            spread = HEADING_SPREAD * self.settings.turn
            self.headings[:, arena] = self.rng.normal(0, spread, self.agents)
            self.steps[arena] = 0
            _observe(self._retina, self._centres, *self._seen, int(arena), True)

    def set_scene(self, scene: Mapping[str, ArrayLike]) -> None:
        shapes = {"positions": (self.agents, 2), "headings": (self.agents,)}
        for name, array in scene_arrays(scene, shapes).items():
            getattr(self, name)[...] = array[:, None]
        for arena in range(self.arenas):
            _observe(self._retina, self._centres, *self._seen, arena, True)

    def step(self, actions: NDArray[Any]) -> None:
        self.actions[...] = actions
        if self.settings.noise:
            deviation = math.sqrt(2 * self.settings.noise)
            self.headings += self.rng.normal(0, deviation, self.headings.shape)
        _move(self.positions, self.headings, self.actions, self._moves)
        for arena, flock in enumerate(self.flocks):
            _observe(self._retina, self._centres, *self._seen, arena, False)
            self.rewards[:, arena] = self._score(flock)
            self.steps[arena] += 1
            self.truncated[arena] = self.steps[arena] >= self.settings.episode_length

    def metrics(self) -> dict[str, ArrayLike]:
        return {"opacity": self.opacity, "touching": self.touching}

    def _score(self, flock: Flock) -> Floats | float:
        rewards = np.asarray(self._reward(flock), np.float64)
        if rewards.shape != (self.agents,):
            raise InputError(
                f"the reward {self.settings.reward} must return one number per agent, "
                f"shape ({self.agents},), not {rewards.shape}"
            )
        total = _total(rewards)
        if not math.isfinite(total):
            raise FloatingPointError(f"the reward {self.settings.reward} returned NaN or infinity")
        return total / self.agents if self.settings.utilitarian else rewards


@kernel
def _total(values: Floats) -> float:
    """A sum at a tenth of the cost of calling NumPy's."""
    return values.sum()


@kernel
def _move(positions: Floats, headings: Floats, actions: NDArray, moves: Floats) -> None:
    for action in actions.flat:
        if not 0 <= action < ACTIONS:
            raise ValueError("a flock's actions are 0 to 4")
    for agent in range(actions.shape[0]):
        for arena in range(actions.shape[1]):
            action = actions[agent, arena]
            heading = headings[agent, arena] + moves[action, 0]
            headings[agent, arena] = heading
            positions[agent, arena, 0] += moves[action, 1] * math.cos(heading)
            positions[agent, arena, 1] += moves[action, 1] * math.sin(heading)


@kernel(_nrt=False)
def _observe(
    retina_arrays: tuple,
    centres: Floats,
    views: NDArray[np.float32],
    opacity: Floats,
    touching: NDArray[np.bool_],
    positions: Floats,
    headings: Floats,
    arena: int,
    first: bool,
) -> None:
    """Push a new view into each agent's memory. The `first` view fills all of it."""
    retina = Retina(*retina_arrays)  # Numba is slow to take a named tuple from Python
    agents, _, memory, sensors = views.shape
    xs, ys = centres[0], centres[1]
    for agent in range(agents):
        xs[agent], ys[agent] = positions[agent, arena, 0], positions[agent, arena, 1]
    for agent in range(agents):
        seen = views[agent, arena]
        for age in range(memory - 1, 0, -1):
            _copy(seen[age - 1], seen[age])
        x, y, heading = xs[agent], ys[agent], headings[agent, arena]
        touching[agent, arena] = look(retina, xs, ys, agent, x, y, heading, seen[0])
    # In a loop of its own, so that the processor need not wait for each view to be written.
    for agent in range(agents):
        seen, on = views[agent, arena], 0
        for sensor in range(sensors):
            on += seen[0, sensor] > 0
        opacity[agent, arena] = on / sensors
        for age in range(1, memory if first else 1):
            _copy(seen[0], seen[age])


@kernel(_nrt=False)
def _copy(view: NDArray[np.float32], out: NDArray[np.float32]) -> None:
    for sensor in range(len(view)):
        out[sensor] = view[sensor]
