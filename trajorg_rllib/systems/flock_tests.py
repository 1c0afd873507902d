"""The flock's test simulations, of a policy and of the baselines, measured at every step."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from trajorg_analysis.indices.flocking import compute_collective
from trajorg_analysis.studies.record_format import TRAJECTORIES
from trajorg_analysis.systems.flock import MEASURES, TESTED, TIME_COURSE, VIEW, final_results
from trajorg_rllib.arenas.batched import arena_maker
from trajorg_rllib.arenas.flock.arena import FlockArena
from trajorg_rllib.arenas.flock.baselines import BASELINES, Scorer
from trajorg_rllib.arenas.flock.rewards import marginal_opacity
from trajorg_rllib.policies.episodes import Player, play_episodes
from trajorg_rllib.policies.policy import Ties
from trajorg_rllib.policies.q_network import choose
from trajorg_rllib.systems.flock import FlockSettings


def play_tests(
    settings: FlockSettings, player: Player, seed: int
) -> tuple[dict[str, float], dict[str, pd.DataFrame]]:
    """A run's results and tables. Every policy starts from the same scenes."""
    test = settings.test
    play = partial(
        play_episodes,
        arena_maker(FlockArena, settings.test_arena),
        episodes=test.simulations,
        seed=seed,
        watch=partial(_measure, link=test.link),
    )
    tested = play(player, recorded=test.recorded)
    courses = {TESTED: np.array(tested.watched)}  # each (simulations, steps + 1, MEASURES)
    for name, scorer in BASELINES.items():
        courses[name] = np.array(play(best_scoring(scorer, seed), recorded=0).watched)

    # A lone agent has no order, so each mean is over the simulations where it is defined.
    finals = final_results(courses[TESTED])
    totals, counts = np.nansum(finals, axis=0), np.count_nonzero(~np.isnan(finals), axis=0)
    results = {
        name: float(total / count)
        for name, total, count in zip(MEASURES, totals, counts, strict=True)
        if count
    }
    course_tables = [_course_table(name, course) for name, course in courses.items()]
    return results, {
        TIME_COURSE: pd.concat(course_tables, ignore_index=True),
        TRAJECTORIES: tested.trajectories,
        VIEW: _typical_view(tested.arena),
    }


def best_scoring(scorer: Scorer, seed: int) -> Player:
    """Takes each agent's best move, at random among equals."""
    ties = Ties(seed)

    def player(arena: Any, first: int, running: NDArray[np.bool_]) -> NDArray[np.int64]:
        draws = ties.draw(arena.agents, range(first, first + arena.arenas))
        return choose(scorer(arena).reshape(draws.size, -1), 0.0, draws.ravel()).reshape(
            draws.shape
        )

    return player


def _measure(arena: Any, link: float) -> NDArray[np.float64]:
    """(arenas, MEASURES)"""
    measures = compute_collective(arena.positions.swapaxes(0, 1), arena.headings.T, link)._asdict()
    measures["opacity"] = arena.opacity.mean(axis=0)
    measures["reward"] = marginal_opacity(arena.opacity).mean(axis=0)
    return np.stack([measures[name] for name in MEASURES], axis=1)


def _course_table(policy: str, course: NDArray[np.float64]) -> pd.DataFrame:
    simulation, t = np.indices(course.shape[:2], np.int32).reshape(2, -1)
    measures = course.astype(np.float32).reshape(-1, len(MEASURES)).T
    columns = {"simulation": simulation, "t": t, **dict(zip(MEASURES, measures, strict=True))}
    return pd.DataFrame(columns).assign(policy=policy)


def _typical_view(arena: Any) -> pd.DataFrame:
    """The sensors of the agent with the median opacity, in the first flock."""
    flock = arena.flocks[0]
    agent = np.argsort(flock.opacity, kind="stable")[arena.agents // 2]
    on = flock.views[agent, 0] > 0
    return pd.DataFrame({"id": agent, "sensor": np.arange(len(on)), "on": on})
