"""Sound tracks in a 100 by 100 arena, and the faults that trackers add to them."""

import numpy as np
import pandas as pd

from trajorg_analysis import compute_indices, read_scene

ARENA = "0,0,100,100"


def walk(rng, frames=400, left=0.0, right=100.0, darts=0.0):
    """(frames, 2): a walk that turns gradually, and bounces off the walls.

    With `darts`, that share of the frames starts a burst of up to 15 times the usual speed.
    """
    speed = rng.gamma(6, 0.2, frames)
    for start in np.flatnonzero(rng.random(frames) < darts):
        decay = rng.uniform(0.1, 0.7) ** np.arange(min(6, frames - start))
        speed[start : start + 6] += rng.uniform(6, 18) * decay
    heading = rng.uniform(0, 7) + rng.normal(0, 0.35, frames).cumsum()
    path = (speed[:, None] * np.c_[np.cos(heading), np.sin(heading)]).cumsum(axis=0)
    sides = np.array([right - left, 100])
    return (
        np.array([left, 0]) + sides - np.abs((path + rng.random(2) * sides) % (2 * sides) - sides)
    )


def pair(rng, frames=400, darts=0.0):
    """(frames, 2, 2): two that keep apart, ignore each other, follow, or of which one rests."""
    style = rng.integers(4)
    if style == 0:
        members = walk(rng, frames, 0, 40, darts), walk(rng, frames, 60, 100, darts)
    elif style == 1:
        members = walk(rng, frames, darts=darts), walk(rng, frames, darts=darts)
    elif style == 2:
        path = walk(rng, frames + 30, darts=darts)
        members = path[30:], path[:-30]
    else:
        members = walk(rng, frames, 0, 70, darts), rng.normal([90, 50], 0.05, (frames, 2))
    return np.stack(members, axis=1)


def table(positions, t=None, **columns):
    """A row per point, from (frames, members, 2 or 3) and perhaps times (frames, members)."""
    frames, members, dimensions = positions.shape
    t = np.arange(frames).repeat(members) if t is None else np.ravel(t)
    rows = {"id": np.tile(list("abcdefghij"[:members]), frames), "t": t}
    axes = dict(zip("xyz", positions.reshape(-1, dimensions).T, strict=False))
    return pd.DataFrame(rows | axes | columns)


def corrupt(rng, positions, faults):
    """The table of a pair with those of spikes, swaps, stuck, markers, gaps, jitter, thinning."""
    positions, frames = positions.copy(), len(positions)
    t = np.arange(frames, dtype=float)[:, None].repeat(2, axis=1)
    # Members that change places within a step of each other leave no trace of it.
    apart = np.linalg.norm(positions[:, 0] - positions[:, 1], axis=1) > 8
    if "swaps" in faults and apart.any():
        for _ in range(rng.integers(1, 4)):
            ends = np.flatnonzero(np.r_[apart, True])
            first = rng.integers(len(ends) - 1)
            last = min(first + int(frames ** rng.random()), len(ends) - 1)
            swapped = slice(ends[first], ends[last])
            positions[swapped] = positions[swapped, ::-1].copy()
    if "stuck" in faults:
        start, length = rng.integers(frames), rng.integers(2, 15)
        positions[start : start + length, rng.integers(2)] = rng.uniform(0, 100, 2)
    if "spikes" in faults:
        for frame in rng.integers(frames, size=rng.integers(1, 8)):
            positions[frame, rng.integers(2)] = rng.uniform(0, 100, 2)
    if "markers" in faults:
        positions[rng.random((frames, 2)) < 0.03] = rng.choice([0, -1, -999])
    if "gaps" in faults:
        for start in rng.integers(frames, size=3):
            positions[start : start + rng.integers(1, 4), rng.integers(2)] = np.nan
    if "jitter" in faults:
        t += rng.uniform(-0.3, 0.3, t.shape)
    rows = table(positions, t)
    return rows[rng.random(len(rows)) > 0.2] if "thinning" in faults else rows


def indices(sample, scene):
    found = compute_indices(sample, sample.region or scene.region)
    return np.array([found.coverage, found.overlap, found.spreading])


def measured(source, **options):
    """Coverage, overlap and spreading, (samples, 3). The region is the arena, unless given."""
    scene = read_scene(source, **{"region": ARENA} | options)
    return np.array([indices(sample, scene) for sample in scene.samples])
