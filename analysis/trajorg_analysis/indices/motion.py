"""A sample laid out for measuring: all its points in one set of arrays, in units of L."""

from functools import cached_property, reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from trajorg_analysis.arrays import Bools, Floats, Ints
from trajorg_analysis.data.region import Region
from trajorg_analysis.data.samples import Sample, Track
from trajorg_analysis.errors import InputError
from trajorg_analysis.jit import kernel

LONGEST_STEP = 3.0  # in a member's usual intervals; across a longer gap its path is unknown


class Scales(NamedTuple):
    """The lengths that the indices need. `AnalysisSettings` explains them."""

    cell_size: float = 0.1  # in L
    overlap_radius: float = 0.1  # in L
    link_distance: float | None = None  # in the scene's unit
    touch_distance: float | None = None  # in the scene's unit


class Motion:
    """The points of the first member, then those of the second, and so on.

    A frame is a moment of an episode at which some member has a point. Positions are wrapped into
    a periodic region, and follow the centre of mass in a comoving one.
    """

    def __init__(self, sample: Sample, region: Region) -> None:
        tracks = sample.members
        if len(tracks) < 2:
            raise InputError(f"{sample.name} has fewer than two members.")
        if (dimensions := tracks[0].positions.shape[1]) != region.dimensions:
            raise InputError(
                f"{sample.name} moves in {dimensions} dimensions, but its region has "
                f"{region.dimensions}. Use Region.box for three, and Region.rectangle for two."
            )
        self.region, self.tracks, self.members = region, tracks, len(tracks)
        self.t = np.concatenate([track.t for track in tracks], dtype=np.float64)
        self.weights = np.concatenate([_weights(track, tracks) for track in tracks])

        # The rows at which each episode of each member starts and stops: (episodes, members).
        numbers = reduce(np.union1d, (track.episode[_new_episodes(track)] for track in tracks))
        self.episodes = len(numbers)
        self.starts, self.stops = np.empty((2, self.episodes, self.members), dtype=np.int64)
        offset = 0
        for member, track in enumerate(tracks):
            self.starts[:, member] = offset + track.episode.searchsorted(numbers, "left")
            self.stops[:, member] = offset + track.episode.searchsorted(numbers, "right")
            offset += len(track.t)

        # (3,): the box's sides where it is periodic. In open space the next image is at infinity.
        self.periods = np.full(3, np.inf)
        if region.periodic:
            self.periods[: region.dimensions] = region.sides

    @cached_property
    def member(self) -> NDArray[np.int32]:
        """(points,): whose each is, from 0."""
        sizes = [len(track.t) for track in self.tracks]
        return np.arange(self.members, dtype=np.int32).repeat(sizes)

    @cached_property
    def episode(self) -> NDArray[np.int32]:
        """(points,): each one's episode, from 0."""
        numbers = np.tile(np.arange(self.episodes, dtype=np.int32), self.members)
        return numbers.repeat((self.stops - self.starts).T.ravel())

    def _recorded(self) -> Floats:
        return np.concatenate([track.positions for track in self.tracks], dtype=np.float64)

    @cached_property
    def _placed(self) -> tuple[Floats, Bools]:
        positions = self._recorded()
        if self.region.comoving:
            positions -= self.frame_means(positions)[self.frame]
        inside, xyz = self.region.contains(positions), in_space(positions)
        for axis, (low, side) in enumerate(zip(self.region.low, self.region.sides, strict=True)):
            xyz[axis] = (xyz[axis] - low) / self.region.length
            if self.region.periodic:
                xyz[axis] %= side
        return xyz, inside

    @property
    def xyz(self) -> Floats:
        """(3, points) in L, from the region's lower corner. In the plane, z is 0."""
        return self._placed[0]

    @property
    def inside(self) -> Bools:
        """(points,): which lie in the region."""
        return self._placed[1]

    @cached_property
    def by_time(self) -> Ints:
        """(points,): the rows, sorted by episode, then time, then member."""
        return np.lexsort((self.t, self.episode))

    @cached_property
    def frame_edges(self) -> Ints:
        """(frames + 1,): where each frame starts in `by_time`, and where the last stops."""
        t, episode = self.t[self.by_time], self.episode[self.by_time]
        is_edge = np.ones(len(t) + 1, dtype=bool)
        is_edge[1:-1] = (t[1:] != t[:-1]) | (episode[1:] != episode[:-1])
        return np.flatnonzero(is_edge)

    @cached_property
    def frame(self) -> Ints:
        """(points,): each one's frame."""
        frame = np.empty(len(self.t), dtype=np.int64)
        frame[self.by_time] = np.repeat(np.arange(len(self.present)), self.present)
        return frame

    @cached_property
    def present(self) -> Ints:
        """(frames,): how many members have a point."""
        return np.diff(self.frame_edges)

    @cached_property
    def frame_episode(self) -> NDArray[np.int32]:
        return self.episode[self.by_time[self.frame_edges[:-1]]]

    @cached_property
    def first_frames(self) -> Ints:
        """(episodes + 1,): the frame at which each starts, and the number of frames."""
        return self.frame_episode.searchsorted(np.arange(self.episodes + 1))

    @cached_property
    def interval(self) -> float:
        """The usual time between two points of a member: their median. NaN if there is none."""
        gaps = np.diff(self.t)[self._continues[:-1]]
        return float(np.median(gaps)) if len(gaps) else np.nan

    @cached_property
    def _continues(self) -> Bools:
        """(points,): whether the next row is the same member's next point in the same episode."""
        continues = np.ones(len(self.t), dtype=bool)
        continues[self.stops[self.stops > self.starts] - 1] = False
        return continues

    @cached_property
    def velocities(self) -> Floats:
        """(points, 3) in L per unit of time, over the step to the next point; NaN without one."""
        steps = np.diff(self._recorded(), axis=0, append=np.nan) / self.region.length
        if self.region.periodic:
            steps -= np.round(steps / self.region.sides) * self.region.sides
        gaps = np.diff(self.t, append=np.nan)
        usual = np.concatenate([_intervals(track) for track in self.tracks])
        is_step = self._continues & (gaps <= LONGEST_STEP * usual * (1 + 1e-9))
        return in_space(steps).T / np.where(is_step, gaps, np.nan)[:, None]

    @cached_property
    def directions(self) -> Floats:
        """(points, 3): the velocities at length 1. A still member has none, so NaN."""
        return unit_vectors(self.velocities)

    def durations(self) -> Floats:
        """(episodes,): the time from each one's first point to its last."""
        present = self.stops > self.starts
        first = np.where(present, self.t.take(self.starts, mode="clip"), np.inf)
        last = np.where(present, self.t.take(self.stops - 1, mode="clip"), -np.inf)
        return last.max(axis=1) - first.min(axis=1)

    def frame_means(self, vectors: Floats, least: int = 1) -> Floats:
        """From (points, n) to (frames, n); NaN where fewer than `least` members have a value."""
        known = ~np.isnan(vectors[:, 0])
        frame, frames = self.frame[known], len(self.present)
        counts = np.bincount(frame, minlength=frames)
        sums = np.column_stack([np.bincount(frame, axis[known], frames) for axis in vectors.T])
        return sums / np.where(counts >= least, counts, np.nan)[:, None]

    def mean_of_points(self, values: Floats) -> Floats:
        """From (points,) to (episodes,), weighted by time. NaN values are left out."""
        return self._weighted_mean(values, self.weights, self.episode)

    def mean_of_frames(self, values: Floats) -> Floats:
        """From (frames,) to (episodes,), likewise."""
        weights = self.frame_means(self.weights[:, None])[:, 0]
        return self._weighted_mean(values, weights, self.frame_episode)

    def _weighted_mean(self, values: Floats, weights: Floats, episode: NDArray[np.int32]) -> Floats:
        known = ~np.isnan(values)
        totals = np.bincount(episode[known], (values * weights)[known], self.episodes)
        times = np.bincount(episode[known], weights[known], self.episodes)
        return totals / np.where(times > 0, times, np.nan)


def _new_episodes(track: Track) -> Bools:
    """(points,): which start an episode."""
    is_new = np.ones(len(track.t), dtype=bool)
    is_new[1:] = track.episode[1:] != track.episode[:-1]
    return is_new


def _weights(track: Track, all_tracks: tuple[Track, ...]) -> Floats:
    if all(other.weights is None for other in all_tracks):
        return np.ones(len(track.t))
    return _intervals(track)


def _intervals(track: Track) -> Floats:
    """(points,): the time that each stands for."""
    if track.weights is not None:
        return np.asarray(track.weights, dtype=np.float64)
    gaps = np.diff(track.t)[~_new_episodes(track)[1:]]
    return np.full(len(track.t), np.median(gaps) if len(gaps) else 1.0)


def in_space(positions: Floats) -> Floats:
    """From (points, 2 or 3) to (3, points), so that one kernel serves the plane and the volume."""
    xyz = np.zeros((3, len(positions)))
    xyz[: positions.shape[1]] = positions.T
    return xyz


def unit_vectors(vectors: Floats) -> Floats:
    """(n, 3) at length 1. One of next to no length has no direction, so NaN."""
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return vectors / np.where(lengths > 1e-14, lengths, np.nan)


def mean_defined(values: Floats) -> float:
    defined = values[~np.isnan(values)]
    return float(defined.mean()) if len(defined) else np.nan


@kernel(_nrt=False, forceinline=True)
def squared_distance(xyz: Floats, first: int, second: int, periods: Floats) -> float:
    """Between two of the points (3, points), to the nearest image."""
    # Unsigned rows spare Numba its test for negative ones, which would stop it from vectorising.
    a, b = np.uint64(first), np.uint64(second)
    dx, dy, dz = abs(xyz[0, a] - xyz[0, b]), abs(xyz[1, a] - xyz[1, b]), abs(xyz[2, a] - xyz[2, b])
    dx, dy, dz = min(dx, periods[0] - dx), min(dy, periods[1] - dy), min(dz, periods[2] - dz)
    return dx * dx + dy * dy + dz * dz
