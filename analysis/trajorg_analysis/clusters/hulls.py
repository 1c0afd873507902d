"""Convex hulls of clusters, and the intersection over union (IoU) of their volumes."""

from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from trajorg_analysis.arrays import Floats, Ints

THIN = 1e-9  # of the points' extent


def convex_hull(points: Floats) -> Any:
    """SciPy's hull of (n, dimensions), or None if the points are flat."""
    if len(points) <= points.shape[1]:
        return None
    extents = np.linalg.svd(points - points.mean(axis=0), compute_uv=False)
    if extents[-1] <= THIN * extents[0]:
        return None
    from scipy.spatial import ConvexHull, QhullError

    try:
        return ConvexHull(points)
    except QhullError:
        return None


def hull_iou(first: ArrayLike, second: ArrayLike) -> float | None:
    """The intersection over union of the convex hulls of two sets of points (n, 3).

    It is None, not 0, if either hull is flat.

    Examples
    --------
    >>> cube = np.indices((2, 2, 2)).reshape(3, -1).T
    >>> round(hull_iou(cube, cube + [0.5, 0, 0]), 3)
    0.333
    """
    return _iou(*(convex_hull(np.asarray(points, dtype=float)) for points in (first, second)))


def cluster_ious(points: Floats, labels: Ints) -> dict[tuple[int, int], float | None]:
    """For each two clusters. It is None in any space but that of three indices."""
    hulls = [
        convex_hull(points[labels == label]) if points.shape[1] == 3 else None
        for label in range(labels.max() + 1)
    ]
    return {(a, b): _iou(hulls[a], hulls[b]) for a, b in combinations(range(len(hulls)), 2)}


def _iou(first: Any, second: Any) -> float | None:
    if first is None or second is None:
        return None
    shared = _shared_volume(first, second)
    return float(np.clip(shared / (first.volume + second.volume - shared), 0, 1))


def _shared_volume(first: Any, second: Any) -> float:
    for hull, other in ((first, second), (second, first)):
        heights = other.points[other.vertices] @ hull.equations[:, :3].T + hull.equations[:, 3]
        if (heights.min(axis=0) >= 0).any():  # a face has all of the other hull beyond it
            return 0.0
    from scipy.optimize import linprog
    from scipy.spatial import HalfspaceIntersection

    # The intersection is built about a point inside it: the centre of its largest ball.
    faces = np.vstack([first.equations, second.equations])
    normals = np.column_stack([faces[:, :3], np.ones(len(faces))])
    ball = linprog([0, 0, 0, -1], A_ub=normals, b_ub=-faces[:, 3], bounds=(None, None))
    if ball.x[3] <= 1e-6 * min(first.volume, second.volume) ** (1 / 3):
        return 0.0
    shared = convex_hull(HalfspaceIntersection(faces, ball.x[:3]).intersections)
    return 0.0 if shared is None else float(shared.volume)
