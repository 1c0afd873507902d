"""The exact retina: a sensor is on when the union of hidden angles covers over half of it.

Each sensor is split into 64 cells, one bit each. The cells that discs touch, and those that they
fill, bound the union from above and below. Only a sensor left in doubt has its intervals sorted.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numba.extending import intrinsic
from numpy.typing import NDArray

from trajorg_analysis.indices.flocking import TOUCHING_DISTANCE
from trajorg_analysis.jit import kernel

Doubles = NDArray[np.float64]
CELLS = 64
HALF = CELLS // 2
ONE, TWO = np.uint64(1), np.uint64(2)
# atan(z)/z as a polynomial in z², highest power first: within 3e-13 for |z| ≤ tan(π/8).
ATAN = (
    -0.03765480113107237,
    0.06974176774093019,
    -0.08992547234901152,
    0.11103456139918305,
    -0.14285386499585384,
    0.19999993051702575,
    -0.3333333327689758,
    0.999999999999244,
)


class Retina(NamedTuple):
    """Working arrays, reused from view to view. Angles are in cells from the heading."""

    start: Doubles  # (discs,) of the interval that each disc hides, within one turn
    end: Doubles  # (discs,) may pass one turn
    link: NDArray[np.int32]  # (discs,) the next disc in its chain, or -1
    latest: NDArray[np.int32]  # (sensors,) heads the chain of discs that start in each sensor
    furthest: Doubles  # (sensors,) end of the intervals that start there
    touched: NDArray[np.uint64]  # (sensors,)
    filled: NDArray[np.uint64]  # (sensors,)
    earliest: NDArray[np.int32]  # (CELLS,) heads the chain of each cell of a sensor in doubt


def make_retina(discs: int, sensors: int) -> Retina:
    return Retina(
        np.empty(discs),
        np.empty(discs),
        np.empty(discs, np.int32),
        np.empty(sensors, np.int32),
        np.empty(sensors),
        np.empty(sensors, np.uint64),
        np.empty(sensors, np.uint64),
        np.empty(CELLS, np.int32),
    )


@intrinsic
def _count_bits(_: Any, word: Any) -> Any:
    return word(word), lambda context, builder, signature, values: builder.ctpop(values[0])


@kernel(_nrt=False)  # no reference counting, which would cost more than these small loops
def look(
    retina: Retina,
    xs: Doubles,
    ys: Doubles,
    own: int,
    x: float,
    y: float,
    heading: float,
    view: NDArray[np.float32],
) -> bool:
    """Fill `view` (sensors,) as seen from (x, y), with discs at `xs`, `ys` but for number `own`.

    Returns whether the viewer touches a disc.
    """
    sensors = len(view)
    touching = _hide(xs, ys, own, x, y, heading, sensors * CELLS, retina.start, retina.end)
    reach = _mark_cells(retina, own) - sensors * CELLS  # what passes one turn comes round
    for sensor in range(sensors):
        edge = sensor * CELLS
        cell = np.uint64(min(max(int(reach) - edge, 0), CELLS - 1))
        on = _count_bits(retina.filled[sensor] | ((ONE << cell) - ONE)) > HALF
        may_be_on = _count_bits(retina.touched[sensor] | ((TWO << cell) - ONE)) > HALF
        if on != may_be_on:
            on = _over_half_hidden(retina, sensor, reach)
        view[sensor] = on
        reach = max(reach, retina.furthest[sensor])
    return touching


@kernel(inline="always")
def _first_quadrant_angle(y: float, x: float) -> float:
    """atan2 for x, y ≥ 0. Unlike libm's, it vectorises."""
    low, high = (y if y < x else x), (x if y < x else y)
    upper = low > (math.sqrt(2) - 1) * high
    z = (low - high if upper else low) / ((low + high if upper else high) + 1e-300)
    z2 = z * z
    z4 = z2 * z2
    higher = (ATAN[0] * z2 + ATAN[1]) * z4 + (ATAN[2] * z2 + ATAN[3])
    lower = (ATAN[4] * z2 + ATAN[5]) * z4 + (ATAN[6] * z2 + ATAN[7])
    angle = z * (higher * (z4 * z4) + lower) + (math.pi / 4 if upper else 0.0)
    return math.pi / 2 - angle if y > x else angle


@kernel(_nrt=False, fastmath={"contract"})
def _hide(
    xs: Doubles,
    ys: Doubles,
    own: int,
    x: float,
    y: float,
    heading: float,
    turn: int,
    start: Doubles,
    end: Doubles,
) -> bool:
    """The interval ± atan2(1, d) about each disc's bearing, in units of which `turn` make 2π."""
    cos, sin, scale = math.cos(heading), math.sin(heading), turn / math.tau
    near = 0
    for disc in range(len(xs)):
        dx, dy = xs[disc] - x, ys[disc] - y
        distance = math.sqrt(dx * dx + dy * dy)
        near += (distance < TOUCHING_DISTANCE) & (disc != own)
        end[disc] = _first_quadrant_angle(1.0, distance) * scale
    for disc in range(len(xs)):
        dx, dy = xs[disc] - x, ys[disc] - y
        ahead, left = dx * cos + dy * sin, dy * cos - dx * sin
        bearing = _first_quadrant_angle(abs(left), abs(ahead))
        bearing = math.pi - bearing if ahead < 0 else bearing
        first = (-bearing if left < 0 else bearing) * scale - end[disc]
        first = first + turn if first < 0 else first
        first = first if first < turn else 0.0  # rounding can reach a whole turn
        start[disc], end[disc] = first, first + 2 * end[disc]
    return near > 0


@kernel(_nrt=False)
def _mark_cells(retina: Retina, own: int) -> float:
    """File each interval under the sensor where it starts. Returns the furthest end of all."""
    for n in range(len(retina.latest)):
        retina.latest[n], retina.furthest[n] = -1, 0
        retina.touched[n] = retina.filled[n] = 0
    furthest = 0.0
    for disc in range(len(retina.start)):
        if disc == own:
            continue
        end, cell = retina.end[disc], int(retina.start[disc])
        sensor = np.uint64(cell // CELLS)
        last = min(int(end), cell | (CELLS - 1))
        cells = (TWO << np.uint64(last % CELLS)) - (ONE << np.uint64(cell % CELLS))
        retina.touched[sensor] |= cells
        retina.filled[sensor] |= (cells << ONE) & (cells >> ONE) & cells
        retina.furthest[sensor] = max(retina.furthest[sensor], end)
        retina.link[disc], retina.latest[sensor] = retina.latest[sensor], disc
        furthest = max(furthest, end)
    return furthest


@kernel(_nrt=False)
def _over_half_hidden(retina: Retina, sensor: int, reach: float) -> bool:
    """The exact answer. Intervals from earlier sensors hide this one up to `reach`."""
    left, right = float(sensor * CELLS), float((sensor + 1) * CELLS)
    reach = max(reach, left)
    hidden = summed = reach - left
    disc = retina.latest[sensor]
    while disc >= 0:
        summed += min(retina.end[disc], right) - retina.start[disc]
        disc = retina.link[disc]
    if summed <= HALF:  # many distant discs touch every cell but hide little
        return False
    occupied = _sort_into_cells(retina, retina.latest[sensor])
    while occupied:
        lowest = occupied & (~occupied + ONE)
        occupied ^= lowest
        disc = retina.earliest[_count_bits(lowest - ONE)]
        while disc >= 0:
            end = min(retina.end[disc], right)
            hidden += max(0.0, end - max(reach, retina.start[disc]))
            reach, disc = max(reach, end), retina.link[disc]
    return hidden > HALF


@kernel(inline="always")
def _sort_into_cells(retina: Retina, disc: int) -> np.uint64:
    """Move the chain from `disc` into a sorted chain per cell. Returns a bit for each one used."""
    occupied = np.uint64(0)
    while disc >= 0:
        start, following = retina.start[disc], retina.link[disc]
        cell = np.uint64(int(start) % CELLS)
        before, after = -1, retina.earliest[cell] if occupied >> cell & ONE else -1
        while after >= 0 and retina.start[after] < start:
            before, after = after, retina.link[after]
        retina.link[disc] = after
        if before < 0:
            retina.earliest[cell] = disc
        else:
            retina.link[before] = disc
        occupied, disc = occupied | ONE << cell, following
    return occupied
