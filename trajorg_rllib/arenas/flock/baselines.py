"""Ways to fly that need no training. Each scores the five moves of every agent."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from trajorg_rllib.arenas.flock.arena import FlockArena
from trajorg_rllib.arenas.flock.moves import ACTIONS, STRAIGHT
from trajorg_rllib.arenas.flock.planner import count_futures

Scores = NDArray[np.floating]  # (agents, arenas, ACTIONS)
Scorer = Callable[[FlockArena], Scores]


def act_at_random(arena: FlockArena) -> Scores:
    return np.zeros((arena.agents, arena.arenas, ACTIONS), np.float32)


def fly_straight(arena: FlockArena) -> Scores:
    scores = act_at_random(arena)
    scores[..., STRAIGHT] = 1
    return scores


def plan(arena: FlockArena, depth: int) -> Scores:
    counts = [count_futures(f.settings, f.positions, f.headings, depth) for f in arena.flocks]
    return np.stack(counts, axis=1)


BASELINES: dict[str, Scorer] = {"straight": fly_straight, "random": act_at_random}
