"""Put members on one clock, by interpolating across a few usual intervals and no further."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from trajorg_analysis.arrays import Floats, Ints
from trajorg_analysis.data.region import Region
from trajorg_analysis.data.samples import Track
from trajorg_analysis.preparation.clocks import GAP, HOLD, PACE_STEPS, episodes, usual_intervals

SAME_CLOCK = 0.8  # share of the times that must agree exactly for two clocks to be one
FEW = 0.03  # share of the points that may be missing in short gaps before those are filled


def common_clock(
    members: Sequence[Track], region: Region | None
) -> tuple[list[Track], list[Floats]]:
    """The members with times that agree, and the recorded positions of the points that moved.

    The member that was sampled least often sets the clock. Each other member's nearest point
    slides along its path to that time, so no point is added and none is lost.
    """
    times = [track.t.copy() for track in members]
    positions = [track.positions.copy() for track in members]
    for rows in episodes(members):
        own = [(t[r], xy[r]) for t, xy, r in zip(times, positions, rows, strict=True)]
        own = [each for each in own if len(each[0]) > 1]
        own.sort(key=lambda each: -float(f"{np.median(np.diff(each[0])):.2g}"))
        ticks = np.empty(0)
        for t, points in own:
            _slide(t, points, ticks, region)
            ticks = np.union1d(ticks, t)
    moved = [track.positions[track.t != t] for track, t in zip(members, times, strict=True)]
    on_clock = zip(members, times, positions, strict=True)
    return [replace(track, t=t, positions=points) for track, t, points in on_clock], moved


def _slide(t: Floats, positions: Floats, ticks: Floats, region: Region | None) -> None:
    """Move points to the ticks, in place."""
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
    share = (ticks[chosen] - t[rows]) / interval[chosen] * between[chosen]
    positions[rows] += share[:, None] * _vectors(positions, step[chosen], region)
    t[rows] = ticks[chosen]


def fill_short_gaps(
    members: Sequence[Track], region: Region | None
) -> tuple[list[Track], list[Floats]]:
    """The members with a point wherever they briefly lack one that another has, and those points.

    Members that lack only a few are left as they are.
    """
    added = [[track.take(slice(0))] for track in members]
    for rows in episodes(members):
        own = [track.take(each) for track, each in zip(members, rows, strict=True)]
        ticks = np.unique(np.concatenate([track.t for track in own]))
        for member, track in enumerate(own):
            if len(track.t) > PACE_STEPS:
                added[member].append(_points_in_short_gaps(track, ticks, region))
    count = sum(len(each.t) for own in added for each in own)
    if count < max(PACE_STEPS, FEW * sum(len(track.t) for track in members)):
        return list(members), [track.positions[:0] for track in members]
    filled = []
    for track, parts in zip(members, added, strict=True):
        episode = np.concatenate([each.episode for each in (track, *parts)])
        t = np.concatenate([each.t for each in (track, *parts)])
        positions = np.concatenate([each.positions for each in (track, *parts)])
        filled.append(Track(episode, t, positions, name=track.name).take(np.lexsort((t, episode))))
    return filled, [np.concatenate([each.positions for each in parts]) for parts in added]


def _points_in_short_gaps(track: Track, ticks: Floats, region: Region | None) -> Track:
    t, intervals = track.t, np.diff(track.t)
    finest = np.quantile(intervals, 0.3)
    step = (t.searchsorted(ticks) - 1).clip(0, len(t) - 2)
    clearance = np.minimum(ticks - t[step], t[step + 1] - ticks)
    fits = (clearance > finest / 2) & (intervals[step] > 1.5 * finest)
    fits &= intervals[step] <= GAP * finest
    step, ticks = step[fits], ticks[fits]
    share = (ticks - t[step]) / intervals[step]
    positions = track.positions[step] + share[:, None] * _vectors(track.positions, step, region)
    return Track(track.episode[step], ticks, positions)


def _vectors(positions: Floats, steps: Ints, region: Region | None) -> Floats:
    """From those points to the next ones, or to their nearest images in a periodic box."""
    vectors = positions[steps + 1] - positions[steps]
    if region and region.periodic:
        sides = np.subtract(region.high, region.low)
        vectors -= sides * np.round(vectors / sides)
    return vectors
