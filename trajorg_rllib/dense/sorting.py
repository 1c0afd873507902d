"""Sort whole numbers by Batcher's bitonic network, whose comparisons need no branches.

The numbers lie in rows of sixteen lanes, and end up in order down one column after another. So
most comparisons are between whole rows, which is what vector instructions do best.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from trajorg_analysis.jit import kernel
from trajorg_rllib.dense.lanes import LANES, lane_numbers, load, spread, store, swap_lanes, where

Table = NDArray[np.int32]  # (rows, LANES)


def rows_to_sort(count: int) -> int:
    """The rows of a table with room for `count` numbers: a power of two, and four or more."""
    return max(4, 2 ** (count - 1).bit_length() // LANES)


@kernel(_nrt=False)
def sort_by_columns(table: Table) -> None:
    """In place, so that table.T.ravel() rises. Its length is from `rows_to_sort`."""
    rows = len(table)
    # A merge needs one half to rise and the other to fall. Numbers that should fall are held with
    # their bits flipped, which turns their order round.
    for row in range(rows):
        store(table, row * LANES, load(table, row * LANES) ^ _flips(1))
    _sort_fours(table, 1, False)
    length = 8
    while length <= rows:
        _sort_fours(table, length // 4, True)
        _finish_merges(table, length // 4)
        length *= 2
    for columns in (2, 4, 8, 16):
        _merge_across(table, columns)
        _finish_merges(table, rows)


@kernel(forceinline=True)
def _flips(columns: int) -> Any:
    """All bits set in every other run of that many lanes."""
    return where((lane_numbers() & columns) != 0, spread(-1, np.int32), 0)


@kernel(_nrt=False, forceinline=True)
def _merge_across(table: Table, columns: int) -> None:
    """The steps within each row, of merges that are that many columns wide."""

    def order(numbers: Any, partners: Any, distance: int) -> Any:
        is_second = (lane_numbers() & distance) != 0
        return where(is_second, max(numbers, partners), min(numbers, partners))

    flips = _flips(columns // 2) ^ _flips(columns)
    for at in range(0, table.size, LANES):
        numbers = load(table, at) ^ flips
        if columns > 8:
            numbers = order(numbers, swap_lanes(numbers, 8), 8)
        if columns > 4:
            numbers = order(numbers, swap_lanes(numbers, 4), 4)
        if columns > 2:
            numbers = order(numbers, swap_lanes(numbers, 2), 2)
        store(table, at, order(numbers, swap_lanes(numbers, 1), 1))


@kernel(_nrt=False, forceinline=True)
def _finish_merges(table: Table, length: int) -> None:
    """The steps within blocks of `length` rows, which are in order among themselves already."""
    while length > 1:
        length = max(length // 4, 1)
        _sort_fours(table, length, False)


@kernel(_nrt=False, forceinline=True)
def _sort_fours(table: Table, quarter: int, mirrored: bool) -> None:
    """Two steps at once: in each block of rows, sort one from each `quarter` of it.

    If `mirrored`, the second half is read backwards, as two rising halves need.
    """
    stride = quarter * LANES
    # In a row's address, two bits say which quarter it is in, and those below say where in it.
    quarter_bits, row_bits = 3 * stride, stride - LANES
    first = 0
    for _ in range(len(table) // 4):
        third = (first ^ row_bits if mirrored else first) + 2 * stride
        a, b = load(table, first), load(table, first + stride)
        c, d = load(table, third), load(table, third + stride)
        a, b, c, d = min(a, b), max(a, b), min(c, d), max(c, d)
        a, b, c, d = min(a, c), min(b, d), max(a, c), max(b, d)
        store(table, first, a)
        store(table, first + stride, min(b, c))
        store(table, third, max(b, c))
        store(table, third + stride, d)
        first = (first + quarter_bits + LANES) & ~quarter_bits  # the next row of a first quarter
