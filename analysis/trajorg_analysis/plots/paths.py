"""The lines and landmarks of a picture of tracks, before anything is drawn."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from trajorg_analysis.arrays import Floats
from trajorg_analysis.data.region import Region
from trajorg_analysis.data.samples import Sample, Track
from trajorg_analysis.indices.motion import Motion
from trajorg_analysis.studies.record_format import TARGETS
from trajorg_analysis.studies.stored import StoredRun

MAX_EPISODES = 8  # that are drawn unasked
UNCLUTTERED_POINTS = 3000  # further episodes are drawn only while they stay under this
UNCLUTTERED_LENGTH = 24  # and while their lines are under this many times the picture's side


@dataclass(frozen=True)
class Landmarks:
    """What a capture arena holds besides its agents."""

    targets: pd.DataFrame | None = None  # episode, x, y, and captor (−1 for none)
    exit: tuple[float, float, float] | None = None  # x, y and radius

    @classmethod
    def of(cls, run: StoredRun | None) -> Landmarks:
        if run is None or run.settings.get("system") != "capture":
            return cls()
        targets = run.table(TARGETS) if run.has(TARGETS) else None
        if "arena.exit" not in run.settings:
            return cls(targets)
        x, y = run.settings["arena.exit"]
        return cls(targets, (x, y, run.settings.get("arena.exit_radius", 0.0)))

    def targets_in(self, episodes: Sequence[int]) -> Floats:
        """(targets, 2)"""
        if self.targets is None:
            return np.empty((0, 2))
        is_shown = np.isin(self.targets["episode"].to_numpy(), episodes)
        return np.column_stack([self.targets["x"], self.targets["y"]])[is_shown].astype(float)


def first_episodes(sample: Sample, points: int = UNCLUTTERED_POINTS) -> list[int]:
    """As many as stay legible and under `points`, and one at least. Windows are all drawn."""
    tracks = [track for track in sample.members if len(track.t)]
    first = min(int(track.episode[0]) for track in tracks)
    if all(track.episode[-1] == first for track in tracks):
        return [first]
    starts = [
        track.episode[np.flatnonzero(np.diff(track.episode, prepend=first - 1))] for track in tracks
    ]
    numbers = np.unique(np.concatenate(starts))
    if sample.windowed:
        return numbers.tolist()

    numbers = numbers[:MAX_EPISODES]
    tracks = [_in_episodes(track, numbers.tolist()) for track in tracks]
    episode = numbers.searchsorted(np.concatenate([track.episode for track in tracks]))
    positions = np.concatenate([track.positions for track in tracks])
    steps = np.linalg.norm(np.diff(positions, axis=0), axis=1) * (np.diff(episode) == 0)
    lengths = np.bincount(episode[1:], steps, len(numbers))
    longest = UNCLUTTERED_LENGTH * np.ptp(positions, axis=0).max()
    fitting = (np.bincount(episode).cumsum() <= points) & (lengths.cumsum() <= longest)
    return numbers[: max(1, fitting.sum())].tolist()


def _in_episodes(track: Track, episodes: Sequence[int]) -> Track:
    """Without a copy if they follow each other, since a track may be very long."""
    start = track.episode.searchsorted(min(episodes, default=0))
    stop = track.episode.searchsorted(max(episodes, default=-1), side="right")
    track = track.take(slice(start, stop))
    is_wanted = np.isin(track.episode, episodes)
    return track if is_wanted.all() else track.take(is_wanted)


def member_lines(
    sample: Sample, region: Region | None, episodes: Sequence[int], points: int
) -> list[Floats]:
    """Each member's line (n, 2 or 3), thinned so that all have about `points` together.

    A row of NaN breaks a line between episodes, and where it wraps round a periodic region.
    """
    tracks = tuple(_in_episodes(track, episodes) for track in sample.members)
    positions = [track.positions for track in tracks]
    sizes = [len(track.t) for track in tracks]
    if region is not None and (region.periodic or region.comoving) and any(sizes):
        in_lengths = Motion(replace(sample, members=tracks), region).xyz[: region.dimensions].T
        positions = np.split(in_lengths * region.length + region.low, np.cumsum(sizes)[:-1])

    stride = 1 + sum(sizes) // points
    lines = []
    for track, own in zip(tracks, positions, strict=True):
        is_break = np.diff(track.episode) != 0
        if region is not None and region.periodic:
            half_sides = np.subtract(region.high, region.low) / 2
            is_break |= (np.abs(np.diff(own, axis=0)) > half_sides).any(axis=1)
        is_first, is_last = np.r_[True, is_break], np.r_[is_break, True]
        is_kept = is_first | is_last
        is_kept[::stride] = True
        rows = np.flatnonzero(is_kept[: len(own)])
        breaks = np.flatnonzero(is_first[rows])[1:]
        lines.append(np.insert(own[rows].astype(float), breaks, np.nan, axis=0))
    return lines


def view_of(region: Region | None, lines: Sequence[Floats]) -> tuple[Floats, Floats]:
    """The corners of what is shown: the region and, up to a quarter of L beyond it, the lines."""
    points = np.concatenate(lines)
    points = points[~np.isnan(points[:, 0])]
    if region is None or (region.comoving and len(points)):
        centre = (points.min(axis=0) + points.max(axis=0)) / 2
        half = np.ptp(points, axis=0).max() / 2 or 1.0
        return centre - half, centre + half
    low, high, reach = np.array(region.low), np.array(region.high), region.length / 4
    points = np.vstack([points.clip(low - reach, high + reach), low, high])
    return points.min(axis=0), points.max(axis=0)
