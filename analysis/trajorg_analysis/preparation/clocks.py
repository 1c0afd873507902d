"""Put members on one clock, and weight points by the time that they stand for."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from trajorg_analysis.arrays import Floats
from trajorg_analysis.data.region import Region
from trajorg_analysis.data.samples import Track

GAP = 4.0  # usual intervals: nothing is interpolated across a longer one
HOLD = 0.25  # usual intervals by which a point beside a gap or an end may be moved in time
SAME_CLOCK = 0.8  # share of the times that must agree exactly for two clocks to be one
STEADY = 1.25  # a factor within which intervals count as equal
EVEN = 0.97  # share of the time that must be sampled at one rate for no weights to be needed
PACE_STEPS = 7  # the usual interval at a time is the median of this many around it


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
        yield list(map(slice, first, last))


def usual_intervals(t: Floats) -> Floats:
    """(points − 1,): the rate of sampling around each interval, which a gap does not change."""
    from scipy.ndimage import median_filter

    intervals = np.diff(t)
    if len(intervals) < PACE_STEPS:
        return np.full_like(intervals, np.sort(intervals)[(len(t) - 2) // 2] if len(t) > 1 else 0)
    return median_filter(intervals, PACE_STEPS, mode="mirror")


def time_weights(t: Floats) -> Floats:
    """(points,): half of the interval on either side. A gap counts as one usual interval."""
    if len(t) < 2:
        return np.ones(len(t))
    intervals, usual = np.diff(t), usual_intervals(t)
    seen = np.where(intervals > GAP * usual, usual, intervals)
    return (np.r_[usual[0], seen] + np.r_[seen, usual[-1]]) / 2


def weigh(members: Sequence[Track]) -> list[Track]:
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


def common_clock(
    members: Sequence[Track], region: Region | None
) -> tuple[list[Track], list[Floats]]:
    """The members with times that agree, and the recorded positions of the points that moved.

    The member that was sampled least often sets the clock. Each other member's nearest point
    slides along its path to that time, so no point is added and none is lost.
    """
    times = [track.t.copy() for track in members]
    positions = [track.positions.copy() for track in members]
    sides = np.subtract(region.high, region.low) if region and region.periodic else None
    for rows in episodes(members):
        own = [(t[r], xy[r]) for t, xy, r in zip(times, positions, rows, strict=True)]
        own = [each for each in own if len(each[0]) > 1]
        own.sort(key=lambda each: -float(f"{np.median(np.diff(each[0])):.2g}"))
        ticks = np.empty(0)
        for t, points in own:
            _slide(t, points, ticks, sides)
            ticks = np.union1d(ticks, t)
    moved = [track.positions[track.t != t] for track, t in zip(members, times, strict=True)]
    on_clock = zip(members, times, positions, strict=True)
    return [replace(track, t=t, positions=points) for track, t, points in on_clock], moved


def _slide(t: Floats, positions: Floats, ticks: Floats, sides: Floats | None) -> None:
    """Move points to the ticks, in place. `sides` are those of a periodic box."""
    usual = usual_intervals(t)
    step = (t.searchsorted(ticks, "right") - 1).clip(0, len(t) - 2)
    interval = t[step + 1] - t[step]
    along = (ticks - t[step]) / interval
    nearest = step + (along > 0.5)
    offset = np.abs(ticks - t[nearest])
    between = (along >= 0) & (along <= 1) & (interval <= GAP * usual[step])
    reached = np.flatnonzero(between | (offset <= HOLD * usual[step]))
    # Members on one clock that miss different frames stay as they are.
    close = offset[reached] < 0.75 * usual[step[reached]]
    if not close.any() or (offset[reached][close] == 0).mean() >= SAME_CLOCK:
        return
    reached = reached[np.argsort(offset[reached], kind="stable")]
    rows, first = np.unique(nearest[reached], return_index=True)  # a point takes its nearest tick
    chosen = reached[first]
    vectors = positions[step[chosen] + 1] - positions[step[chosen]]
    if sides is not None:
        vectors -= sides * np.round(vectors / sides)
    share = (ticks[chosen] - t[rows]) / interval[chosen] * between[chosen]
    positions[rows] += share[:, None] * vectors
    t[rows] = ticks[chosen]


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
