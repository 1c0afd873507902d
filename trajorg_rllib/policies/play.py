"""Play test episodes, one in each arena of a batch, and record them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from trajorg_rllib.arenas.batched import BatchedArena

# Observations (agents, arenas, features) to actions (agents, arenas).
Policy = Callable[[NDArray[np.float32]], NDArray[Any]]


@dataclass(frozen=True)
class Episodes:
    """Frames after an episode's own end are padding."""

    positions: NDArray[np.float64]  # (frames, agents, episodes, 2): the start, then every step
    headings: NDArray[np.float64]  # (frames, agents, episodes)
    rewards: NDArray[np.float64]  # (frames - 1, agents, episodes), zero after the end
    steps: NDArray[np.int64]  # (episodes,)
    step_duration: float

    def trajectories(self) -> pd.DataFrame:
        """The table that `record_format.TRAJECTORIES` describes."""
        frames, agents, _ = self.headings.shape
        played = np.arange(frames) <= self.steps[:, None, None]
        episode, agent, frame = np.nonzero(played.repeat(agents, axis=1))
        x, y = self.positions[frame, agent, episode].T
        columns = {"episode": episode, "id": agent, "t": frame * self.step_duration, "x": x, "y": y}
        return pd.DataFrame(columns | {"heading": self.headings[frame, agent, episode]})


def play(arena: BatchedArena, policy: Policy) -> Episodes:
    """Restart every arena and play until all have ended. Ended ones are stepped on, unrecorded."""
    arena.restart(np.ones(arena.arenas, np.bool_))
    positions, headings, rewards = [arena.positions.copy()], [arena.headings.copy()], []
    running = np.ones(arena.arenas, np.bool_)
    steps = np.zeros(arena.arenas, np.int64)
    while running.any():
        arena.step(policy(arena.observations))
        positions.append(arena.positions.copy())
        headings.append(arena.headings.copy())
        rewards.append(np.where(running, arena.rewards, 0))
        steps += running
        running &= ~(arena.terminated | arena.truncated)
    return Episodes(
        np.array(positions), np.array(headings), np.array(rewards), steps, arena.step_duration
    )
