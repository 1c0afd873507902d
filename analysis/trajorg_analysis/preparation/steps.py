"""How each step of a track compares with the steps that the same member otherwise makes."""

from dataclasses import dataclass

import numpy as np

from trajorg_analysis.arrays import Bools, Floats, Ints
from trajorg_analysis.data.samples import Track

# Lengths in usual steps. The usual step is the upper quartile of the member's steps.
LONG = 2.5  # one end of a fault
JUMP = 4.0  # what a fault needs at least one of
WILD = 10.0  # suspect even if nothing explains it

LEAST_LENGTH = 0.03  # in L: a shorter step is never a fault, however still the member is
FEWEST_STEPS = 8  # from which to tell what is usual
NEIGHBOURS = 9  # steps to either side that show how fast it moved just then
CARRIED_ON = 0.3  # a step is part of a burst if the one before or after adds this share to it


@dataclass(frozen=True)
class LongSteps:
    """A track's steps that are longer than LONG usual ones. Arrays are (long steps,)."""

    rows: Ints  # each goes from this point of the track to the next
    lengths: Floats
    usual: Floats  # the usual step at that time
    excess: Floats  # the length in usual steps, less if it spans a gap
    in_burst: Bools  # the member sped up to it, or slowed down from it
    interval: float  # the track's usual time between points
    region_length: float  # about L

    def reach(self, step: int | Ints, time: float | Floats) -> Floats:
        """What counts as one usual step over that time, near that step."""
        return self.usual[step] * _allowance(time, self.interval)


def norms(vectors: Floats) -> Floats:
    """The lengths of vectors (n, dimensions)."""
    return np.sqrt(np.einsum("ij,ij->i", vectors, vectors))


def quantile(values: Floats, share: float) -> float:
    """One of the values. On a short track, `np.quantile` would cost more than all other checks."""
    rank = int(share * (len(values) - 1))
    return float(np.partition(values, rank)[rank])


def find_long_steps(track: Track, length: float) -> LongSteps | None:
    """None if the track has none, or is too short to judge. `length` is about L."""
    if len(track.t) <= FEWEST_STEPS:
        return None
    vectors = track.positions[1:] - track.positions[:-1]
    within = track.episode[1:] == track.episode[:-1]
    lengths = norms(vectors) * within
    if lengths.max() <= LEAST_LENGTH * length:
        return None
    intervals = track.t[1:] - track.t[:-1]
    interval = quantile(intervals[within], 0.5)
    paces = lengths / np.maximum(intervals / interval, 1)
    # Many trackers repeat a position until it changes, so steps of zero say nothing.
    moves = paces[paces > 0]
    usual = quantile(moves, 0.75) if len(moves) >= FEWEST_STEPS else 0.0
    usual = max(usual, LEAST_LENGTH * length / WILD)
    rows = np.flatnonzero(lengths > max(LONG * usual, LEAST_LENGTH * length))
    if not len(rows):
        return None

    usual_then = np.full(len(rows), usual)
    for side in (-1, 1):
        around = paces.take(rows[:, None] + side * np.arange(1, NEIGHBOURS + 1), mode="wrap")
        usual_then = np.maximum(usual_then, np.median(around, axis=1))
    is_long = lengths[rows] > LONG * usual_then
    rows, usual_then = rows[is_long], usual_then[is_long]
    if not len(rows):
        return None

    padded = np.pad(vectors * within[:, None], ((1, 1), (0, 0)))
    before, after = ((padded[rows + shift] * vectors[rows]).sum(axis=1) for shift in (0, 2))
    in_burst = np.maximum(before, after) > CARRIED_ON * lengths[rows] ** 2
    excess = lengths[rows] / (usual_then * _allowance(intervals[rows], interval))
    return LongSteps(rows, lengths[rows], usual_then, excess, in_burst, interval, length)


def _allowance(time: float | Floats, interval: float) -> Floats:
    """Over a gap the member gets further, though seldom in a straight line."""
    return (1 + np.maximum(time / interval, 1)) / 2
