"""Are the clusters real? A gap statistic against one cluster, and a look for valleys.

Both see the points blurred by their grain, so that the steps of a coarse index are no gaps.
"""

from dataclasses import dataclass
from functools import cache
from itertools import combinations

import numpy as np

from trajorg_analysis.scaling import MIN_GROUP, Space
from trajorg_analysis.settings.analysis import AnalysisSettings
from trajorg_analysis.tree import Floats, Labels, at_most, centres, cut_tree

MAX_POINTS = 1000  # a random share stands in for more
KEPT_DRAWS = 20  # whose hulls are compared


@dataclass(frozen=True)
class NullTest:
    """How much each cut shrinks the scatter, for the data, and for draws of one even cloud."""

    counts: list[int]
    observed: Floats  # (counts,)
    drawn: Floats  # (draws, counts)
    examples: list[tuple[Floats, dict[int, Labels]]]  # the first draws, and their cuts

    def gap(self, k: int) -> float:
        """The gap statistic at k, less that at 1."""
        column = self.counts.index(k)
        return float(self.observed[column] - self.drawn[:, column].mean())

    def p_value(self, k: int, chosen_from_data: bool) -> float:
        """If the data chose k, each draw may choose its best k too."""
        both = np.vstack([self.observed, self.drawn])
        scores = (both - both.mean(axis=0)) / both.std(axis=0)
        column = self.counts.index(k)
        rivals = scores.max(axis=1) if chosen_from_data else scores[:, column]
        return float(np.mean(rivals >= scores[0, column]))


def blur(space: Space, rng: np.random.Generator) -> Floats:
    return space.points + space.grain * rng.uniform(-0.5, 0.5, space.points.shape)


def compare_with_null(
    points: Floats, counts: list[int], settings: AnalysisSettings, rng: np.random.Generator
) -> NullTest:
    """The null is an even box with the data's variance along each principal axis.

    An even cloud is easier to cut than a peaked one, so this errs towards "not clear".
    """
    points = points[at_most(MAX_POINTS, len(points), rng)]
    sides = np.linalg.svd(points - points.mean(axis=0), compute_uv=False)

    def gains(cloud: Floats) -> tuple[list[float], dict[int, Labels]]:
        cuts = cut_tree(cloud, settings.linkage, counts)
        return [_shrinkage(cloud, cuts[k]) for k in counts], cuts

    drawn, examples = [], []
    for draw in range(settings.null_draws):
        # Each draw gets exactly the data's variances: a chance elongation would only add noise.
        cloud = rng.random(points.shape)
        cloud = (cloud - cloud.mean(axis=0)) / cloud.std(axis=0) * sides
        gain, cuts = gains(cloud)
        drawn.append(gain)
        if draw < KEPT_DRAWS:
            examples.append((cloud, cuts))
    return NullTest(counts, np.array(gains(points)[0]), np.array(drawn), examples)


def _shrinkage(points: Floats, labels: Labels) -> float:
    """−log Λ, Wilks' ratio of the scatter's determinant within the clusters to that of all.

    Unlike the SSE, it sees a split along one index even when the others are only noise.
    """
    total, within = points - points.mean(axis=0), points - centres(points, labels)[labels]
    total, within = total.T @ total, within.T @ within
    # With nearly as many clusters as points, the scatter within them is singular.
    return np.linalg.slogdet(total)[1] - np.linalg.slogdet(within + 1e-4 * total)[1]


def find_islands(points: Floats, labels: Labels) -> list[list[int]]:
    """Join the clusters that have no valley between them: they are slices of one continuum.

    A cluster of fewer than MIN_GROUP samples is too small to tell, and is in no island.
    """
    groups = np.flatnonzero(np.bincount(labels) >= MIN_GROUP)
    island = np.arange(len(groups))
    for a, b in combinations(range(len(groups)), 2):
        if not _has_valley(points[labels == groups[a]], points[labels == groups[b]]):
            island[island == island[b]] = island[a]
    return sorted(groups[island == number].tolist() for number in np.unique(island))


def _has_valley(first: Floats, second: Floats) -> bool:
    """Along the line between their centres, are they further apart than two halves of a line?"""
    line = second.mean(axis=0) - first.mean(axis=0)
    spread = (first @ line).std() + (second @ line).std()
    return line @ line > spread * _chance_separation(min(len(first) + len(second), MAX_POINTS))


@cache
def _chance_separation(size: int) -> float:
    """Distance between centres over summed deviations, for an even line cut at its best point.

    It tends to √3. This is the value that 99% of lines of `size` points stay under.
    """
    lines = np.sort(np.random.default_rng(0).random((1000, size)), axis=1)
    counts = np.arange(MIN_GROUP, size - MIN_GROUP + 1)

    def moments(values: Floats) -> tuple[Floats, Floats]:
        mean = values.cumsum(axis=1)[:, counts - 1] / counts
        return mean, np.sqrt(np.square(values).cumsum(axis=1)[:, counts - 1] / counts - mean**2)

    low, low_spread = moments(lines)
    high, high_spread = (moment[:, ::-1] for moment in moments(lines[:, ::-1]))
    return float(np.quantile(((high - low) / (low_spread + high_spread)).max(axis=1), 0.99))
