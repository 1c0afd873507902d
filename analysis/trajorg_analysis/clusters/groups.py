"""Groups are what valleys part. Split a cloud at its valleys, and mark its outliers."""

from dataclasses import dataclass

import numpy as np

from trajorg_analysis.arrays import Bools, Floats, Ints, random_rows
from trajorg_analysis.clusters.tree import build_tree, cut_tree
from trajorg_analysis.clusters.valleys import MIN_GROUP, Valley, is_unbridged, search_valleys

OUTLIER = 0  # its label; groups are numbered from 1
MIN_SAMPLES = 2 * MIN_GROUP  # to look for a valley
MAX_SEARCHED = 1000  # a random share stands in for more points
VALLEY_LEVEL = 0.01  # a valley counts if no more than this share of even boxes have as deep a one
# The boxes' scores thin out about as exp(−2 × score), so none will make up such a lead.
DECISIVE_LEAD, DECISIVE_DRAWS = 5.0, 10
OUTLIER_SPACINGS = 4  # outliers lie this many times a group's usual spacing away from it
OUTLIER_SHARE = 0.1  # of a group: a larger piece is never outliers


@dataclass(frozen=True)
class Groups:
    labels: Ints  # (samples,): from 1, or OUTLIER
    p_values: list[float]  # of each valley; the first parts the whole cloud


def find_groups(points: Floats, grain: float, draws: int, seed: int) -> Groups:
    """Split points (samples, dimensions) at a valley, and then each half, while there is one."""
    rng = np.random.default_rng(seed)
    labels = np.full(len(points), OUTLIER)
    unsplit, p_values, groups = [np.arange(len(points))], [], 0
    while unsplit:
        rows = unsplit.pop()
        searched = points[rows[random_rows(MAX_SEARCHED, len(rows), rng)]]
        valley = _best_valley(searched, grain)
        p_value = _share_as_deep(valley.score, searched, grain, draws, rng) if valley else 1.0
        if valley and p_value <= VALLEY_LEVEL:
            beyond = valley.is_beyond(points[rows])
            unsplit += [rows[beyond], rows[~beyond]]
            p_values.append(p_value)
            continue
        core = rows[~_is_outlier(points[rows], grain)]
        if len(core) >= min(MIN_GROUP, len(points)):
            groups += 1
            labels[core] = groups
    if groups == 0:
        labels[:] = 1
    return Groups(labels, p_values if groups > 1 else [])


def _best_valley(points: Floats, grain: float) -> Valley | None:
    if len(points) < MIN_SAMPLES:
        return None
    valleys = (valley for valley in search_valleys(points, grain) if valley.score > 0)
    return next((valley for valley in valleys if is_unbridged(points, valley, grain)), None)


def _share_as_deep(
    score: float, points: Floats, grain: float, draws: int, rng: np.random.Generator
) -> float:
    """The share of even boxes, of the cloud's size and shape, whose best valley scores as well.

    The drawing stops as soon as the verdict is plain.
    """
    extents = np.linalg.svd(points - points.mean(axis=0), compute_uv=False)
    as_deep, deepest = 1, 0.0  # the cloud itself counts
    for draw in range(1, draws + 1):
        box_score = search_valleys(_even_box(len(points), extents, rng), grain)[0].score
        as_deep += box_score >= score
        deepest = max(deepest, box_score)
        if as_deep > VALLEY_LEVEL * (draws + 1):
            break
        if draw >= DECISIVE_DRAWS and score > deepest + DECISIVE_LEAD:
            break
    return as_deep / (draws + 1)


def _even_box(size: int, extents: Floats, rng: np.random.Generator) -> Floats:
    """Random points with exactly that scatter along their axes, as the cloud has along its own."""
    box = rng.random((size, len(extents)))
    left, _, right = np.linalg.svd(box - box.mean(axis=0), full_matrices=False)
    return left @ right * extents


def _is_outlier(points: Floats, grain: float) -> Bools:
    """Which points of a group lie apart from it, alone or with too few others to be a group."""
    if len(points) < MIN_GROUP:
        return np.zeros(len(points), dtype=bool)
    from scipy.spatial import KDTree

    neighbour = min(MIN_GROUP - 1, (len(points) - 1) // 2)  # the third nearest, unless few
    spacing = np.median(KDTree(points).query(points, [1 + neighbour])[0])
    tree = build_tree(points, "single")
    count = 1 + int((tree[:, 2] > OUTLIER_SPACINGS * max(spacing, grain)).sum())
    pieces = cut_tree(tree, count)
    return np.bincount(pieces)[pieces] < max(MIN_GROUP, OUTLIER_SHARE * len(points))
