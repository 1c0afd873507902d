"""How much of each sensor a set of intervals leaves clear, by sorting them and going once round.

Angles are whole numbers of ticks. The sorted intervals lie down the columns of a table, so
sixteen stretches of the way round are swept side by side.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from trajorg_analysis.jit import kernel
from trajorg_rllib.dense.lanes import (
    LANES,
    gather,
    lane_numbers,
    largest_lane,
    load,
    spread,
    store,
    where,
)
from trajorg_rllib.dense.matrices import aligned
from trajorg_rllib.dense.sorting import Table, rows_to_sort, sort_by_columns

Ticks = NDArray[np.int32]
TURN_BITS = 30  # so that two turns fit an int32
SPARE_BITS = 32 - TURN_BITS
LANE_BITS = LANES.bit_length() - 1
LOWEST_KEY, HIGHEST_KEY = -(2**31), 2**31 - 1


class Union(NamedTuple):
    """The arrays of `sweep`. A table has a place for each interval, in order of their starts."""

    sensor_bits: int  # a sensor has 2**sensor_bits ticks
    keys: Table  # an interval's start and, in the lowest bits, its number
    reach: Table  # the furthest end so far
    gaps: Table  # the clear ticks in its column, up to its start
    gaps_before: Ticks  # (LANES,) the clear ticks in the columns before each
    places: Ticks  # (sensors,) of the last interval that starts in each sensor or before it
    passed: Ticks  # (sensors + 1,) how many intervals start before each sensor
    clear: Ticks  # (sensors + 1,) the clear ticks before each sensor


def make_union(intervals: int, sensors: int) -> Union:
    """With room for that many intervals."""
    rows = rows_to_sort(intervals)
    sensor_bits = TURN_BITS - sensors.bit_length()
    tables = aligned(3 * rows * LANES).view(np.int32).reshape(3, rows, LANES)
    by_sensor = np.zeros((3, sensors + 1 + LANES), np.int32)
    return Union._make([sensor_bits, *tables, np.zeros(LANES, np.int32), *by_sensor])


@kernel(_nrt=False, forceinline=True)
def sweep(union: Union, starts: Ticks, ends: Ticks, count: int, sensors: int) -> int:
    """Fill `passed` and `clear` for the first `count` intervals. Their arrays are a table long.

    A start lies within one turn, and an end may pass it. Starts are rounded to fit their keys, and
    the result is the most ticks by which that moves one.
    """
    rounding = _sort_by_start(union, starts, count)
    furthest = _find_reach_in_columns(union, ends)
    wrapped = max(furthest - (sensors << union.sensor_bits), 0)  # what passes one turn comes round
    _add_up_gaps(union, wrapped)
    _find_last_intervals(union, sensors)

    for first in range(0, sensors, LANES):
        edge, place = _far_edges(union, first), load(union.places, first)
        column, row = place & (LANES - 1), place >> LANE_BITS
        gaps = gather(union.gaps_before, column) + gather(union.gaps, place)
        clear = gaps + max(edge - gather(union.reach, place), 0)
        is_empty = _key(edge) <= union.keys[0, 0]  # no interval starts so early
        store(union.clear, first + 1, where(is_empty, max(edge - wrapped, 0), clear))
        store(union.passed, first + 1, where(is_empty, 0, column * len(union.keys) + row + 1))
    return rounding


@kernel(forceinline=True)
def _key(angle: Any) -> Any:
    """Lanes of angles, stretched over all the values of an int32."""
    return (angle << SPARE_BITS) + LOWEST_KEY


@kernel(_nrt=False, forceinline=True)
def _far_edges(union: Union, first: int) -> Any:
    """Where the sixteen sensors from `first` on end."""
    return (lane_numbers() + first + 1) << union.sensor_bits


@kernel(_nrt=False, forceinline=True)
def _sort_by_start(union: Union, starts: Ticks, count: int) -> int:
    keys = union.keys
    rounding = keys.size >> (SPARE_BITS + 1)
    for at in range(0, keys.size, LANES):
        number = lane_numbers() + at
        key = (_key(load(starts, at) + rounding) & -keys.size) + number
        store(keys, at, where(number < count, key, HIGHEST_KEY))
    sort_by_columns(keys)
    return rounding


@kernel(_nrt=False, forceinline=True)
def _find_reach_in_columns(union: Union, ends: Ticks) -> int:
    """Fill `reach` as if each column were alone. Gives the furthest end of all."""
    keys, reach = union.keys, spread(0, np.int32)
    for at in range(0, keys.size, LANES):
        reach = max(reach, gather(ends, load(keys, at) & (keys.size - 1)))
        store(union.reach, at, reach)
    return largest_lane(reach)


@kernel(_nrt=False, forceinline=True)
def _add_up_gaps(union: Union, wrapped: int) -> None:
    """Also completes `reach`, since a column takes over that of the columns before it."""
    keys, reach, gaps = union.keys, spread(wrapped, np.int32), spread(0, np.int32)
    for column in range(LANES - 1):
        reach = where(lane_numbers() > column, max(reach, union.reach[-1, column]), reach)
    for at in range(0, keys.size, LANES):
        start = ((load(keys, at) & -keys.size) >> SPARE_BITS) - (LOWEST_KEY >> SPARE_BITS)
        gaps = gaps + max(start - reach, 0)
        reach = max(reach, load(union.reach, at))
        store(union.gaps, at, gaps)
        store(union.reach, at, reach)
    so_far = 0
    for column in range(LANES):
        union.gaps_before[column] = so_far
        so_far += union.gaps[-1, column]


@kernel(_nrt=False, forceinline=True)
def _find_last_intervals(union: Union, sensors: int) -> None:
    """Fill `places`: count the columns that begin before a sensor ends, then bisect the rows."""
    for first in range(0, sensors, LANES):
        edge, place = _key(_far_edges(union, first)), spread(0, np.int32)
        for column in range(1, LANES):
            place = place + where(union.keys[0, column] < edge, spread(1, np.int32), 0)
        store(union.places, first, place)
    step = union.keys.size // 2
    while step >= LANES:
        for first in range(0, sensors, LANES):
            edge, place = _key(_far_edges(union, first)), load(union.places, first)
            is_before = gather(union.keys, place + step) < edge
            store(union.places, first, where(is_before, place + step, place))
        step //= 2
