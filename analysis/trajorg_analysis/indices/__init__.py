"""Coverage, overlap and spreading (Li et al., Note 1): computed per episode, then averaged."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from trajorg_analysis.data.region import ROUNDING, Region
from trajorg_analysis.data.samples import Sample, Track
from trajorg_analysis.errors import InputError
from trajorg_analysis.jit import kernel

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]

INDEX_NAMES = ["coverage", "overlap", "spreading"]
MAX_COMPARISONS = 1_000_000  # in an episode; beyond that, sorting beats comparing all points


class Indices(NamedTuple):
    """One sample's indices. One that is undefined in every episode is NaN."""

    coverage: float
    overlap: float
    spreading: float  # in L
    episodes: int
    duration: float  # mean time from an episode's first point to its last, in the unit of t
    points: int  # of both members
    outside: int  # points outside the region
    shared_times: int  # at which both members are present


def compute_indices(
    sample: Sample, region: Region, cell_size: float = 0.1, overlap_radius: float = 0.1
) -> Indices:
    """`cell_size` and `overlap_radius` are shares of the region's length L."""
    return Episodes(sample.first, sample.second, region).indices(cell_size, overlap_radius)


def capture_asymmetry(first: ArrayLike, second: ArrayLike) -> float:
    """The mean of |Na − Nb| / (Na + Nb) over episodes, from each member's captures (episodes,)."""
    a, b = np.asarray(first, dtype=float), np.asarray(second, dtype=float)
    return float(np.mean(np.abs(a - b) / (a + b + 1e-8)))


def mean_defined(values: Floats) -> float:
    defined = values[~np.isnan(values)]
    return float(defined.mean()) if len(defined) else np.nan


class Episodes:
    """Two tracks cut into episodes. Each index comes as (episodes,), NaN where it is undefined."""

    def __init__(self, first: Track, second: Track, region: Region) -> None:
        self.region = region
        xy = np.concatenate([first.xy, second.xy])
        self.inside = region.contains(xy)
        self.xy = region.normalise(xy)  # (points, 2) in L: the first member's, then the second's
        self.t = np.concatenate([first.t, second.t], dtype=np.float64)
        numbers = np.union1d(first.episode, second.episode)
        # (episodes, member, start and stop): rows of `xy` and `t`
        self.spans = np.empty((len(numbers), 2, 2), dtype=np.int64)
        for member, (track, offset) in enumerate([(first, 0), (second, len(first.t))]):
            self.spans[:, member, 0] = offset + track.episode.searchsorted(numbers, "left")
            self.spans[:, member, 1] = offset + track.episode.searchsorted(numbers, "right")
        self.sizes = self.spans[..., 1] - self.spans[..., 0]  # (episodes, member)

    def indices(self, cell_size: float, overlap_radius: float) -> Indices:
        if not (cell_size > 0 and overlap_radius > 0):
            raise InputError("The cell size and the overlap radius must be above 0.")
        return Indices(
            coverage=mean_defined(self.coverage(cell_size)),
            overlap=mean_defined(self.overlap(overlap_radius)),
            spreading=mean_defined(self.spreading()),
            episodes=len(self.spans),
            duration=mean_defined(self.durations()),
            points=len(self.t),
            outside=int((~self.inside).sum()),
            shared_times=len(self.shared_points[0]),
        )

    def coverage(self, cell_size: float) -> Floats:
        cells = self.region.cells(cell_size)
        visited = np.zeros(len(self.spans))
        last_visit = np.where(cells, -1, _NOT_A_CELL)
        _count_cells(self.xy, self.inside, self.spans, float(cell_size), last_visit, visited)
        return visited / cells.sum()

    def overlap(self, radius: float) -> Floats:
        radius = float(radius) - ROUNDING
        reached = np.zeros(self.sizes.shape)
        is_long = self.sizes.prod(axis=1) > MAX_COMPARISONS
        x, y = np.ascontiguousarray(self.xy.T)
        _count_reached(x, y, self.spans, is_long, radius, reached)
        for episode in np.flatnonzero(is_long):
            from trajorg_analysis.indices.reach import mutual_reach

            first, second = (self.xy[start:stop] for start, stop in self.spans[episode])
            reached[episode] = mutual_reach(first, second, radius)
        return (reached / np.where(self.sizes > 0, self.sizes, np.nan)).mean(axis=1)

    @cached_property
    def shared_points(self) -> tuple[Floats, Floats, Ints]:
        """Each member's points (times, 2) at the shared times, and the count in each episode."""
        rows, counts = (
            np.empty((2, len(self.t) // 2), np.int64),
            np.zeros(len(self.spans), np.int64),
        )
        _join_on_time(self.t, self.spans, rows, counts)
        first, second = self.xy.take(rows[:, : counts.sum()], axis=0)
        return first, second, counts

    def spreading(self) -> Floats:
        first, second, counts = self.shared_points
        dx, dy = (first - second).T
        episode = np.repeat(np.arange(len(counts)), counts)
        totals = np.bincount(episode, np.sqrt(dx * dx + dy * dy), len(counts))
        return totals / np.where(counts > 0, counts, np.nan)

    def durations(self) -> Floats:
        present = self.sizes > 0
        starts = np.where(present, self.t.take(self.spans[..., 0], mode="clip"), np.inf)
        ends = np.where(present, self.t.take(self.spans[..., 1] - 1, mode="clip"), -np.inf)
        return ends.max(axis=1) - starts.min(axis=1)


_NOT_A_CELL = -2


@kernel
def _count_cells(
    xy: Floats, inside: NDArray[np.bool_], spans: Ints, size: float, last_visit: Ints, out: Floats
) -> None:
    columns, rows = last_visit.shape
    for episode in range(len(spans)):
        for member in range(2):
            for point in range(spans[episode, member, 0], spans[episode, member, 1]):
                # A point on an edge is in the cell above or to the right, if the region has it.
                for nudge in range(4 if inside[point] else 0):
                    column = int((xy[point, 0] + ROUNDING * (1 - 3 * (nudge % 2))) / size)
                    row = int((xy[point, 1] + ROUNDING * (1 - 3 * (nudge // 2))) / size)
                    if column < columns and row < rows and last_visit[column, row] != _NOT_A_CELL:
                        out[episode] += last_visit[column, row] != episode
                        last_visit[column, row] = episode
                        break


@kernel
def _count_reached(
    x: Floats, y: Floats, spans: Ints, skip: NDArray[np.bool_], radius: float, out: Floats
) -> None:
    for episode in range(len(spans)):
        for member in range(0 if skip[episode] else 2):
            start, stop = spans[episode, 1 - member, 0], spans[episode, 1 - member, 1]
            other_x, other_y = x[start:stop], y[start:stop]
            for point in range(spans[episode, member, 0], spans[episode, member, 1]):
                near = 0  # counting them all vectorises, and beats stopping at the first
                for other in range(len(other_x)):
                    dx, dy = other_x[other] - x[point], other_y[other] - y[point]
                    near += dx * dx + dy * dy < radius * radius
                out[episode, member] += near > 0


@kernel
def _join_on_time(t: Floats, spans: Ints, rows: Ints, counts: Ints) -> None:
    shared = 0
    for episode in range(len(spans)):
        a, b = spans[episode, 0, 0], spans[episode, 1, 0]
        while a < spans[episode, 0, 1] and b < spans[episode, 1, 1]:
            if t[a] == t[b]:
                rows[0, shared], rows[1, shared] = a, b
                counts[episode] += 1
                shared += 1
            a, b = a + (not t[b] < t[a]), b + (not t[a] < t[b])
