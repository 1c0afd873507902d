"""The cut of Li et al. (Notes 2 and 6): one agglomerative tree, cut by its silhouette or elbow."""

from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from trajorg_analysis.arrays import Floats, Ints, random_rows
from trajorg_analysis.clusters.hulls import cluster_ious
from trajorg_analysis.clusters.tree import build_tree, centres, cut_tree, squared_error
from trajorg_analysis.settings.analysis import AnalysisSettings

MIN_SCORED = 6  # samples, for the scores to choose k
MAX_SCORED = 3000  # the silhouette is quadratic, so a random share stands in for more
MAX_RECLUSTERED = 1000


class PaperCut:
    """The paper's cut and its evidence. Each part is computed when it is first asked for.

    It cuts any cloud, so it describes the data and does not show that there are groups.
    """

    def __init__(
        self, values: pd.DataFrame, divisors: dict[str, float], settings: AnalysisSettings
    ) -> None:
        """`values` has a column for each index; those in `divisors` are clustered."""
        self.divisors, self._values, self._settings = divisors, values, settings
        self.is_set = settings.clusters is not None
        self._points = (values[list(divisors)] / pd.Series(divisors)).to_numpy(float)
        self._distinct = len(np.unique(self._points, axis=0))

    @cached_property
    def _tree(self) -> Floats:
        return build_tree(self._points, self._settings.linkage)

    def _cut(self, k: int) -> Ints:
        return cut_tree(self._tree, k) if k > 1 else np.zeros(len(self._points), dtype=np.int64)

    @cached_property
    def scores(self) -> pd.DataFrame | None:
        """By k: silhouette, davies_bouldin and sse. None for too few samples, or equal ones."""
        points = self._points
        if len(points) < MIN_SCORED or self._distinct == 1:
            return None
        from scipy.spatial.distance import cdist
        from sklearn.metrics import davies_bouldin_score, silhouette_score

        most = min(self._settings.max_clusters, self._distinct, len(points) - 1)
        rows = random_rows(MAX_SCORED, len(points), np.random.default_rng(self._settings.seed))
        distances = cdist(points[rows], points[rows])
        scores = {}
        for k in range(1, most + 1):
            labels, silhouette, davies_bouldin = self._cut(k), np.nan, np.nan
            if np.ptp(labels[rows]) > 0:
                silhouette = silhouette_score(distances, labels[rows], metric="precomputed")
                davies_bouldin = davies_bouldin_score(points, labels)
            scores[k] = silhouette, davies_bouldin, squared_error(points, labels)
        names = ["silhouette", "davies_bouldin", "sse"]
        return pd.DataFrame.from_dict(scores, orient="index", columns=names).rename_axis("k")

    @property
    def best_silhouette(self) -> int | None:
        if self.scores is None:
            return None
        return int(self.scores["silhouette"].fillna(-1).loc[2:].idxmax())

    @cached_property
    def elbow(self) -> int | None:
        """Of the summed squared error, by the Kneedle method."""
        if self.scores is None or len(self.scores) < 3:
            return None
        from kneed import KneeLocator

        errors = self.scores["sse"]
        knee = KneeLocator(errors.index, errors, curve="convex", direction="decreasing").knee
        return int(knee) if knee is not None and knee > 1 else None

    @property
    def choice(self) -> Literal["set", "silhouette", "elbow", "too few"]:
        """The silhouette's best k is taken, unless that is 2 and the elbow lies further on."""
        if self.is_set:
            return "set"
        if self.best_silhouette is None:
            return "too few"
        if self.best_silhouette == 2 and self.elbow is not None and self.elbow > 2:
            return "elbow"
        return "silhouette"

    @property
    def k(self) -> int:
        if self._settings.clusters:
            return min(self._settings.clusters, self._distinct)
        return (self.elbow if self.choice == "elbow" else self.best_silhouette) or 1

    @cached_property
    def labels(self) -> Ints:
        """From 1, for the rows in the order in which they were given to this cut."""
        return numbered(self._values, self._cut(self.k) + 1)

    @cached_property
    def stability(self) -> pd.DataFrame | None:
        """A row per reclustered subset: its agreement with the labels, as ari and nmi."""
        if self.k == 1 or self.scores is None:
            return None
        from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score

        settings, points = self._settings, self._points
        rng = np.random.default_rng(settings.seed)
        size = int(np.clip(round(settings.subset_share * len(points)), 2, MAX_RECLUSTERED))
        agreement = []
        for _ in range(settings.subsets):
            rows = random_rows(size, len(points), rng)
            again = cut_tree(build_tree(points[rows], settings.linkage), min(self.k, size))
            both = self.labels[rows], again
            agreement.append((adjusted_rand_score(*both), normalized_mutual_info_score(*both)))
        return pd.DataFrame(agreement, columns=["ari", "nmi"])

    @cached_property
    def hull_iou(self) -> dict[tuple[int, int], float | None]:
        """For each two clusters, the overlap of their convex hulls. None if a hull is flat."""
        ious = cluster_ious(self._points, self.labels - 1) if self.k > 1 else {}
        return {(first + 1, second + 1): iou for (first, second), iou in ious.items()}

    def __repr__(self) -> str:
        return f"<PaperCut: k={self.k}, choice={self.choice!r}>"


def numbered(values: pd.DataFrame, labels: Ints) -> Ints:
    """Renumber the labels above 0: by falling spreading, and then from the last index back."""
    keys = sorted(values.columns, key=lambda name: name == "spreading")
    grouped = labels > 0
    means = centres(values[keys].to_numpy(float)[grouped], labels[grouped] - 1)
    new_numbers = np.r_[0, 1 + np.argsort(np.lexsort(-means.round(9).T))]
    return new_numbers[labels]
