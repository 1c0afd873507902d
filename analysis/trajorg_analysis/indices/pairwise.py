"""Indices that compare the members two by two, at the times that both have."""

import numpy as np

from trajorg_analysis.arrays import Floats, Ints
from trajorg_analysis.data.region import ROUNDING
from trajorg_analysis.indices.motion import Motion, Scales, squared_distance
from trajorg_analysis.jit import kernel

_DISTANCE, _IS_NEAR, _COSINE = range(3)  # what is averaged


def spreading(motion: Motion, scales: Scales) -> Floats:
    return _mean_over_pairs(motion, motion.xyz, _DISTANCE)


def proximity(motion: Motion, scales: Scales) -> Floats:
    return _mean_over_pairs(motion, motion.xyz, _IS_NEAR, scales.overlap_radius - ROUNDING)


def alignment(motion: Motion, scales: Scales) -> Floats:
    return _mean_over_pairs(motion, motion.directions.T, _COSINE)


def neighbour_distance(motion: Motion, scales: Scales) -> Floats:
    nearest = np.empty(len(motion.t))
    xyz = motion.xyz.take(motion.by_time, axis=1)
    nearest[motion.by_time] = _nearest_distances(xyz, motion.frame_edges, motion.periods)
    return motion.mean_of_points(nearest)


def _mean_over_pairs(motion: Motion, vectors: Floats, what: int, radius: float = 0.0) -> Floats:
    """(episodes,): each pair's mean over its time, and then the mean of the pairs."""
    return _average_pairs(
        np.ascontiguousarray(vectors),
        motion.member,
        motion.weights,
        motion.by_time,
        motion.frame_edges,
        motion.first_frames,
        np.empty((2, motion.members, motion.members)),
        motion.periods,
        what,
        radius,
    )


@kernel
def _average_pairs(
    vectors: Floats,
    member: Ints,
    weights: Floats,
    by_time: Ints,
    frame_edges: Ints,
    first_frames: Ints,
    scratch: Floats,
    periods: Floats,
    what: int,
    radius: float,
) -> Floats:
    means = np.empty(len(first_frames) - 1)
    totals, times = scratch[0], scratch[1]  # (members, members)
    for episode in range(len(means)):
        scratch[:] = 0
        for frame in range(first_frames[episode], first_frames[episode + 1]):
            for place in range(frame_edges[frame], frame_edges[frame + 1]):
                for later in range(place + 1, frame_edges[frame + 1]):
                    a, b = by_time[place], by_time[later]
                    value = _compare(vectors, a, b, periods, what, radius)
                    if not np.isnan(value):
                        weight = min(weights[a], weights[b])
                        totals[member[a], member[b]] += weight * value
                        times[member[a], member[b]] += weight
        total, pairs = 0.0, 0.0
        for first in range(len(totals)):
            for second in range(first + 1, len(totals)):
                if times[first, second] > 0:
                    total += totals[first, second] / times[first, second]
                    pairs += 1
        means[episode] = total / pairs  # NaN if no two were ever present together
    return means


@kernel(inline="always")
def _compare(vectors: Floats, a: int, b: int, periods: Floats, what: int, radius: float) -> float:
    if what == _COSINE:
        along_x, along_y = vectors[0, a] * vectors[0, b], vectors[1, a] * vectors[1, b]
        return along_x + along_y + vectors[2, a] * vectors[2, b]
    distance = np.sqrt(squared_distance(vectors, a, b, periods))
    return distance if what == _DISTANCE else 1.0 * (distance < radius)


@kernel
def _nearest_distances(xyz: Floats, frame_edges: Ints, periods: Floats) -> Floats:
    """(points,): NaN for a member that is alone in its frame."""
    nearest = np.empty(xyz.shape[1])
    for frame in range(len(frame_edges) - 1):
        start, stop = frame_edges[frame], frame_edges[frame + 1]
        for a in range(start, stop):
            least = np.inf
            for b in range(start, stop):
                least = min(least, squared_distance(xyz, a, b, periods) if a != b else np.inf)
            nearest[a] = np.sqrt(least) if stop - start > 1 else np.nan
    return nearest
