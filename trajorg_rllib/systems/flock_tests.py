"""Play the test simulations of a policy and of the baselines, measuring as they go."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from trajorg_analysis.indices.flocking import compute_collective
from trajorg_analysis.studies.record_format import TRAJECTORIES
from trajorg_analysis.systems.flock import MEASURES, TESTED, TIME_COURSE, VIEW, final_results
from trajorg_rllib.arenas.flock.arena import FlockArena
from trajorg_rllib.arenas.flock.baselines import BASELINES, Policy
from trajorg_rllib.arenas.flock.rewards import marginal_opacity
from trajorg_rllib.arenas.flock.settings import FlockSettings
from trajorg_rllib.policies.greedy import Greedy
from trajorg_rllib.streams import stream

BATCH = 20  # simulations played side by side


def play_tests(
    settings: FlockSettings, policy: Policy, seed: int
) -> tuple[dict[str, float], dict[str, pd.DataFrame]]:
    """A run's results and tables. Every policy starts from the same scenes."""
    shape = settings.test.simulations, settings.test_arena.episode_length + 1
    courses = {name: np.empty((*shape, len(MEASURES))) for name in (TESTED, *BASELINES)}
    recorded = min(settings.test.recorded, shape[0])
    poses = np.empty((recorded, settings.test_arena.agents, shape[1], 3))
    for name, player in ({TESTED: policy} | BASELINES).items():
        for first in range(0, shape[0], BATCH):
            for step, arena in enumerate(play(settings, player, seed, first)):
                courses[name][first : first + BATCH, step] = _measure(arena, settings.test.link)
                if name == TESTED and first < recorded:
                    pose = np.dstack([arena.positions, arena.headings])[:, : recorded - first]
                    poses[first : first + BATCH, :, step] = pose.swapaxes(0, 1)
            if name == TESTED and first == 0:
                view = _typical_view(arena)
    results = final_results(courses[TESTED]).mean(axis=0).tolist()
    time_course = pd.concat(
        _long(course.astype(np.float32), ["simulation", "t"], list(MEASURES)).assign(policy=name)
        for name, course in courses.items()
    )
    trajectories = _long(poses, ["episode", "id", "t"], ["x", "y", "heading"])
    return dict(zip(MEASURES, results, strict=True)), {
        TIME_COURSE: time_course.reset_index(drop=True),
        TRAJECTORIES: trajectories.astype({"t": float}),
        VIEW: view,
    }


def play(
    settings: FlockSettings, policy: Policy, seed: int, first: int = 0
) -> Iterator[FlockArena]:
    """The batch of test simulations from number `first`, at the start and after each step."""
    scenes, greedy = stream(seed, "test", first), Greedy(seed, first)
    arena = FlockArena(settings.test_arena, min(BATCH, settings.test.simulations - first), scenes)
    arena.restart(np.ones(arena.arenas, np.bool_))
    yield arena
    while not arena.truncated[0]:
        arena.step(greedy(policy(arena)))
        yield arena


def _measure(arena: FlockArena, link: float) -> NDArray[np.float64]:
    """(arenas, MEASURES)"""
    measures = compute_collective(arena.positions.swapaxes(0, 1), arena.headings.T, link)._asdict()
    measures["opacity"] = arena.opacity.mean(axis=0)
    measures["reward"] = marginal_opacity(arena.opacity).mean(axis=0)
    return np.stack([measures[name] for name in MEASURES], axis=1)


def _typical_view(arena: FlockArena) -> pd.DataFrame:
    """The sensors of the agent with the median opacity."""
    flock = arena.flocks[0]
    agent = np.argsort(flock.opacity, kind="stable")[arena.agents // 2]
    on = flock.views[agent, 0] > 0
    return pd.DataFrame({"id": agent, "sensor": np.arange(len(on)), "on": on})


def _long(values: NDArray, axes: list[str], columns: list[str]) -> pd.DataFrame:
    """A row for each place along the leading `axes`; the last axis holds the `columns`."""
    places = np.indices(values.shape[:-1], np.int32).reshape(len(axes), -1)
    fields = values.reshape(-1, len(columns)).T
    return pd.DataFrame(dict(zip(axes + columns, [*places, *fields], strict=True)))
