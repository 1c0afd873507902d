"""Which points of a long track lie within a radius of another track, in n log n on any input.

A k-d tree slows to n² when the tracks sit just out of each other's reach. Here the plane is cut
into strips. Seen from another strip, the discs about a strip's points form a skyline, and a point
is reached if it lies under it. Strips run both ways, so two points either share a cell, and reach
each other, or lie in different strips of one direction.
"""

import numpy as np
from numpy.typing import NDArray

from trajorg_analysis.jit import kernel

Floats = NDArray[np.float64]
STRIP = 0.7  # in radii: under 1/√2, so a cell's diagonal is in reach; over 1/2, so two strips do


def mutual_reach(first: Floats, second: Floats, radius: float) -> tuple[int, int]:
    """How many points (n, 2) of each track are strictly closer than `radius` to the other."""
    tracks = first / radius, second / radius
    reached = [np.zeros(len(track), dtype=bool) for track in tracks]
    for along, across in ((0, 1), (1, 0)):
        orders, sorted_tracks = [], []
        for track in tracks:
            strip = np.floor(track[:, across] / STRIP)
            order = np.lexsort((track[:, along], strip))
            orders.append(order)
            sorted_tracks.append((strip[order], track[order, along], track[order, across]))
        for own in (0, 1):
            found = np.zeros(len(orders[own]), dtype=bool)
            _search_strips(*sorted_tracks[own], *sorted_tracks[1 - own], found)
            reached[own][orders[own][found]] = True
    return int(reached[0].sum()), int(reached[1].sum())


@kernel
def _search_strips(
    strip: Floats,
    x: Floats,
    y: Floats,
    disc_strip: Floats,
    disc_x: Floats,
    disc_y: Floats,
    found: NDArray[np.bool_],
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
    x: Floats, y: Floats, disc_x: Floats, disc_y: Floats, offset: int, found: NDArray[np.bool_]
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
            room = 1.0 - (disc_x[disc] - x[point]) ** 2
            if room > 0:
                found[point] |= (disc_y[disc] - y[point]) ** 2 < room
                height = towards * disc_y[disc] + np.sqrt(room)
                if height > furthest:
                    best, furthest = disc, height
            elif disc_x[disc] < x[point]:
                best = disc
        if start < point:
            pending.append((start, point, low, best + 1))
        if point + 1 < stop:
            pending.append((point + 1, stop, best, high))
