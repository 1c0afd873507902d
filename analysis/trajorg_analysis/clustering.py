"""Cut samples into clusters (Li et al., Notes 2 and 6), and gather the evidence for the cut."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from trajorg_analysis.errors import InputError
from trajorg_analysis.hulls import cluster_ious
from trajorg_analysis.indices import INDEX_NAMES
from trajorg_analysis.null import MAX_POINTS, NullTest, blur, compare_with_null, find_islands
from trajorg_analysis.scaling import MIN_GROUP, Saturation, Space, find_saturated, scale
from trajorg_analysis.settings.analysis import AnalysisSettings
from trajorg_analysis.tree import Floats, Labels, at_most, centres, cut_tree, squared_error

MAX_SAMPLES = 20_000
MIN_SAMPLES = 2 * MIN_GROUP  # to look for clusters
MAX_SCORED = 3000  # the silhouette is quadratic, so a random share stands in for more
SIGNIFICANCE = 0.05
MIN_ARI = 0.75
WEAK_SILHOUETTE = 0.5

Choice = Literal["set", "silhouette", "elbow", "coarser", "too few", "all alike"]


@dataclass(frozen=True)
class Evidence:
    """How well a cut into two or more clusters holds. Clusters are numbered from 1."""

    scores: pd.DataFrame  # by k: silhouette, davies_bouldin, sse
    best_silhouette: int
    elbow: int | None
    null: NullTest
    p_value: float
    islands: list[list[int]]  # clusters with no valley between them are listed together
    stability: pd.DataFrame  # a row per subset: ari, nmi
    hull_iou: dict[tuple[int, int], float | None]  # None: a hull is flat
    null_hull_iou: float | None  # the largest IoU in a draw of the null, averaged over draws
    clear_at: int | None = None  # a smaller k that is clear, when the k that was set is not

    @property
    def doubts(self) -> list[str]:
        """Why the clusters are not clear."""
        doubts = []
        if self.p_value > SIGNIFICANCE:
            doubts.append(f"one even cloud often splits as well (p = {self.p_value:.2g})")
        if sum(map(len, self.islands)) < 2:
            doubts.append(f"fewer than two clusters have {MIN_GROUP} or more samples")
        elif len(self.islands) < 2:
            doubts.append("no clear valley separates the clusters")
        elif 2 * len(self.islands) <= sum(map(len, self.islands)):
            doubts.append(f"valleys part the clusters into only {len(self.islands)} groups")
        if (ari := self.stability["ari"].mean()) < MIN_ARI:
            doubts.append(f"subsets of the samples are cut differently (mean ARI {ari:.2f})")
        return doubts


@dataclass(frozen=True)
class Clustering:
    labels: Labels = field(repr=False)  # (samples,), from 1, by falling spreading
    k: int
    choice: Choice  # where k came from
    saturated: list[Saturation]  # left out of the clustering
    space: Space = field(repr=False)
    evidence: Evidence | None = field(default=None, repr=False)  # None: nothing could be tested

    @property
    def clear(self) -> bool:
        return self.evidence is not None and not self.evidence.doubts


def check_size(samples: int) -> None:
    if samples > MAX_SAMPLES:
        raise InputError(
            f"There are {samples:,} samples, and an analysis takes at most {MAX_SAMPLES:,}. "
            "Analyse a part of them."
        )


def find_clusters(
    indices: ArrayLike | pd.DataFrame,
    settings: AnalysisSettings | None = None,
    *,
    steps: Sequence[float] = (0, 0, 0),
    scenes: ArrayLike | None = None,
) -> Clustering:
    """Cluster rows of coverage, overlap and spreading: an array (samples, 3), or named columns.

    `steps` are the least amounts by which the indices can change, if known. With `scenes`, a name
    per row, an index is left out only if it is saturated in each. The rows' order does not matter.
    """
    settings = settings or AnalysisSettings()
    values = _checked(indices)
    scene = np.zeros(len(values)) if scenes is None else np.asarray(scenes)
    saturated = find_saturated(values)
    for name in np.unique(scene):
        here = {(found.index, found.limit) for found in find_saturated(values[scene == name])}
        saturated = [found for found in saturated if (found.index, found.limit) in here]
    left_out = {found.index for found in saturated}
    used = {name: column for column, name in enumerate(INDEX_NAMES) if name not in left_out}

    order = np.lexsort(values.T)
    space = scale(values[order], used, steps, settings)
    labels, choice, evidence = _cut(values[order], space, settings)
    back = np.argsort(order)
    space = replace(space, points=space.points[back])
    return Clustering(labels[back] + 1, int(labels.max()) + 1, choice, saturated, space, evidence)


def _checked(indices: ArrayLike | pd.DataFrame) -> Floats:
    if isinstance(indices, pd.DataFrame):
        if missing := [name for name in INDEX_NAMES if name not in indices]:
            raise InputError(f"The table of indices lacks {', '.join(missing)}.")
        indices = indices[INDEX_NAMES]
    values = np.asarray(indices, dtype=float)
    if values.ndim != 2 or values.shape[1] != 3 or not len(values):
        raise InputError(f"The indices have the shape {values.shape}, not (samples, 3).")
    check_size(len(values))
    if not np.isfinite(values).all():
        row = np.isfinite(values).all(axis=1).argmin()
        raise InputError(f"Row {row} of the indices has a missing or infinite value.")
    return values.round(9)  # so that the unit of length cannot break a tie


def _cut(
    values: Floats, space: Space, settings: AnalysisSettings
) -> tuple[Labels, Choice, Evidence | None]:
    points, one = space.points, np.zeros(len(values), dtype=np.int64)
    distinct = len(np.unique(points, axis=0))
    if settings.clusters is None and len(points) < MIN_SAMPLES:
        return one, "too few", None
    if settings.clusters is None and space.is_one_spot:
        return one, "all alike", None
    wanted = min(settings.clusters or 2, distinct)
    if wanted == 1:
        return one, "set", None

    most = max(wanted, min(settings.max_clusters, distinct, len(points) - 1))
    cuts = cut_tree(points, settings.linkage, range(1, most + 1))
    cuts = {k: _numbered(values, labels) for k, labels in cuts.items()}
    if len(points) < MIN_SAMPLES or wanted == len(points):
        return cuts[wanted], "set", None
    return _weigh(space, cuts, wanted if settings.clusters else None, settings)


def _numbered(values: Floats, labels: Labels) -> Labels:
    """Renumber by falling spreading, then overlap, then coverage."""
    return np.argsort(np.lexsort(-centres(values, labels).round(9).T))[labels]


def _weigh(
    space: Space, cuts: dict[int, Labels], wanted: int | None, settings: AnalysisSettings
) -> tuple[Labels, Choice, Evidence]:
    rng = np.random.default_rng(settings.seed)
    blurred = blur(space, rng)
    null = compare_with_null(blurred, list(cuts)[1:], settings, rng)
    scores = _score_cuts(space.points, cuts, rng)
    best, elbow = _best_silhouette(scores), _elbow(scores["sse"])

    @cache
    def evidence(k: int) -> Evidence:
        ious = cluster_ious(space.points, cuts[k])
        return Evidence(
            scores=scores,
            best_silhouette=best,
            elbow=elbow,
            null=null,
            p_value=null.p_value(k, chosen_from_data=k != wanted),
            islands=[[label + 1 for label in one] for one in find_islands(blurred, cuts[k])],
            stability=_recluster_subsets(space.points, cuts[k], settings),
            hull_iou={(a + 1, b + 1): iou for (a, b), iou in ious.items()},
            null_hull_iou=_null_iou(null, k),
        )

    choice: Choice = "set" if wanted else "elbow" if best == 2 < (elbow or 0) else "silhouette"
    k = wanted or (elbow if elbow and choice == "elbow" else best)
    found = evidence(k)
    # That rule can slice real groups up, which would hide them or miscount them.
    may_be_sliced = len(found.islands) < k and (
        scores.loc[k, "silhouette"] < WEAK_SILHOUETTE
        or (choice == "elbow" and len(found.islands) < 3)
        # Samples that share a step of a coarse index look like a tight cluster.
        or (choice == "silhouette" and _best_silhouette(_score_cuts(blurred, cuts, rng)) < k)
    )
    for fewer in range(k - 1, 1, -1) if found.doubts or (may_be_sliced and not wanted) else []:
        if len(find_islands(blurred, cuts[fewer])) == fewer and not evidence(fewer).doubts:
            if wanted:
                return cuts[k], choice, replace(found, clear_at=fewer)
            return cuts[fewer], "coarser", evidence(fewer)
    return cuts[k], choice, found


def _score_cuts(points: Floats, cuts: dict[int, Labels], rng: np.random.Generator) -> pd.DataFrame:
    from scipy.spatial.distance import cdist
    from sklearn.metrics import davies_bouldin_score, silhouette_score

    rows = at_most(MAX_SCORED, len(points), rng)
    distances = cdist(points[rows], points[rows])
    scores = pd.DataFrame(
        np.nan, pd.Index(list(cuts), name="k"), ["silhouette", "davies_bouldin", "sse"]
    )
    for k, labels in cuts.items():
        scores.loc[k, "sse"] = squared_error(points, labels)
        if k > 1:
            scores.loc[k, "davies_bouldin"] = davies_bouldin_score(points, labels)
        if np.ptp(labels[rows]) > 0:
            scores.loc[k, "silhouette"] = silhouette_score(
                distances, labels[rows], metric="precomputed"
            )
    return scores


def _best_silhouette(scores: pd.DataFrame) -> int:
    return int(scores["silhouette"].fillna(-1).loc[2:].idxmax())


def _elbow(errors: pd.Series) -> int | None:
    from kneed import KneeLocator

    if len(errors) < 3:
        return None
    knee = KneeLocator(errors.index, errors, curve="convex", direction="decreasing").knee
    return int(knee) if knee is not None and knee > 1 else None


def _recluster_subsets(points: Floats, labels: Labels, settings: AnalysisSettings) -> pd.DataFrame:
    from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score

    rng = np.random.default_rng(settings.seed)
    size = int(np.clip(round(settings.subset_share * len(points)), 2, MAX_POINTS))
    agreement = []
    for _ in range(settings.subsets):
        rows = at_most(size, len(points), rng)
        k = min(labels.max() + 1, size)
        both = labels[rows], cut_tree(points[rows], settings.linkage, [k])[k]
        agreement.append((adjusted_rand_score(*both), normalized_mutual_info_score(*both)))
    return pd.DataFrame(agreement, columns=["ari", "nmi"])


def largest_iou(ious: dict[tuple[int, int], float | None]) -> float | None:
    return max((iou for iou in ious.values() if iou is not None), default=None)


def _null_iou(null: NullTest, k: int) -> float | None:
    largest = [largest_iou(cluster_ious(cloud, cuts[k])) for cloud, cuts in null.examples]
    defined = [iou for iou in largest if iou is not None]
    return float(np.mean(defined)) if defined else None
