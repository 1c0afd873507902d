"""The capture arena: two self-propelled points that collect targets and exit."""

from __future__ import annotations  # so that signatures can be read without pandas

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from gymnasium.spaces import Box
from numpy.typing import ArrayLike, NDArray

from trajorg_analysis.plugins import find
from trajorg_analysis.studies.record_format import TARGETS
from trajorg_rllib.arenas.batched import BatchedArena, scene_arrays
from trajorg_rllib.arenas.capture import physics
from trajorg_rllib.arenas.capture.physics import NOBODY
from trajorg_rllib.arenas.capture.settings import LAYOUTS, ArenaSettings

if TYPE_CHECKING:
    import pandas as pd

SCENES_AHEAD = 256  # drawn at once, so that a layout can be plain NumPy and still cost nothing
NO_KICKS = np.empty((0, 0, 0))


class CaptureArena(BatchedArena):
    settings_type = ArenaSettings

    def __init__(self, settings: ArenaSettings, arenas: int, rng: np.random.Generator) -> None:
        limits = np.ones(8 + 2 * settings.observed_targets, np.float32)
        limits[-2] = math.pi
        super().__init__(
            arenas,
            rng,
            agents=2,
            observation_space=Box(-limits, limits),
            action_space=Box(-1, 1, (1,), np.float32),
        )
        self.settings = settings
        self.step_duration = settings.control_step
        self.longest_episode = settings.episode_length
        self.take_turns = settings.mode == "competitive"
        self._rules = _rules(settings)
        duration = settings.episode_length * settings.control_step
        k = settings.time_cost_growth / settings.speed / duration
        self._costs = physics.time_costs(settings.episode_length, settings.time_steps, k)
        self._layout = find(settings.layout, LAYOUTS)
        self.episodes = np.zeros(arenas, physics.EPISODE)
        self.targets = np.zeros((arenas, settings.targets), physics.TARGET)
        self._drawn_episodes = np.zeros(arenas + SCENES_AHEAD, physics.EPISODE)
        self._drawn_targets = np.zeros((arenas + SCENES_AHEAD, settings.targets), physics.TARGET)
        self._used = np.array([arenas + SCENES_AHEAD])

    def restart(self, which: NDArray[np.bool_]) -> None:
        if self._used[0] > SCENES_AHEAD:
            self._draw_scenes()
        drawn = self._drawn_episodes, self._drawn_targets, self._used
        physics.restart(self._rules, which, *drawn, *self._scene(), self.observations)

    def step(self, actions: NDArray[Any]) -> None:
        results = self.rewards, self.present, self.terminated, self.observations
        physics.step(self._rules, self._costs, actions, self._kicks(), *self._scene(), *results)

    def metrics(self) -> dict[str, ArrayLike]:
        agents = np.arange(self.agents)[:, None]
        captures = (self.targets["captor"] == agents[..., None]).sum(axis=2)
        total = captures.sum(axis=0)
        return {
            "exit_rate": self.episodes["exited"] != NOBODY,
            "targets": total,
            "capture_asymmetry": abs(captures[0] - captures[1]) / (total + 1e-8),  # Eq. S22
            "captures": captures,
            "exited": (self.episodes["exited"] == agents) | ~self.present,
        }

    def tables(self) -> dict[str, pd.DataFrame]:
        return {TARGETS: self.target_table()}

    def set_state(self, state: Mapping[str, Any]) -> None:
        # The rules follow from the settings, and format 1 stored them with fewer fields.
        arrays = {name: array for name, array in state["arrays"].items() if name != "_rules"}
        super().set_state({**state, "arrays": arrays})

    def set_scene(self, scene: Mapping[str, ArrayLike]) -> None:
        """`positions` (2, 2), `headings` (2,) and `targets` (n, 2); missing targets are gone."""
        given = min(np.size(scene.get("targets", ())) // 2, self.settings.targets)
        shapes = {"positions": (2, 2), "headings": (2,), "targets": (given, 2)}
        if "targets" in scene and given == 0:
            scene = {**scene, "targets": np.reshape(scene["targets"], (-1, 2))}
        arrays = scene_arrays(scene, shapes)
        for name in arrays.keys() - {"headings"}:
            if ((arrays[name] < 0) | (arrays[name] > 1)).any():
                raise ValueError(f"reset option {name!r} should lie in the unit square")
        for name in arrays.keys() - {"targets"}:
            getattr(self, name)[...] = arrays[name][:, None]
        if "targets" in arrays:
            self.targets["x"][:, :given], self.targets["y"][:, :given] = arrays["targets"].T
            self.targets["captor"][:, given:] = self.agents  # taken, but by neither agent
        distances = np.empty(self.settings.targets)
        for arena in range(self.arenas):
            physics.observe(self._rules, arena, *self._scene(), self.observations, distances)

    def target_table(self) -> pd.DataFrame:
        """The table that `record_format.TARGETS` describes, with an episode per arena."""
        import pandas as pd

        targets = self.targets.ravel()
        t = targets["time_step"] * self.settings.control_step / self.settings.time_steps
        return pd.DataFrame(
            {
                "episode": np.arange(self.arenas).repeat(self.settings.targets),
                **{name: targets[name] for name in ("x", "y", "captor")},
                "t": np.where(targets["captor"] == NOBODY, np.nan, t),
            }
        )

    def _kicks(self) -> NDArray[np.float64]:
        """The random turns (time-steps, agents, arenas) of one control step, in radians."""
        settings = self.settings
        if not settings.noise:
            return NO_KICKS
        deviation = math.sqrt(2 * settings.noise * settings.control_step / settings.time_steps)
        return self.rng.normal(0, deviation, (settings.time_steps, self.agents, self.arenas))

    def _scene(self) -> tuple[NDArray[Any], ...]:
        return self.episodes, self.targets, self.positions, self.headings

    def _draw_scenes(self) -> None:
        episodes, targets = self._drawn_episodes, self._drawn_targets
        points = np.asarray(self._layout(self.rng, len(episodes), self.settings), np.float64)
        if points.shape != (*targets.shape, 2) or not np.isfinite(points).all():
            raise ValueError(
                f"layout {self.settings.layout} should give finite numbers of shape"
                f" {(*targets.shape, 2)}, but gave {points.shape}"
            )
        targets["x"], targets["y"] = np.moveaxis(points.clip(0, 1), -1, 0)
        episodes["headings"] = self.rng.uniform(*self.settings.start_headings, (len(episodes), 2))
        targets["captor"] = episodes["exited"] = NOBODY
        for drawn in (episodes, targets):
            drawn["tie_winner"] = self.rng.integers(2, size=drawn.shape)
        self._used[0] = 0


def _rules(settings: ArenaSettings) -> NDArray[Any]:
    time_step = settings.control_step / settings.time_steps
    values = settings.model_dump() | {
        "stride": settings.speed * time_step,
        "max_turn": settings.max_turn_rate * time_step,
        "exit_x": settings.exit[0],
        "exit_y": settings.exit[1],
        "capture_reward": settings.target_reward / settings.targets,
        "share_targets": settings.mode == "cooperative",
        "race": settings.mode == "competitive",
        "play_on": settings.first_exit == "leaves" and settings.mode != "competitive",
    }
    return np.array([tuple(values[name] for name in physics.RULES.names or ())], physics.RULES)
