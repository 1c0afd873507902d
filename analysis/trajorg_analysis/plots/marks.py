"""Samples as markers, in the colours of their clusters."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from trajorg_analysis.arrays import Floats
from trajorg_analysis.clusters.clustering import Clustering
from trajorg_analysis.clusters.groups import OUTLIER
from trajorg_analysis.data.columns import is_kept, is_number
from trajorg_analysis.errors import InputError
from trajorg_analysis.inference.conditions import check_columns
from trajorg_analysis.plots.style import (
    MAX_VECTOR_POINTS,
    cluster_colour,
    cluster_marker,
    ink,
    legend_above,
)

Labels = Clustering | ArrayLike | None


def with_clusters(table: pd.DataFrame, clusters: Labels) -> pd.DataFrame:
    """The kept rows, with the columns `cluster` and `outlier`. By default the table's own."""
    if isinstance(clusters, Clustering):
        labels, is_outlier = clusters.labels, clusters.groups == OUTLIER
    elif clusters is not None:
        labels = np.asarray(clusters, dtype=int)
        is_outlier = labels == OUTLIER
    else:
        own = table.reindex(columns=["cluster", "outlier"]).astype(float)
        labels = own["cluster"].fillna(1).to_numpy(int)
        is_outlier = (own["outlier"] == 1).to_numpy() | (labels == OUTLIER)
    if len(labels) != len(table):
        raise InputError(f"`clusters` has {len(labels)} labels for the table's {len(table)} rows.")
    marked = table.assign(cluster=labels, outlier=is_outlier)
    return marked[is_kept(marked) & (labels >= OUTLIER)]


def check_numbers(table: pd.DataFrame, names: Sequence[str], argument: str) -> None:
    check_columns(table, names, argument)
    for name in names:
        if not is_number(table[name]) or table[name].isna().all():
            raise InputError(f"`{argument}`: {name} does not hold numbers.")


def marker_style(samples: int) -> dict[str, Any]:
    """Smaller for more samples."""
    return {
        "linestyle": "none",
        "markersize": float(np.clip(12 / samples**0.25, 1.5, 5)),
        "markeredgewidth": 0,
        "alpha": 0.85,
        "rasterized": samples > MAX_VECTOR_POINTS,
    }


def draw_markers(ax: Axes, points: Floats, marked: pd.DataFrame, noun: str) -> None:
    """`points` (rows, 2 or 3) are those of the rows that `with_clusters` gave."""
    labels, is_outlier = marked["cluster"].to_numpy(), marked["outlier"].to_numpy()
    style = marker_style(max(len(points), 1))
    handles, names = [], []
    for label in np.unique(labels[labels != OUTLIER]).tolist():
        look: dict[str, Any] = {"color": cluster_colour(label), "marker": cluster_marker(label)}
        handles += ax.plot(*points[labels == label].T, **style | look)
        names.append(f"{noun} {label}")
    if is_outlier.any():
        # The paper's cut gives outliers a cluster too, whose marker then shows under the cross.
        cross = {"marker": "x", "markersize": 6, "markeredgewidth": 0.9, "color": ink()}
        handles += ax.plot(*points[is_outlier].T, **style | cross)
        names.append("outlier")
    if labels.max(initial=0) > 1:
        legend_above(ax, handles, names)
    elif is_outlier.any():
        legend_above(ax, handles[-1:], names[-1:])
