"""Samples in the space of their indices."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from trajorg_analysis.clusters.hulls import convex_hull
from trajorg_analysis.errors import InputError
from trajorg_analysis.indices.catalogue import INDICES
from trajorg_analysis.inference.conditions import check_columns, index_columns, levels_of
from trajorg_analysis.plots.marks import (
    Labels,
    check_numbers,
    draw_markers,
    marker_style,
    with_clusters,
)
from trajorg_analysis.plots.style import (
    MARKERS,
    MAX_LEGEND,
    axes_or_new,
    axis_label,
    cluster_colour,
    label_axes,
    legend_above,
    level_colour,
    shorten,
)

MIN_SPAN = 0.1  # of an index's axis, so that a near-constant index looks constant


def plot_indices(
    table: pd.DataFrame,
    clusters: Labels = None,
    ax: Axes | None = None,
    *,
    columns: Sequence[str] | None = None,
    by: str | None = None,
    hulls: bool = True,
    noun: str = "cluster",
) -> Axes:
    """Draw a point for each sample, and the convex hull of each cluster. Outliers are crosses.

    Parameters
    ----------
    table
        From `measure`. Dropped samples are not drawn.
    clusters
        From `find_clusters`, or a label for each row. By default the column `cluster`, if any.
    ax
        By default new axes.
    columns
        Two for x and y, or three for a volume. By default the table's last two indices.
    by
        Colour the points by the levels of this column instead.
    hulls
        Whether the hulls are drawn.
    noun
        What the legend calls a cluster.

    Examples
    --------
    >>> table = measure("out/quickstart")
    >>> ax = plot_indices(table, find_clusters(table), columns=["coverage", "spreading"])
    """
    names = list(index_columns(table)[-2:] if columns is None else columns)
    if len(names) not in (2, 3):
        raise InputError(f"`columns` needs two or three names, and has {len(names)}.")
    check_numbers(table, names, "columns")
    marked = with_clusters(table, clusters).dropna(subset=names)
    ax = axes_or_new(ax, "3d" if len(names) == 3 else None)
    if (ax.name == "3d") != (len(names) == 3):
        raise InputError("Three `columns` need an `ax` with projection='3d', and two a flat one.")

    if by is None:
        draw_markers(ax, marked[names].to_numpy(float), marked, noun)
        if hulls:
            _draw_hulls(ax, marked[marked["cluster"] > 0], names)
    else:
        check_columns(table, [by], "by")
        _draw_levels(ax, marked, names, by)
    for axis, name in zip("xyz", names, strict=False):
        frame_axis(ax, axis, marked[name])
    if len(names) == 3:
        _set_view(ax)
    return ax


def frame_axis(ax: Axes, axis: str, values: pd.Series) -> None:
    """Label it with the column's name, and keep a near-constant index from filling it."""
    name = str(values.name)
    label_axes(ax, **{axis: axis_label(name)})
    if axis == "x":
        ax.locator_params("x", nbins=5, steps=[1, 2, 5, 10])  # more labels could touch
    low, high = values.min(), values.max()
    if name in INDICES and INDICES[name].is_of_order_one and np.isfinite(high - low):
        margin = max(MIN_SPAN - (high - low), 0.12 * (high - low)) / 2
        least = -0.02 if low >= 0 else -np.inf
        most = 1.03 if 1.0 in INDICES[name].limits else np.inf
        ax.set(**{f"{axis}lim": (max(low - margin, least), min(high + margin, most))})


def _draw_hulls(ax: Any, marked: pd.DataFrame, names: list[str]) -> None:
    if marked["cluster"].nunique() < 2:
        return
    for label, rows in marked.groupby("cluster"):
        if not (hull := convex_hull(rows[names].to_numpy(float))):
            continue
        style = {"color": cluster_colour(int(label)), "alpha": 0.14, "linewidth": 0}
        if len(names) == 2:
            ax.fill(*hull.points[hull.vertices].T, **style)
        else:
            from mpl_toolkits.mplot3d.art3d import Poly3DCollection

            ax.add_collection3d(Poly3DCollection(hull.points[hull.simplices], **style))


def _draw_levels(ax: Axes, marked: pd.DataFrame, names: list[str], by: str) -> None:
    handles, levels = [], []
    for number, (level, rows) in enumerate(marked.groupby(levels_of(marked[by]), sort=False)):
        style = marker_style(len(marked))
        style |= {"color": level_colour(number), "marker": MARKERS[number % (len(MARKERS) - 1)]}
        handles += ax.plot(*rows[names].to_numpy(float).T, **style)
        levels.append(shorten(level))
    legend_above(ax, handles[:MAX_LEGEND], levels[:MAX_LEGEND])


def _set_view(ax: Any) -> None:
    ax.view_init(20, -125)  # across the line on which most data lie
    ax.locator_params(nbins=4, prune="lower")
    ax.tick_params(pad=0)
    ax.set_box_aspect(None, zoom=0.85)
    for axis in (ax.xaxis, ax.yaxis, ax.zaxis):
        axis.pane.set_alpha(0)
