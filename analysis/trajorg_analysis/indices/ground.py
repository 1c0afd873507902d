"""Indices of the ground that the members cover and share, whenever they were there."""

import numpy as np

from trajorg_analysis.arrays import Bools, Floats, Ints
from trajorg_analysis.data.region import ROUNDING
from trajorg_analysis.indices.motion import Motion, Scales, squared_distance
from trajorg_analysis.jit import kernel

BLOCK = 32  # successive points of a track, which one box encloses
MAX_COMPARISONS = 400_000_000  # of two tracks' points; beyond that, sorting them is safer
_NOT_A_CELL = -2
Box = tuple[tuple[float, ...], tuple[float, ...]]  # its middle and its half-sides, in x, y and z
NO_SIDES = (0.0, 0.0, 0.0)  # a point is a box without any


def coverage(motion: Motion, scales: Scales) -> Floats:
    cells = motion.region.cells(scales.cell_size)
    last_visit = np.where(np.atleast_3d(cells), -1, _NOT_A_CELL)
    visited = np.zeros(motion.episodes)
    rows = motion.starts, motion.stops
    _count_cells(motion.xyz, motion.inside, *rows, float(scales.cell_size), last_visit, visited)
    return visited / cells.sum()


def overlap(motion: Motion, scales: Scales) -> Floats:
    radius = scales.overlap_radius - ROUNDING
    sizes = motion.stops - motion.starts  # (episodes, members)
    summed_shares = np.zeros(motion.episodes)
    rows = motion.starts, motion.stops
    _add_shares_near(motion.xyz, motion.weights, *rows, motion.periods, radius, summed_shares)
    for episode in np.flatnonzero(sizes.max(axis=1, initial=0) ** 2 > MAX_COMPARISONS).tolist():
        is_long = np.outer(sizes[episode], sizes[episode]) > MAX_COMPARISONS
        for pair in np.argwhere(np.triu(is_long, 1)):
            summed_shares[episode] += _long_shares_near(motion, episode, pair, radius)
    present = (sizes > 0).sum(axis=1)
    return summed_shares / np.where(present > 1, present * (present - 1), np.nan)


def _long_shares_near(motion: Motion, episode: int, pair: Ints, radius: float) -> float:
    """What `_add_shares_near` adds for two members, where their tracks are long."""
    from trajorg_analysis.indices.reach import mutual_reach

    rows = [slice(motion.starts[episode, own], motion.stops[episode, own]) for own in pair]
    first, second = (motion.xyz[: motion.region.dimensions, own].T for own in rows)
    periods = motion.region.sides if motion.region.periodic else None
    reached = mutual_reach(first, second, radius, periods)
    return sum(
        np.average(near, weights=motion.weights[own])
        for near, own in zip(reached, rows, strict=True)
    )


@kernel
def _count_cells(
    xyz: Floats,
    inside: Bools,
    starts: Ints,
    stops: Ints,
    size: float,
    last_visit: Ints,
    visited: Floats,
) -> None:
    """`last_visit` holds, for each cell, the last episode in which it was counted."""
    columns, rows, layers = last_visit.shape
    for episode in range(len(starts)):
        for member in range(starts.shape[1]):
            for point in range(starts[episode, member], stops[episode, member]):
                if not inside[point]:
                    continue
                layer = min(int((xyz[2, point] + ROUNDING) / size), layers - 1)
                # A point on an edge is in the cell above or to the right, if the region has it.
                for dx, dy in ((1, 1), (-2, 1), (1, -2), (-2, -2)):
                    column = int((xyz[0, point] + dx * ROUNDING) / size)
                    row = int((xyz[1, point] + dy * ROUNDING) / size)
                    if column >= columns or row >= rows:
                        continue
                    if last_visit[column, row, layer] != _NOT_A_CELL:
                        visited[episode] += last_visit[column, row, layer] != episode
                        last_visit[column, row, layer] = episode
                        break


@kernel
def _add_shares_near(
    xyz: Floats,
    weights: Floats,
    starts: Ints,
    stops: Ints,
    periods: Floats,
    radius: float,
    summed_shares: Floats,
) -> None:
    """For each member and each other, add the share of its time spent near the other's track."""
    members = starts.shape[1]
    # Each block's box, at the block's number: a track's first block comes after all earlier ones.
    middles = np.empty((3, len(weights) // BLOCK + starts.size + 1))
    half_sides = np.empty((3, middles.shape[1]))
    first_block = np.empty(members + 1, np.int64)
    is_near = np.empty(BLOCK, np.bool_)
    for episode in range(len(starts)):
        first_block[0] = 0
        for own in range(members):
            rows = starts[episode, own], stops[episode, own]
            first_block[own + 1] = _enclose(xyz, rows, first_block[own], middles, half_sides)
        for own in range(members):
            start, stop = starts[episode, own], stops[episode, own]
            for other in range(members):
                other_start, other_stop = starts[episode, other], stops[episode, other]
                comparisons = (stop - start) * (other_stop - other_start)
                if other == own or comparisons == 0 or comparisons > MAX_COMPARISONS:
                    continue
                near_time = whole_time = 0.0
                for block in range(first_block[own], first_block[own + 1]):
                    row = start + BLOCK * (block - first_block[own])
                    count = unreached = min(BLOCK, stop - row)
                    own_box = _box(middles, half_sides, block)
                    is_near[:] = False
                    for target in range(first_block[other], first_block[other + 1]):
                        box = _box(middles, half_sides, target)
                        if _squared_gap(own_box, box, periods) > radius**2:
                            continue
                        low = other_start + BLOCK * (target - first_block[other])
                        high = min(low + BLOCK, other_stop)
                        for i in range(count):
                            if is_near[i]:
                                continue
                            point = xyz[0, row + i], xyz[1, row + i], xyz[2, row + i]
                            if _squared_gap((point, NO_SIDES), box, periods) > radius**2:
                                continue
                            if _reaches(xyz, row + i, low, high, periods, radius):
                                is_near[i] = True
                                unreached -= 1
                        if unreached == 0:
                            break
                    for i in range(count):
                        near_time += is_near[i] * weights[row + i]
                        whole_time += weights[row + i]
                summed_shares[episode] += near_time / whole_time


@kernel
def _enclose(
    xyz: Floats, rows: tuple[int, int], block: int, middles: Floats, half_sides: Floats
) -> int:
    """Write a box for each block of the rows, from number `block` on. Gives the next number."""
    for start in range(rows[0], rows[1], BLOCK):
        for axis in range(3):
            low = high = xyz[axis, start]
            for point in range(start, min(start + BLOCK, rows[1])):
                low, high = min(low, xyz[axis, point]), max(high, xyz[axis, point])
            middles[axis, block], half_sides[axis, block] = (low + high) / 2, (high - low) / 2
        block += 1
    return block


@kernel(_nrt=False, forceinline=True)
def _box(middles: Floats, half_sides: Floats, block: int) -> Box:
    middle = middles[0, block], middles[1, block], middles[2, block]
    return middle, (half_sides[0, block], half_sides[1, block], half_sides[2, block])


@kernel(_nrt=False, forceinline=True)
def _squared_gap(first: Box, second: Box, periods: Floats) -> float:
    """The least squared distance between two boxes."""
    (middle, half_sides), (other_middle, other_half_sides) = first, second
    total = 0.0
    for axis in range(3):
        apart = abs(middle[axis] - other_middle[axis])
        apart = min(apart, periods[axis] - apart)
        total += max(0.0, apart - half_sides[axis] - other_half_sides[axis]) ** 2
    return total


@kernel(_nrt=False, forceinline=True)
def _reaches(xyz: Floats, point: int, low: int, high: int, periods: Floats, radius: float) -> bool:
    near = 0  # counting them all vectorises, and beats stopping at the first
    for other in range(low, high):
        near += squared_distance(xyz, point, other, periods) < radius * radius
    return near > 0
