"""The exact retina: a sensor is on when the union of hidden angles covers over half of it.

The angles are first estimated in float32, sixteen discs at a time, and counted in whole ticks.
Their error has a bound. Only a sensor that it leaves in doubt is worked out again in float64.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from trajorg_analysis.arrays import Floats
from trajorg_analysis.indices.flocking import TOUCHING_DISTANCE
from trajorg_analysis.jit import kernel
from trajorg_rllib.arenas.flock.union import Ticks, Union, make_union, sweep
from trajorg_rllib.dense.lanes import (
    LANES,
    as_bits,
    convert,
    fused,
    lane_numbers,
    load,
    load_first,
    spread,
    store,
    store_first,
    where,
)
from trajorg_rllib.dense.matrices import aligned

ANGLE_ERROR = 1e-6  # radians; no estimated end of an interval is further off, but for rounding
DISTANCE_ERROR = 1e-5  # nor is the estimated distance of a disc that nearly touches
FAR = 32  # radii; from there on, atan(1/d) is 1/d − 1/3d³ within 1e-8
# atan(z)/z as a polynomial in z², highest power first: within 4e-8 for |z| ≤ 1.
ATAN = (
    -0.00405455675,
    0.0218629205,
    -0.0559122734,
    0.0964219347,
    -0.139086281,
    0.199465654,
    -0.333298608,
    0.999999336,
)


class Retina(NamedTuple):
    """Working arrays, reused from view to view. Angles are in ticks from the heading."""

    starts: Ticks  # (discs,) of the interval that each disc hides, within one turn
    ends: Ticks  # (discs,) may pass one turn
    places: NDArray[np.float32]  # (3, discs) each disc's distance, and how far ahead and left it is
    exact: Floats  # (discs, 2) the intervals in a sensor that is in doubt, in sensors
    union: tuple  # a Union, as a plain tuple, which Numba is faster to take from Python


def make_retina(discs: int, sensors: int) -> Retina:
    union = make_union(discs, sensors)
    slots = union.keys.size + LANES  # not a multiple of 4 KiB, which the cache would confuse
    numbers = aligned(5 * slots).reshape(5, slots)
    numbers[...] = 0
    starts, ends = numbers[:2].view(np.int32)
    return Retina(starts, ends, numbers[2:], np.empty((discs, 2)), tuple(union))


@kernel(_nrt=False, forceinline=True)  # counting references would cost more than these loops
def look(
    retina: Retina,
    xs: Floats,
    ys: Floats,
    own: int,
    x: float,
    y: float,
    heading: float,
    view: NDArray[np.float32],
) -> bool:
    """Fill `view` (sensors,) as seen from (x, y), with discs at `xs`, `ys` but for number `own`.

    Returns whether the viewer touches a disc.
    """
    union, sensors = Union(*retina.union), len(view)
    width = 1 << union.sensor_bits  # of a sensor, in ticks
    viewer = own, x, y, math.cos(heading), math.sin(heading)
    touching = _estimate_intervals(retina, xs, ys, viewer, sensors * width)
    rounding = sweep(union, retina.starts, retina.ends, len(xs), sensors)

    error = int(ANGLE_ERROR / math.tau * sensors * width) + 2  # two angles are cut to whole ticks
    for first in range(0, sensors, LANES):
        clear = load(union.clear, first + 1) - load(union.clear, first)
        intervals = load(union.passed, first + 1) - load(union.passed, first)
        readings = where(clear < width // 2, spread(1, np.float32), 0)
        store_first(view, first, sensors - first, readings)
        margin = (intervals + 2) * (2 * error + rounding)  # each end may move the union
        doubts = as_bits((width // 2 - margin <= clear) & (clear <= width // 2 + margin))
        for lane in range(min(LANES, sensors - first) if doubts else 0):
            if doubts >> lane & 1:
                hidden = _exact_cover(retina, xs, ys, viewer, first + lane, sensors, width, error)
                view[first + lane] = hidden > 0.5 + 1e-12  # exactly half is off, however it rounds
    return touching


@kernel(forceinline=True)
def _twice_atan(z: Any, turn: int) -> Any:
    """In ticks, for lanes of |z| ≤ 1. With z = y / (r + x), it is the angle of (x, y)."""
    z2 = z * z
    z4 = z2 * z2
    higher = fused(fused(z2, ATAN[0], ATAN[1]), z4, fused(z2, ATAN[2], ATAN[3]))
    lower = fused(fused(z2, ATAN[4], ATAN[5]), z4, fused(z2, ATAN[6], ATAN[7]))
    return convert(z * (turn / math.pi) * fused(higher, z4 * z4, lower), np.int32)


@kernel(_nrt=False, forceinline=True)
def _estimate_intervals(retina: Retina, xs: Floats, ys: Floats, viewer: tuple, turn: int) -> bool:
    """The interval ± atan2(1, d) about each bearing. Gives whether the viewer touches a disc."""
    own, x, y, cos, sin = viewer
    distances, aheads, lefts = retina.places[0], retina.places[1], retina.places[2]
    # Three short loops keep the processor busier than one long one.
    for at in range(0, len(xs), LANES):
        count = len(xs) - at
        dx = convert(load_first(xs, at, count) - x, np.float32)
        dy = convert(load_first(ys, at, count) - y, np.float32)
        distance = math.sqrt(fused(dx, dx, dy * dy))
        store(distances, at, where(lane_numbers() < count, distance, math.inf))
        store(aheads, at, fused(dx, cos, dy * sin))
        store(lefts, at, fused(dx, -sin, dy * cos))
    distances[own] = math.inf  # from there it hides nothing
    tangents = lefts  # of half the angle from the line of flight; they take its place
    nearest = spread(math.inf, np.float32)
    for at in range(0, len(xs), LANES):
        distance = load(distances, at)
        nearest = min(distance, nearest)
        if as_bits(distance < FAR):
            half_width = _twice_atan(1 / (math.sqrt(fused(distance, distance, 1)) + distance), turn)
        else:
            z = 1 / distance
            half_width = convert(z * fused(z * z, -turn / math.tau / 3, turn / math.tau), np.int32)
        store(retina.ends, at, half_width)
        z = load(lefts, at) / (distance + abs(load(aheads, at)) + 1e-37)
        store(tangents, at, max(min(z, 1), -1))  # a disc beyond float32 would give NaN
    for at in range(0, len(xs), LANES):
        bearing, half_width = _twice_atan(load(tangents, at), turn), load(retina.ends, at)
        start = where(load(aheads, at) < 0, turn // 2 - bearing, bearing) - half_width
        start = where(start < 0, start + turn, start)
        store(retina.starts, at, start)
        store(retina.ends, at, start + half_width + half_width)
    touching = as_bits(nearest < TOUCHING_DISTANCE - DISTANCE_ERROR) != 0
    if not touching and as_bits(nearest < TOUCHING_DISTANCE + DISTANCE_ERROR):  # in doubt
        for disc in range(len(xs)):
            squared = (xs[disc] - x) ** 2 + (ys[disc] - y) ** 2
            touching |= disc != own and squared < TOUCHING_DISTANCE**2
    return touching


@kernel(_nrt=False)
def _exact_cover(
    retina: Retina,
    xs: Floats,
    ys: Floats,
    viewer: tuple,
    sensor: int,
    sensors: int,
    width: int,
    error: int,
) -> float:
    """The share of `sensor` that is hidden, from the discs whose estimates come near it."""
    own, x, y, cos, sin = viewer
    exact, count = retina.exact, 0
    turn, scale = sensors * width, sensors / math.tau
    left, right = sensor * width - error, (sensor + 1) * width + error
    for at in range(0, len(xs), LANES):
        starts, ends = load(retina.starts, at), load(retina.ends, at)
        near = as_bits((starts < right) & (ends > left))
        near |= as_bits(ends - turn > left) | as_bits(starts < right - turn)  # round the turn
        for disc in range(at, min(at + LANES, len(xs)) if near else at):
            if disc == own or not near >> (disc - at) & 1:
                continue
            dx, dy = xs[disc] - x, ys[disc] - y
            half_width = math.atan2(1.0, math.sqrt(dx * dx + dy * dy)) * scale
            ahead = dx * cos + dy * sin + 0.0  # not -0.0: a disc on the viewer is ahead
            start = math.atan2(dy * cos - dx * sin, ahead) * scale - half_width
            start = start + sensors if start < 0 else start
            start = start - sensors if start >= sensor + 1 else start
            place = count  # keep them sorted by their starts
            while place > 0 and exact[place - 1, 0] > start:
                exact[place, 0], exact[place, 1] = exact[place - 1, 0], exact[place - 1, 1]
                place -= 1
            exact[place, 0], exact[place, 1] = start, start + 2 * half_width
            count += 1
    hidden, reach = 0.0, float(sensor)
    for n in range(count):
        end = min(exact[n, 1], sensor + 1.0)
        hidden += max(end - max(reach, exact[n, 0]), 0.0)
        reach = max(reach, end)
    return hidden
