"""Measures of a flock: its clusters, their order, and who touches.

A cluster here is a set of members joined by links shorter than some distance.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from trajorg_analysis.arrays import Floats, Ints
from trajorg_analysis.errors import InputError
from trajorg_analysis.indices.motion import Motion, Scales, in_space, squared_distance
from trajorg_analysis.jit import kernel

LINK = 25.0  # the range at which one disc of the visual flock can light one of 40 sensors
TOUCHING_DISTANCE = 2.0  # between the centres of two unit discs
_OPEN_SPACE = np.full(3, np.inf)


class Collective(NamedTuple):
    """Each field has one value per moment."""

    mean_cluster: Floats  # members over clusters, lone members included
    largest_cluster: Floats  # its members
    order: Floats  # length of the mean unit heading in the largest cluster; NaN for a lone member
    touching: Floats  # share of the members that touch another


def mean_cluster_size(motion: Motion, scales: Scales) -> Floats:
    return motion.mean_of_frames(_collective(motion, scales).mean_cluster)


def largest_cluster_size(motion: Motion, scales: Scales) -> Floats:
    return motion.mean_of_frames(_collective(motion, scales).largest_cluster)


def cluster_order(motion: Motion, scales: Scales) -> Floats:
    return motion.mean_of_frames(_collective(motion, scales).order)


def touching_share(motion: Motion, scales: Scales) -> Floats:
    if scales.touch_distance is None:
        raise InputError(
            "touching_share needs the setting touch_distance: the distance between the centres "
            "of two members that touch, in the unit of their positions."
        )
    return motion.mean_of_frames(_collective(motion, scales).touching)


def _collective(motion: Motion, scales: Scales) -> Collective:
    length, rows = motion.region.length, motion.by_time
    link = scales.link_distance / length if scales.link_distance else scales.overlap_radius
    touch = (scales.touch_distance or 0) / length
    xyz, directions = motion.xyz.take(rows, axis=1), motion.directions.T.take(rows, axis=1)
    measures = _measure_frames(xyz, directions, motion.frame_edges, motion.periods, link, touch)
    return Collective(*np.where(motion.present > 1, measures, np.nan))


def cluster_labels(positions: ArrayLike, link: float = LINK) -> Ints:
    """Label `positions` (agents, 2) by cluster, from 0 in the order of their first members."""
    xyz = in_space(_checked(positions, "(agents, 2)"))
    return _link_up(xyz, 0, xyz.shape[1], _OPEN_SPACE, float(link))[0]


def compute_collective(positions: ArrayLike, headings: ArrayLike, link: float = LINK) -> Collective:
    """Measure unit discs at `positions` (moments, agents, 2), with `headings` in radians."""
    points = _checked(positions, "(moments, agents, 2)")
    angles = np.asarray(headings, np.float64)
    if angles.shape != points.shape[:2] or not np.isfinite(angles).all():
        raise InputError(f"headings need finite numbers of shape {points.shape[:2]}")
    xyz = in_space(points.reshape(-1, 2))
    directions = in_space(np.column_stack([np.cos(angles).ravel(), np.sin(angles).ravel()]))
    edges = np.arange(len(points) + 1) * points.shape[1]
    return Collective(
        *_measure_frames(xyz, directions, edges, _OPEN_SPACE, float(link), TOUCHING_DISTANCE)
    )


def _checked(positions: ArrayLike, shape: str) -> Floats:
    points = np.asarray(positions, np.float64)
    if points.ndim != len(shape.split(",")) or points.shape[-1] != 2 or points.shape[-2] == 0:
        raise InputError(f"positions need the shape {shape}, not {points.shape}")
    if not np.isfinite(points).all():
        raise InputError("positions need finite numbers")
    return points


@kernel
def _link_up(xyz: Floats, start: int, stop: int, periods: Floats, link: float) -> tuple[Ints, Ints]:
    """Each member's label and each label's size, by breadth-first search."""
    members = stop - start
    labels, sizes = np.empty(members, np.int64), np.empty(members, np.int64)
    queue = np.arange(members)  # those before `found` have a cluster
    clusters = visited = found = 0
    while found < members:
        founder = found
        for place in range(found, members):
            if queue[place] < queue[founder]:
                founder = place
        queue[found], queue[founder] = queue[founder], queue[found]
        first, found = found, found + 1
        while visited < found:
            own = queue[visited]
            labels[own] = clusters
            visited += 1
            for place in range(found, members):
                if squared_distance(xyz, start + own, start + queue[place], periods) < link**2:
                    queue[found], queue[place] = queue[place], queue[found]
                    found += 1
        sizes[clusters] = found - first
        clusters += 1
    return labels, sizes[:clusters]


@kernel
def _measure_frames(
    xyz: Floats, directions: Floats, edges: Ints, periods: Floats, link: float, touch: float
) -> Floats:
    """(the fields of `Collective`, frames)"""
    measures = np.empty((4, len(edges) - 1))
    for frame in range(len(edges) - 1):
        start, stop = edges[frame], edges[frame + 1]
        labels, sizes = _link_up(xyz, start, stop, periods, link)
        largest = 0
        for cluster in range(len(sizes)):
            if sizes[cluster] > sizes[largest]:
                largest = cluster
        x = y = z = 0.0  # the sum of that cluster's directions
        moving = touching = 0
        for own in range(start, stop):
            if labels[own - start] == largest and not np.isnan(directions[0, own]):
                x, y, z = x + directions[0, own], y + directions[1, own], z + directions[2, own]
                moving += 1
            near = 0
            for other in range(start, stop):
                near += squared_distance(xyz, own, other, periods) < touch**2
            touching += near > 1  # one is the member itself
        measures[0, frame] = (stop - start) / len(sizes)
        measures[1, frame] = sizes[largest]
        measures[2, frame] = np.sqrt(x * x + y * y + z * z) / moving if moving > 1 else np.nan
        measures[3, frame] = touching / (stop - start)
    return measures
