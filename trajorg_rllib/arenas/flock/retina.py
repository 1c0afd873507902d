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
from trajorg_rllib.dense.lanes import (
    LANES,
    as_bits,
    convert,
    fused,
    lane_numbers,
    largest_lane,
    load,
    load_where,
    spread,
    store,
    store_where,
    sum_of_lanes,
    where,
)

Ticks = NDArray[np.int32]
ANGLE_ERROR = 1e-6  # radians; no estimated end of an interval is further off, but for rounding
DISTANCE_ERROR = 1e-5  # nor is the estimated distance of a disc that nearly touches
DISCS_IN_A_GROUP = 32  # the fastest: a group costs a fixed time, and the square of its discs
# atan(z)/z as a polynomial in z², highest power first: within 4e-8 for 0 ≤ z ≤ 1.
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
LAST = 2**31 - 1  # the rank of an empty lane


class Retina(NamedTuple):
    """Working arrays, reused from view to view. Angles are in ticks from the heading.

    Neighbouring sensors form a group, and each interval is filed under the group where it starts.
    """

    sensor_bits: int  # a sensor has 2**sensor_bits ticks
    group_bits: int
    starts: Ticks  # (discs,) of the interval that each disc hides, within one turn
    ends: Ticks  # (discs,) may pass one turn
    filed_starts: Ticks  # (groups × discs,)
    filed_ends: Ticks  # (groups × discs,)
    next_slot: Ticks  # (groups,) where each group's next interval is filed
    ranks: Ticks  # (discs,) rise with the starts in one group, and are never equal
    own_starts: Ticks  # (discs,) of the part of each interval that no earlier one hides
    places: NDArray[np.float32]  # (3, discs) each disc's distance, and how far ahead and left it is
    exact: Floats  # (discs, 2) the intervals in a sensor that is in doubt, in sensors


def make_retina(discs: int, sensors: int) -> Retina:
    # Whole sets of lanes; an odd number of them spreads the groups over the cache.
    slots = (math.ceil(discs / LANES) | 1) * LANES
    doublings = int(math.log2(min(max(DISCS_IN_A_GROUP * sensors / discs, 1), LANES)))
    groups = math.ceil(sensors / 2**doublings)
    # Two turns must fit an int32, and so must a group's ticks times its slots.
    sensor_bits = min(30 - sensors.bit_length(), 31 - slots.bit_length() - doublings)
    sizes = slots, slots, groups * slots, groups * slots, groups, slots, slots
    ticks = [np.zeros(size, np.int32) for size in sizes]
    places, exact = np.zeros((3, slots), np.float32), np.empty((discs, 2))
    return Retina._make([sensor_bits, sensor_bits + doublings, *ticks, places, exact])


@kernel(_nrt=False)  # no reference counting, which would cost more than these small loops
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
    sensors = len(view)
    turn = sensors << retina.sensor_bits
    viewer = own, x, y, math.cos(heading), math.sin(heading)
    touching, furthest = _estimate_intervals(retina, xs, ys, viewer, turn)
    _file_intervals(retina, len(xs))
    error = int(ANGLE_ERROR / math.tau * turn) + 2  # in ticks; two angles are cut to whole ones
    reach = furthest - turn  # what passes one turn comes round
    in_a_group = 1 << (retina.group_bits - retina.sensor_bits)
    for group in range(len(retina.next_slot)):
        on, in_doubt, reach = _judge_group(retina, group, reach, error)
        first = group * in_a_group
        present = lane_numbers() < min(in_a_group, sensors - first)
        if in_a_group == 1:  # a masked store is slow with AVX2
            view[first] = as_bits(on) & 1
        else:
            store_where(view, first, present, where(on, spread(1, np.float32), 0))
        doubts = as_bits(in_doubt & present)
        for lane in range(LANES if doubts else 0):
            if doubts >> lane & 1:
                hidden = _exact_cover(retina, xs, ys, viewer, first + lane, sensors, error)
                view[first + lane] = hidden > 0.5 + 1e-12  # exactly half is off, however it rounds
    return touching


@kernel(forceinline=True)
def _first_quadrant_angle(y: Any, x: Any, turn: int) -> Any:
    """atan2 in ticks, for lanes of x, y ≥ 0."""
    z = min(x, y) / max(max(x, y), 1e-37)
    z = min(z, 1.0)  # also turns NaN into a number, so that no index is ever out of range
    z2 = z * z
    z4 = z2 * z2
    higher = fused(fused(z2, ATAN[0], ATAN[1]), z4, fused(z2, ATAN[2], ATAN[3]))
    lower = fused(fused(z2, ATAN[4], ATAN[5]), z4, fused(z2, ATAN[6], ATAN[7]))
    series = fused(higher, z4 * z4, lower)
    angle = convert(z * (turn / math.tau) * series, np.int32)
    return where(y > x, turn // 4 - angle, angle)


@kernel(_nrt=False, forceinline=True)
def _estimate_intervals(
    retina: Retina, xs: Floats, ys: Floats, viewer: tuple, turn: int
) -> tuple[bool, int]:
    """The interval ± atan2(1, d) about each disc's bearing.

    Returns whether the viewer touches a disc, and the furthest end of any interval.
    """
    own, x, y, cos, sin = viewer
    distances, aheads, lefts = retina.places[0], retina.places[1], retina.places[2]

    def place(at: int, count: int) -> None:
        present = lane_numbers() < count
        dx = convert(load_where(xs, at, present) - x, np.float32)
        dy = convert(load_where(ys, at, present) - y, np.float32)
        store(distances, at, where(present, math.sqrt(fused(dx, dx, dy * dy)), math.inf))
        store(aheads, at, fused(dx, cos, dy * sin))
        store(lefts, at, fused(dx, -sin, dy * cos))

    # Three short loops keep the processor busier than one long one.
    whole = len(xs) - len(xs) % LANES
    for at in range(0, whole, LANES):
        place(at, LANES)  # a constant, so the compiler drops the masks, which are slow with AVX2
    if whole < len(xs):
        place(whole, len(xs) - whole)
    distances[own] = math.inf  # from there it hides nothing
    nearest, furthest = spread(math.inf, np.float32), spread(0, np.int32)
    for at in range(0, len(xs), LANES):
        distance = load(distances, at)
        nearest = min(distance, nearest)
        store(retina.ends, at, _first_quadrant_angle(spread(1, np.float32), distance, turn))
    for at in range(0, len(xs), LANES):
        ahead, left, half_width = load(aheads, at), load(lefts, at), load(retina.ends, at)
        bearing = _first_quadrant_angle(abs(left), abs(ahead), turn)
        bearing = where(ahead < 0, turn // 2 - bearing, bearing)
        start = where(left < 0, 0 - bearing, bearing) - half_width
        start = where(start < 0, start + turn, start)
        end = start + half_width + half_width
        store(retina.starts, at, start)
        store(retina.ends, at, end)
        furthest = max(furthest, end)
    touching = as_bits(nearest < TOUCHING_DISTANCE - DISTANCE_ERROR) != 0
    if not touching and as_bits(nearest < TOUCHING_DISTANCE + DISTANCE_ERROR):  # in doubt
        for disc in range(len(xs)):
            squared = (xs[disc] - x) ** 2 + (ys[disc] - y) ** 2
            touching |= disc != own and squared < TOUCHING_DISTANCE**2
    return touching, largest_lane(furthest)


@kernel(_nrt=False, forceinline=True)
def _file_intervals(retina: Retina, discs: int) -> None:
    for n in range(len(retina.next_slot)):
        retina.next_slot[n] = n * len(retina.starts)
    for disc in range(discs):
        start, end = retina.starts[disc], retina.ends[disc]
        group = np.uint32(start >> retina.group_bits)  # unsigned indices need no check
        slot = np.uint32(retina.next_slot[group])
        retina.next_slot[group] = slot + 1
        retina.filed_starts[slot], retina.filed_ends[slot] = start, end


@kernel(_nrt=False, forceinline=True)
def _judge_group(retina: Retina, group: int, reach: int, error: int) -> tuple[Any, Any, Any]:
    """With a lane for each sensor of the group: whether it is on, and whether that is in doubt.

    The intervals of earlier groups hide all up to `reach`. The third result is the next group's.
    """
    first = group * len(retina.starts)
    count = retina.next_slot[group] - first
    sensor, half = 1 << retina.sensor_bits, 1 << (retina.sensor_bits - 1)
    left, right = group << retina.group_bits, (group + 1) << retina.group_bits
    margin = 2 * error * (count + 2)  # each end of an interval may move the union by `error`

    furthest, lengths = spread(reach, np.int32), spread(0, np.int32)
    for at in range(0, count, LANES):
        slot = lane_numbers() + at
        start = load(retina.filed_starts, first + at)
        end = where(slot < count, load(retina.filed_ends, first + at), 0)
        furthest = max(furthest, end)
        lengths = lengths + min(max(end - start, 0), sensor)
        rank = (start - left) * len(retina.starts) + slot
        store(retina.ranks, at, where(slot < count, rank, LAST))

    lefts = lane_numbers() * sensor + left
    hidden = max(min(lefts + sensor, reach) - lefts, 0)
    all_on = reach > right - half + margin
    all_off = max(reach - left, 0) + sum_of_lanes(lengths) < half - margin
    if not (all_on or all_off):
        _find_own_starts(retina, first, count, reach)
        hidden = hidden + _own_parts(retina, first, count, lefts, right)
    in_doubt = (half - margin <= hidden) & (hidden <= half + margin)
    return hidden > half, in_doubt, np.int64(largest_lane(furthest))


@kernel(_nrt=False, forceinline=True)
def _find_own_starts(retina: Retina, first: int, count: int, reach: int) -> None:
    """An interval's own part begins where all that start before it have ended.

    Comparing each with each, sixteen at a time, is faster than sorting them.
    """
    ranks, ends = retina.ranks, retina.filed_ends
    for at in range(0, count, LANES):
        rank = load(ranks, at)
        even = odd = max(load(retina.filed_starts, first + at), reach)  # two, to run side by side
        for pair in range((count + 1) // 2):
            other = 2 * pair
            end, next_end = ends[np.uint64(first + other)], ends[np.uint64(first + other + 1)]
            even = where(ranks[np.uint64(other)] < rank, max(even, end), even)
            odd = where(ranks[np.uint64(other + 1)] < rank, max(odd, next_end), odd)
        store(retina.own_starts, at, max(even, odd))


@kernel(_nrt=False, forceinline=True)
def _own_parts(retina: Retina, first: int, count: int, lefts: Any, right: int) -> Any:
    """What they hide of each sensor that starts at `lefts`. They do not overlap, so they add up."""
    hidden = spread(0, np.int32)
    if retina.group_bits == retina.sensor_bits:  # with a single sensor, the lanes can be discs
        for at in range(0, count, LANES):
            part = min(load(retina.filed_ends, first + at), right) - load(retina.own_starts, at)
            hidden = hidden + where(lane_numbers() + at < count, max(part, 0), 0)
        return spread(sum_of_lanes(hidden), np.int32)
    rights = lefts + (1 << retina.sensor_bits)
    for n in range(count):
        end = retina.filed_ends[np.uint64(first + n)]
        hidden = hidden + max(min(rights, end) - max(lefts, retina.own_starts[n]), 0)
    return hidden


@kernel(_nrt=False)
def _exact_cover(
    retina: Retina, xs: Floats, ys: Floats, viewer: tuple, sensor: int, sensors: int, error: int
) -> float:
    """The share of `sensor` that is hidden, from the discs whose estimates come near it."""
    own, x, y, cos, sin = viewer
    exact, count = retina.exact, 0
    turn, scale = sensors << retina.sensor_bits, sensors / math.tau
    left = (sensor << retina.sensor_bits) - error
    right = ((sensor + 1) << retina.sensor_bits) + error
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
