"""Collective measures of a flock at one moment: its clusters, their order, and who touches."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from trajorg_analysis.errors import InputError
from trajorg_analysis.jit import kernel

LINK = 25.0  # the range at which one disc can light one of 40 sensors
TOUCHING_DISTANCE = 2.0  # between the centres of two unit discs


class Collective(NamedTuple):
    """Each field has one value per moment."""

    mean_cluster: NDArray[np.float64]  # agents over clusters, lone agents included
    largest_cluster: NDArray[np.float64]  # its agents
    order: NDArray[np.float64]  # length of the mean unit heading in the largest cluster
    touching: NDArray[np.float64]  # share of the agents that touch another


def cluster_labels(positions: ArrayLike, link: float = LINK) -> NDArray[np.int64]:
    """Label `positions` (agents, 2) by connected component, with links shorter than `link`.

    Clusters are numbered from 0, in the order of their first members.
    """
    x, y = _coordinates(positions, dimensions=2)
    return _link_up(x, y, float(link))[0]


def compute_collective(positions: ArrayLike, headings: ArrayLike, link: float = LINK) -> Collective:
    """Measure `positions` (moments, agents, 2) and `headings` (moments, agents), in radians."""
    x, y = _coordinates(positions, dimensions=3)
    angles = np.ascontiguousarray(headings, np.float64)
    if angles.shape != x.shape or not np.isfinite(angles).all():
        raise InputError(f"headings need finite numbers of shape {x.shape}, not {angles.shape}")
    return Collective(*_measure(x, y, angles, float(link)))


def _coordinates(positions: ArrayLike, dimensions: int) -> NDArray[np.float64]:
    """x and y, each contiguous, along the first axis."""
    array = np.asarray(positions, np.float64)
    if array.ndim != dimensions or array.shape[-1] != 2 or array.shape[-2] == 0:
        wanted = "(agents, 2)" if dimensions == 2 else "(moments, agents, 2)"
        raise InputError(f"positions need the shape {wanted}, not {array.shape}")
    if not np.isfinite(array).all():
        raise InputError("positions need finite numbers")
    return np.ascontiguousarray(np.moveaxis(array, -1, 0))


@kernel
def _link_up(x: NDArray, y: NDArray, link: float) -> tuple[NDArray, NDArray]:
    """Each agent's label and each label's size, by breadth-first search."""
    agents = len(x)
    labels = np.empty(agents, np.int64)
    sizes = np.zeros(agents, np.int64)
    labels[:] = -1
    queue = np.empty(agents, np.int64)
    clusters = 0
    for founder in range(agents):
        if labels[founder] >= 0:
            continue
        labels[founder], queue[0] = clusters, founder
        visited, found = 0, 1
        while visited < found:
            member = queue[visited]
            visited += 1
            for other in range(founder + 1, agents):
                near = (x[other] - x[member]) ** 2 + (y[other] - y[member]) ** 2 < link**2
                if near & (labels[other] < 0):
                    labels[other], queue[found] = clusters, other
                    found += 1
        sizes[clusters] = found
        clusters += 1
    return labels, sizes[:clusters]


@kernel
def _touching_share(x: NDArray, y: NDArray) -> float:
    touching = 0
    for agent in range(len(x)):
        near = 0
        for other in range(len(x)):
            near += (x[other] - x[agent]) ** 2 + (y[other] - y[agent]) ** 2 < TOUCHING_DISTANCE**2
        touching += near > 1  # one is the agent itself
    return touching / len(x)


@kernel
def _measure(x: NDArray, y: NDArray, headings: NDArray, link: float) -> NDArray:
    moments, agents = x.shape
    measures = np.empty((4, moments))
    for moment in range(moments):
        labels, sizes = _link_up(x[moment], y[moment], link)
        largest = 0
        for cluster in range(len(sizes)):
            if sizes[cluster] > sizes[largest]:
                largest = cluster
        along_x = along_y = 0.0
        for agent in range(agents):
            if labels[agent] == largest:
                along_x += np.cos(headings[moment, agent])
                along_y += np.sin(headings[moment, agent])
        measures[0, moment] = agents / len(sizes)
        measures[1, moment] = sizes[largest]
        measures[2, moment] = np.sqrt(along_x**2 + along_y**2) / sizes[largest]
        measures[3, moment] = _touching_share(x[moment], y[moment])
    return measures
