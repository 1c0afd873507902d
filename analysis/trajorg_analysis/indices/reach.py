"""Which points of a long track lie within a radius of another track, quickly.

A k-d tree slows to n² when the tracks sit just out of each other's reach. So the open plane is cut
into strips. Seen from another strip, the discs about a strip's points form a skyline, and a point
is reached if it lies under it. Strips run both ways, so two points either share a cell, and reach
each other, or lie in different strips of one direction.
"""

import numpy as np

from trajorg_analysis.arrays import Bools, Floats
from trajorg_analysis.jit import kernel

STRIP = 0.7  # in radii: under 1/√2, so a cell's diagonal is in reach; over 1/2, so two strips do


def mutual_reach(
    first: Floats, second: Floats, radius: float, periods: Floats | None = None
) -> list[Bools]:
    """Which points (n, 2 or 3) of each track are strictly closer than `radius` to the other."""
    if first.shape[1] == 2 and periods is None:
        return _reach_in_plane(first, second, radius)
    from scipy.spatial import KDTree

    if periods is not None:  # a tiny negative number wraps to the side itself, which SciPy refuses
        first, second = first % periods, second % periods
    reached = []
    for own, other in ((first, second), (second, first)):
        # A member that keeps still would fill one leaf of the tree with copies of one point.
        has_moved = np.diff(other, axis=0, prepend=np.nan).any(axis=1)
        tree = KDTree(other[has_moved], boxsize=periods, balanced_tree=False)
        reached.append(tree.query(own, distance_upper_bound=radius)[0] < radius)
    return reached


def _reach_in_plane(first: Floats, second: Floats, radius: float) -> list[Bools]:
    tracks = first, second
    reached = [np.zeros(len(track), dtype=bool) for track in tracks]
    for along, across in ((0, 1), (1, 0)):
        orders, sorted_tracks = [], []
        for track in tracks:
            strip = np.floor(track[:, across] / (STRIP * radius))
            order = np.lexsort((track[:, along], strip))
            orders.append(order)
            sorted_tracks.append(
                (strip[order], track[order, along] / radius, track[order, across] / radius)
            )
        for own in (0, 1):
            found = np.zeros(len(orders[own]), dtype=bool)
            _search_strips(*sorted_tracks[own], *sorted_tracks[1 - own], found)
            reached[own][orders[own][found]] = True
    return reached


@kernel
def _search_strips(
    strip: Floats,
    x: Floats,
    y: Floats,
    disc_strip: Floats,
    disc_x: Floats,
    disc_y: Floats,
    found: Bools,
) -> None:
    """Mark the points inside unit discs. Both are sorted by strip, then by x."""
    start = 0
    while start < len(x):
        stop = _count_below(strip, strip[start], True)
        for offset in range(-2, 3):
            low = _count_below(disc_strip, strip[start] + offset, False)
            high = _count_below(disc_strip, strip[start] + offset, True)
            if low < high:
                own, discs = slice(start, stop), slice(low, high)
                _search_skyline(x[own], y[own], disc_x[discs], disc_y[discs], offset, found[own])
        start = stop


@kernel
def _count_below(rising: Floats, value: float, or_equal: bool) -> int:
    # np.searchsorted takes Numba seconds to compile.
    low, high = 0, len(rising)
    while low < high:
        middle = (low + high) // 2
        if rising[middle] < value or (or_equal and rising[middle] == value):
            low = middle + 1
        else:
            high = middle
    return low


@kernel
def _search_skyline(
    x: Floats, y: Floats, disc_x: Floats, disc_y: Floats, offset: int, found: Bools
) -> None:
    """The disc that reaches furthest towards a point moves right as the point does, so bisect.

    The discs lie `offset` strips up. In the point's own strip the nearest along x is enough.
    """
    towards = -np.sign(offset)
    pending = [(0, len(x), 0, len(disc_x))]
    while pending:
        start, stop, low, high = pending.pop()
        point = (start + stop) // 2
        best, furthest = low, -np.inf
        for disc in range(low, high):
            squared_rise = 1.0 - (disc_x[disc] - x[point]) ** 2
            if squared_rise > 0:
                found[point] |= (disc_y[disc] - y[point]) ** 2 < squared_rise
                height = towards * disc_y[disc] + np.sqrt(squared_rise)
                if height > furthest:
                    best, furthest = disc, height
            elif disc_x[disc] < x[point]:
                best = disc
        if start < point:
            pending.append((start, point, low, best + 1))
        if point + 1 < stop:
            pending.append((point + 1, stop, best, high))
