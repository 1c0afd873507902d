"""The one loop that plays test episodes, side by side in batches of arenas, and its record."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from trajorg_analysis.errors import InputError
from trajorg_rllib.arenas.agents import as_vectors, column_labels
from trajorg_rllib.arenas.batched import (
    ArenaMaker,
    BatchedArena,
    begin_episodes,
    empty_actions,
    refuse_endless_episode,
)
from trajorg_rllib.policies.policy import Policy, Team, Ties
from trajorg_rllib.streams import stream

MAX_POINTS = 30_000_000  # recorded in one batch, over all its agents and episodes

# Gives a batch's actions (agents, arenas, ...): from the batch, the number of its first episode,
# and which of its episodes (arenas,) are still under way.
Player = Callable[[BatchedArena, int, NDArray[np.bool_]], NDArray[Any]]
# Measures a batch at the start and after each step: (arenas, measures).
Watcher = Callable[[BatchedArena], NDArray[Any]]


@dataclass(frozen=True)
class Episodes:
    """What some episodes leave."""

    arena: BatchedArena  # the first batch, as it ended
    steps: NDArray[np.int64]  # (episodes,)
    returns: NDArray[np.float64]  # (agents, episodes)
    metrics: dict[str, NDArray[np.float64]]  # the arena's, at each end: (..., episodes)
    trajectories: pd.DataFrame | None  # as record_format.TRAJECTORIES describes
    tables: dict[str, pd.DataFrame]  # the arena's own
    watched: list[NDArray[Any]]  # for each episode: (its steps + 1, measures)

    def results(self) -> dict[str, float]:
        """Means over the episodes, by their names in runs.csv. NaN takes no part in a mean."""
        labels = column_labels([agent.name for agent in self.arena.roster])
        values = {"reward": self.returns}
        for name, array in {"reward": self.returns, **self.metrics}.items():
            if array.ndim == 1:
                values[name] = array
            else:
                values |= {f"{name}_{label}": row for label, row in zip(labels, array, strict=True)}
        defined = {name: array[~np.isnan(array)] for name, array in values.items()}
        return {name: float(array.mean()) for name, array in defined.items() if array.size}


def player_of(policy: Policy, seed: int) -> Player:
    """The policy as a Player, whose ties are settled by `seed`."""
    team = None

    def player(arena: BatchedArena, first: int, running: NDArray[np.bool_]) -> NDArray[Any]:
        nonlocal team
        team = team or Team(policy.members_for(arena.roster), Ties(seed))
        return team.act(arena.observations, first)

    return player


def play_episodes(
    make_arena: ArenaMaker,
    player: Player,
    episodes: int,
    seed: int,
    *,
    purpose: str = "test",
    batch: int | None = None,
    recorded: int | None = None,
    watch: Watcher | None = None,
) -> Episodes:
    """Play that many episodes, whose scenes depend on `seed` and `purpose` alone.

    `batch` is the most to play side by side, if not the arena's `test_batch`. Only the first
    `recorded` episodes leave trajectories.
    """
    batch = batch or make_arena(1, stream(seed, purpose)).test_batch or episodes
    recorded = episodes if recorded is None else recorded
    parts: list[Episodes] = []
    for first in range(0, episodes, batch):
        arena = make_arena(min(batch, episodes - first), stream(seed, purpose, first))
        part = _play_batch(arena, player, first, max(recorded - first, 0), watch)
        # Only the first batch is kept, since each can take much memory.
        parts.append(Episodes(parts[0].arena if parts else arena, *part))
    return _joined(parts)


def _play_batch(
    arena: BatchedArena, player: Player, first: int, recorded: int, watch: Watcher | None
) -> tuple[Any, ...]:
    """The fields of Episodes after `arena`. An arena that has ended is stepped on, unrecorded."""
    begin_episodes(arena)
    running = np.ones(arena.arenas, np.bool_)
    steps, returns = np.zeros(arena.arenas, np.int64), np.zeros(arena.rewards.shape)
    metrics: dict[str, NDArray[np.float64]] = {}
    frames = _Frames(arena, recorded)
    frames.add(arena.present)
    watched = [watch(arena)] if watch else []
    actions = empty_actions(arena)
    while running.any():
        refuse_endless_episode(arena, int(steps.max()))
        acted = arena.present.copy()
        as_vectors(actions)[...] = as_vectors(player(arena, first, running))
        arena.step(actions)
        steps += running
        returns += np.where(running, arena.rewards, 0)
        frames.add((acted | arena.present) & running)
        if watch:
            watched.append(watch(arena))
        ending = running & (arena.terminated | arena.truncated)
        if ending.any():
            for name, values in arena.metrics().items():
                kept = metrics.setdefault(name, np.full(np.shape(values), np.nan))
                kept[..., ending] = np.asarray(values)[..., ending]
        running &= ~ending
    if not np.isfinite(returns).all():
        raise FloatingPointError(f"{type(arena).__name__} gave a reward that is NaN or infinite")
    courses = np.stack(watched, axis=1) if watch else ()
    own_courses = [course[: steps[episode] + 1] for episode, course in enumerate(courses)]
    tables = {
        name: table.assign(episode=first + table["episode"]) if "episode" in table else table
        for name, table in arena.tables().items()
    }
    return steps, returns, metrics, frames.table(first), tables, own_courses


class _Frames:
    """The agents' poses in the first `recorded` arenas of a batch."""

    def __init__(self, arena: BatchedArena, recorded: int) -> None:
        self.arena = arena
        self.recorded = min(recorded, arena.arenas) if arena.has_positions else 0
        self.positions: list[NDArray[np.float64]] = []
        self.headings: list[NDArray[np.float64]] = []
        self.shown: list[NDArray[np.bool_]] = []

    def add(self, shown: NDArray[np.bool_]) -> None:
        """Record the agents that are marked in `shown` (agents, arenas)."""
        if not self.recorded:
            return
        self.positions.append(self.arena.positions[:, : self.recorded].copy())
        self.headings.append(self.arena.headings[:, : self.recorded].copy())
        self.shown.append(shown[:, : self.recorded].copy())
        if len(self.shown) * self.shown[0].size > MAX_POINTS:
            raise InputError(f"the episodes have over {MAX_POINTS:,} points: play fewer of them")

    def table(self, first: int) -> pd.DataFrame | None:
        if not self.recorded:
            return None
        episode, agent, frame = np.nonzero(np.transpose(self.shown))
        points = np.array(self.positions)[frame, agent, episode]
        headings = np.array(self.headings)[frame, agent, episode]
        time = frame * float(self.arena.step_duration)
        columns = {"episode": first + episode, "id": agent, "t": time}
        columns |= dict(zip("xyz", points.T, strict=False))
        if headings.any():  # or else the arena has no use for them
            columns["heading"] = headings
        return pd.DataFrame(columns)


def _joined(parts: Sequence[Episodes]) -> Episodes:
    first = parts[0]
    trajectories = [part.trajectories for part in parts if part.trajectories is not None]
    return Episodes(
        first.arena,
        np.concatenate([part.steps for part in parts]),
        np.concatenate([part.returns for part in parts], axis=-1),
        {name: np.concatenate([p.metrics[name] for p in parts], axis=-1) for name in first.metrics},
        pd.concat(trajectories, ignore_index=True) if trajectories else None,
        {
            name: pd.concat([p.tables[name] for p in parts], ignore_index=True)
            for name in first.tables
        },
        [course for part in parts for course in part.watched],
    )
