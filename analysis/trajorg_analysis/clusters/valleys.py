"""Look for a valley in a cloud of points: a slab that holds far fewer than lie on either side.

Along a direction, a stretch of width w holds c points, and the next k points on one side take up
a length r. The side's score is the log-likelihood ratio of two densities, in the stretch and
beside it, against one. A valley scores as its poorer side.
"""

from dataclasses import dataclass

import numpy as np

from trajorg_analysis.arrays import Bools, Floats, Ints
from trajorg_analysis.clusters.tree import build_tree
from trajorg_analysis.jit import kernel

MIN_GROUP = 4  # fewer samples than this are outliers, not a group
SHALLOW = 1.5  # a dip to 1/SHALLOW of the density beside it is no valley
FLOOR_SHARE = 0.05  # of the points may lie in a valley
MERGES = 4  # of each tree, whose branches suggest directions
NEIGHBOURS = 6, 20  # on each side, a fifth of the points within these limits, look at it again
LOCAL_SHARE = 0.7  # of its score must be left there
LOCAL_SCORE = 5.0  # but this much is always enough


@dataclass(frozen=True)
class Valley:
    """The points whose projections on `direction` lie between `low` and `high` are in it."""

    direction: Floats  # (dimensions,), of length 1
    low: float
    high: float
    score: float

    def is_beyond(self, points: Floats) -> Bools:
        return points @ self.direction > (self.low + self.high) / 2


def search_valleys(points: Floats, grain: float) -> list[Valley]:
    """The best valley along each of many directions, best first.

    Points (samples, dimensions) that are closer than `grain` count as that far apart.
    """
    centred = points - points.mean(axis=0)
    covariance = centred.T @ centred / len(points) + (grain / 4) ** 2 * np.eye(points.shape[1])
    # For two parts of a cloud, Fisher's direction is this times the line between their means.
    precision = np.linalg.inv(covariance)
    standardised = centred / np.sqrt(covariance.diagonal())
    trees = [(centred, "ward"), (standardised, "ward"), (centred, "single")]
    lines = np.vstack([_branch_lines(build_tree(*tree), centred) for tree in trees])
    axes = np.vstack([np.eye(points.shape[1]), np.linalg.eigh(covariance)[1].T])
    valleys = _scan(points, np.vstack([axes, lines @ precision]), grain)

    # The split that a direction gives suggests a better direction.
    splits = np.array([valley.is_beyond(points) for valley in valleys[:MERGES]])
    valleys += _scan(points, splits @ centred @ precision, grain)
    return sorted(valleys, key=lambda valley: -valley.score)


def is_unbridged(points: Floats, valley: Valley, grain: float) -> bool:
    """Whether the valley is still there among the points near the place where its sides meet.

    Seen from the side, a bent continuum such as a U has two dense ends with a valley between
    them. Near the bridge that joins them, it has none.
    """
    from scipy.spatial import KDTree

    beyond = valley.is_beyond(points)
    distances, nearest = KDTree(points[beyond]).query(points[~beyond])
    closest = distances.argmin()
    bridge = (points[~beyond][closest] + points[beyond][nearest[closest]]) / 2
    distance = np.linalg.norm(points - bridge, axis=1)

    along, width = points @ valley.direction, valley.high - valley.low
    inside = (along > valley.low) & (along < valley.high)
    neighbours = np.clip(len(points) // 5, *NEIGHBOURS)
    scores = []
    for side, edge in [(~beyond & ~inside, valley.low), (beyond & ~inside, valley.high)]:
        reach = max(1.5 * width, np.sort(distance[side])[:neighbours][-1])
        near = distance <= reach
        depths = np.sort(np.abs(along[side & near] - edge))
        scores.append(_side_score(depths, 0, 1, (inside & near).sum(), width, grain, 0.0))
    return min(scores) >= min(LOCAL_SHARE * valley.score, LOCAL_SCORE)


def _scan(points: Floats, directions: Floats, grain: float) -> list[Valley]:
    lengths = np.linalg.norm(directions, axis=1, keepdims=True)
    directions = np.unique(directions / lengths.clip(1e-300), axis=0)
    valleys = []
    for direction, along in zip(directions, np.sort(directions @ points.T), strict=True):
        score, low, high = _best_stretch(along, grain)
        valleys.append(Valley(direction, low, high, score))
    return sorted(valleys, key=lambda valley: -valley.score)


def _branch_lines(tree: Floats, centred: Floats) -> Floats:
    """For the tree's last merges of two groups: the lines to each from the centre, and between."""
    branches = tree[:, :2].astype(np.int64)
    sizes = np.concatenate([np.ones(len(centred)), tree[:, 3]])
    sums = np.vstack([centred, np.zeros((len(tree), centred.shape[1]))])
    _sum_up_tree(branches, sums)
    merges = branches[sizes[branches].min(axis=1) >= MIN_GROUP][-MERGES:]
    first, second = (sums[nodes] / sizes[nodes, None] for nodes in merges.T)
    return np.vstack([first, second, first - second])


@kernel
def _sum_up_tree(branches: Ints, sums: Floats) -> None:
    leaves = len(branches) + 1
    for merge in range(len(branches)):
        for axis in range(sums.shape[1]):
            first, second = branches[merge, 0], branches[merge, 1]
            sums[leaves + merge, axis] = sums[first, axis] + sums[second, axis]


@kernel
def _best_stretch(along: Floats, grain: float) -> tuple[float, float, float]:
    """The score and the ends of the best valley among rising projections."""
    size = len(along)
    best, low, high = 0.0, along[0], along[0]
    most_inside = max(int(FLOOR_SHARE * size), 1 if size >= 3 * MIN_GROUP else 0)
    inside = 0
    while inside <= most_inside:
        # Wide stretches that start at neighbouring points are nearly the same stretch.
        for left in range(MIN_GROUP - 1, size - MIN_GROUP - inside, 1 + inside // 4):
            right = left + inside + 1
            width = along[right] - along[left]
            score = _side_score(along, left, -1, inside, width, grain, best)
            if score > best:
                score = min(score, _side_score(along, right, 1, inside, width, grain, best))
            if score > best:
                best, low, high = score, along[left], along[right]
        inside = max(inside + 1, min(int(1.6 * inside), most_inside))
    return best, low, high


@kernel(inline="always")
def _side_score(
    along: Floats, edge: int, way: int, inside: int, width: float, grain: float, best: float
) -> float:
    """The best score of the points from along[edge] on, to the left (`way` −1) or right (+1).

    It is `best` if none is better.
    """
    available = edge if way < 0 else len(along) - 1 - edge
    gaps, width = inside + 1, width / SHALLOW
    k = MIN_GROUP - 1
    while k <= available:
        length = max(abs(along[edge + way * k] - along[edge]), grain)
        # A bound on the score spares most of the logarithms.
        excess = k * width - gaps * length
        if excess > 0 and excess**2 > 2 * best * gaps * length**2:
            density = (gaps + k) / (width + length)
            score = gaps * np.log(gaps / width / density) + k * np.log(k / length / density)
            best = max(best, score)
        k = max(k + 1, min(k + k // 2, available))
    return best
