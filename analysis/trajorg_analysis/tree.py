"""Agglomerative trees, their cuts, and how compact the cuts are."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Labels = NDArray[np.int64]


def cut_tree(points: Floats, linkage: str, counts: Iterable[int]) -> dict[int, Labels]:
    """For each k of `counts`, labels (samples,) from 0 to k − 1."""
    import fastcluster

    if linkage in ("ward", "single"):
        tree = fastcluster.linkage_vector(points, linkage)
    else:
        tree = fastcluster.linkage(points, linkage)
    size = len(points)
    parent = np.arange(2 * size - 1)
    parent[tree[:, :2].astype(int)] = np.arange(size, 2 * size - 1)[:, None]
    cuts = {}
    # SciPy's fcluster gives fewer than k clusters where merges tie, and its cut_tree is quadratic.
    for k in counts:
        root = np.where(parent < 2 * size - k, parent, np.arange(len(parent)))
        while not np.array_equal(root, root[root]):
            root = root[root]
        cuts[k] = np.unique(root[:size], return_inverse=True)[1]
    return cuts


def centres(points: Floats, labels: Labels) -> Floats:
    """(clusters, dimensions)."""
    sums = [np.bincount(labels, weights=column) for column in points.T]
    return np.column_stack(sums) / np.bincount(labels)[:, None]


def squared_error(points: Floats, labels: Labels) -> float:
    """SSE: the summed squared distance from each point to its cluster's centre."""
    return float(np.square(points - centres(points, labels)[labels]).sum())


def at_most(limit: int, size: int, rng: np.random.Generator) -> Labels:
    """Rising row numbers: all of `size`, or `limit` of them at random."""
    return np.sort(rng.choice(size, min(limit, size), replace=False))
