"""How members were sampled: how often, how evenly, and how much of it at the same times."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from trajorg_analysis.arrays import Floats
from trajorg_analysis.data.region import ROUNDING
from trajorg_analysis.data.samples import Track

GAP = 4.0  # usual intervals: nothing is interpolated across a longer one
HOLD = 0.25  # usual intervals by which a point beside a gap or an end may be moved in time
STEADY = 1.25  # a factor within which intervals count as equal
EVEN = 0.97  # share of the time that must be sampled at one rate for no weights to be needed
PACE_STEPS = 7  # the usual interval at a time is the median of this many around it


class TimeGrid(NamedTuple):
    """The times of a track that has one episode, evenly sampled and with no gap."""

    episode: int
    start: float
    interval: float
    points: int


def grid_of(track: Track) -> TimeGrid | None:
    if len(track.t) < 2 or track.episode[0] != track.episode[-1]:
        return None
    start, steps = float(track.t[0]), len(track.t) - 1
    interval = (float(track.t[-1]) - start) / steps
    if (track.t[1:] - track.t[:-1]).max() > (1 + ROUNDING) * interval:
        return None
    return TimeGrid(int(track.episode[0]), start, interval, len(track.t))


def absent_on_grid(members: Sequence[Track], grids: Sequence[TimeGrid | None]) -> float | None:
    """`absent_share`, if the members meet on one grid and so need nothing else done.

    This spares most of the work for the many pairs of a crowd.
    """
    even = [grid for grid in grids if grid]
    if len(even) < len(grids):
        return None
    last = max(even, key=lambda grid: grid.start)  # to appear
    earliest, latest = 0, 0
    for track, grid in zip(members, even, strict=True):
        row = round((last.start - grid.start) / last.interval)
        if (grid.episode, grid.interval) != (last.episode, last.interval) or row >= grid.points:
            return None
        if track.t[row] != last.start:
            return None
        earliest, latest = min(earliest, -row), max(latest, grid.points - row)
    return 1 - sum(grid.points for grid in even) / (len(even) * (latest - earliest))


def tick_alike(members: Sequence[Track]) -> bool:
    """Whether all have the same, evenly spaced times, so that there is nothing to do."""
    first = members[0]
    for track in members[1:]:
        if len(track.t) != len(first.t) or (track.t != first.t).any():
            return False
        if (track.episode != first.episode).any():
            return False
    intervals = (first.t[1:] - first.t[:-1])[first.episode[1:] == first.episode[:-1]]
    return not len(intervals) or intervals.max() <= STEADY * intervals.min()


def episodes(members: Sequence[Track]) -> Iterator[list[slice]]:
    """For each episode, each member's rows in it."""
    numbers = np.unique(np.concatenate([track.episode for track in members]))
    starts = np.array([track.episode.searchsorted(numbers, "left") for track in members])
    stops = np.array([track.episode.searchsorted(numbers, "right") for track in members])
    for first, last in zip(starts.T.tolist(), stops.T.tolist(), strict=True):
        yield list(map(slice, first, last, strict=True))


def usual_intervals(t: Floats) -> Floats:
    """(points − 1,): the rate of sampling around each interval, which a gap does not change."""
    intervals = t[1:] - t[:-1]
    if not len(intervals) or intervals.max() - intervals.min() <= ROUNDING * intervals[0]:
        return intervals
    if len(intervals) < PACE_STEPS:
        return np.full_like(intervals, np.sort(intervals)[(len(t) - 2) // 2])

    from scipy.ndimage import median_filter

    return median_filter(intervals, PACE_STEPS, mode="mirror")


def time_weights(t: Floats) -> Floats:
    """(points,): half of the interval on either side. A gap counts as one usual interval."""
    if len(t) < 2:
        return np.ones(len(t))
    intervals, usual = np.diff(t), usual_intervals(t)
    seen = np.where(intervals > GAP * usual, usual, intervals)
    return (np.r_[usual[0], seen] + np.r_[seen, usual[-1]]) / 2


def with_time_weights(members: Sequence[Track]) -> list[Track]:
    """The members, all with weights if any was sampled unevenly."""
    own_rows = list(zip(*episodes(members), strict=True))
    times = [[track.t[rows] for rows in own] for track, own in zip(members, own_rows, strict=True)]
    if all(_is_even(t) for own in times for t in own):
        return list(members)
    return [
        replace(track, weights=np.concatenate([time_weights(t) for t in own]))
        for track, own in zip(members, times, strict=True)
    ]


def _is_even(t: Floats) -> bool:
    if len(t) <= PACE_STEPS:
        return True
    usual = usual_intervals(t)
    rate = np.median(usual)
    steady = (usual <= STEADY * rate) & (rate <= STEADY * usual)
    return bool(usual[steady].sum() >= EVEN * usual.sum())


def shared_share(members: Sequence[Track]) -> float:
    """Of the time in which two members could have been seen together, the share that they were."""
    shared = possible = 0.0
    for rows in episodes(members):
        times = [
            track.t[own] for track, own in zip(members, rows, strict=True) if own.stop > own.start
        ]
        if len(times) < 2:
            continue
        start, end = sorted(t[0] for t in times)[1], sorted(t[-1] for t in times)[-2]
        ticks, present = np.unique(np.concatenate(times), return_counts=True)
        together = ticks[present > 1]
        weights = [time_weights(t) for t in times]
        both = list(zip(times, weights, strict=True))
        # The member that is sampled least often stands for the most time at each shared point.
        shared += max(weight[np.isin(t, together)].sum() for t, weight in both)
        possible += max(weight[(t >= start) & (t <= end)].sum() for t, weight in both)
    return shared / possible if possible else 0.0


def absent_share(members: Sequence[Track]) -> float:
    """The share of points that members lack, at their usual rates, over their episodes."""
    absent = 0.0
    for rows in episodes(members):
        times = [track.t[own] for track, own in zip(members, rows, strict=True)]
        start = min(t[0] for t in times if len(t))
        end = max(t[-1] for t in times if len(t))
        for t in times:
            if len(t) < 2:
                absent += max(map(len, times)) - len(t)
                continue
            usual = usual_intervals(t)
            absent += (np.round(np.diff(t) / usual) - 1).clip(0).sum()
            absent += int((t[0] - start) / usual[0] + HOLD) + int((end - t[-1]) / usual[-1] + HOLD)
    return float(absent / (absent + sum(len(track.t) for track in members)))
