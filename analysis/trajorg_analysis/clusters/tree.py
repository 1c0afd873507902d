"""Agglomerative trees, their cuts, and how compact the cuts are."""

import numpy as np

from trajorg_analysis.arrays import Floats, Ints


def build_tree(points: Floats, linkage: str) -> Floats:
    """SciPy's linkage matrix (samples − 1, 4): the two nodes merged, their distance, the size."""
    import fastcluster

    if linkage in ("ward", "single"):
        return fastcluster.linkage_vector(points, linkage)  # in linear memory
    return fastcluster.linkage(points, linkage)


def cut_tree(tree: Floats, k: int) -> Ints:
    """Labels (samples,) from 0 to k − 1."""
    # SciPy's fcluster gives fewer than k clusters where merges tie, and its cut_tree is quadratic.
    size = len(tree) + 1
    root = np.arange(2 * size - 1)
    root[tree[: size - k, :2].astype(int)] = np.arange(size, 2 * size - k)[:, None]
    while not np.array_equal(root, root[root]):
        root = root[root]
    return np.unique(root[:size], return_inverse=True)[1]


def centres(points: Floats, labels: Ints) -> Floats:
    """(clusters, dimensions), for labels from 0."""
    sums = [np.bincount(labels, weights=column) for column in points.T]
    return np.column_stack(sums) / np.bincount(labels)[:, None]


def squared_error(points: Floats, labels: Ints) -> float:
    """SSE: the summed squared distance from each point to its cluster's centre."""
    return float(np.square(points - centres(points, labels)[labels]).sum())
