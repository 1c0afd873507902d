"""A measure against one condition."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from trajorg_analysis.data.columns import is_number
from trajorg_analysis.errors import InputError
from trajorg_analysis.inference.conditions import check_columns, levels_of
from trajorg_analysis.inference.intervals import mean_interval
from trajorg_analysis.inference.phases import MAX_LEVELS, binned, cluster_shares
from trajorg_analysis.plots.marks import Labels, check_numbers, draw_markers, with_clusters
from trajorg_analysis.plots.space import frame_axis
from trajorg_analysis.plots.style import (
    axes_or_new,
    cluster_colour,
    cluster_marker,
    ink,
    label_axes,
    legend_above,
    level_name,
    shorten,
    true_axis,
)

MAX_ROWS = 40  # levels in a comparison; of more, the commonest are drawn
GOLDEN = 0.618034  # steps of this size round a circle spread any number of points evenly


def plot_comparison(
    table: pd.DataFrame,
    by: str,
    measure: str,
    ax: Axes | None = None,
    *,
    clusters: Labels = None,
    noun: str = "cluster",
) -> Axes:
    """Draw a row of points for each level of a condition, with its median and quartiles.

    Parameters
    ----------
    table
        From `measure`. Dropped samples are not drawn.
    by
        The column of the condition. Of more than 40 levels, the 40 commonest are drawn.
    measure
        The column of an index, or of any other number.
    ax
        By default new axes.
    clusters, noun
        What colours the points, as in `plot_indices`.

    Examples
    --------
    >>> ax = plot_comparison(measure(scene, equalise=True), "treatment", "spreading")
    """
    check_columns(table, [by], "by")
    marked, levels = _known(table, by, measure, clusters)
    counts = levels.value_counts().head(MAX_ROWS).sort_index()
    levels = levels[levels.isin(counts.index)]
    marked = marked.loc[levels.index]
    rows = counts.index.get_indexer(pd.Index(levels))
    spread = (levels.groupby(levels).cumcount().to_numpy() * GOLDEN + 0.5) % 1 - 0.5

    ax = axes_or_new(ax)
    values = marked[measure].astype(float)
    draw_markers(ax, np.column_stack([values, rows + 0.5 * spread]), marked, noun)
    low, median, high = (values.groupby(rows).quantile(share) for share in (0.25, 0.5, 0.75))
    places = np.arange(len(counts))
    # The lines would hide a few points, and a crowd of points would hide the lines.
    style: dict[str, Any] = {"color": ink(), "zorder": 3 if len(values) > 200 else 1}
    ax.hlines(places, low, high, linewidth=1, **style)
    ax.vlines(median, places - 0.4, places + 0.4, linewidth=1.3, **style)
    names = [f"{level_name(level)} ({count:,})" for level, count in counts.items()]
    ax.set_yticks(places, names, parse_math=False)
    ax.set_ylim(len(counts) - 0.5, -0.5)
    label_axes(ax, y=shorten(by, 30))
    frame_axis(ax, "x", values)
    return ax


def plot_sweep(
    table: pd.DataFrame,
    key: str,
    measure: str,
    ax: Axes | None = None,
    *,
    clusters: Labels = None,
    noun: str = "cluster",
) -> Axes:
    """Draw a measure against a numeric setting: each sample, and the mean with its 95% interval.

    The axis is true to the setting's values, and logarithmic if they span a factor over 20. A
    setting with more than 12 values is averaged in bins of equal count.

    Parameters
    ----------
    table
        From `measure`. Dropped samples are not drawn.
    key
        The column of the setting.
    measure
        The column of an index or a metric.
    ax
        By default new axes.
    clusters, noun
        What colours the points, as in `plot_indices`.

    Examples
    --------
    >>> ax = plot_sweep(measure("out/morse"), "strength", "overlap")
    """
    check_columns(table, [key], "key")
    marked, levels = _known(table, key, measure, clusters)
    if not is_number(levels):
        raise InputError(f"`key`: {key} does not hold numbers. Use plot_comparison.")
    values = marked[measure].astype(float)
    ax = axes_or_new(ax)
    draw_markers(ax, np.column_stack([levels.astype(float), values]), marked, noun)
    means = sweep_means(levels, values)
    style: dict[str, Any] = {"color": ink(), "marker": "_", "capsize": 2, "elinewidth": 0.9}
    ax.errorbar(means["level"], means["mean"], means["ci95"], zorder=3, linewidth=1, **style)
    true_axis(ax, levels.to_numpy(float))
    label_axes(ax, x=shorten(key, 40))
    frame_axis(ax, "y", values)
    return ax


def sweep_means(levels: pd.Series, values: pd.Series) -> pd.DataFrame:
    """Rows of level, samples, mean and ci95, the half-width of Student's interval."""
    levels = levels.astype(float)
    if levels.nunique() > MAX_LEVELS:
        levels = binned(levels)
    rows = [
        (level, len(own), *map(float, mean_interval(own))) for level, own in values.groupby(levels)
    ]
    return pd.DataFrame(rows, columns=["level", "samples", "mean", "ci95"])


def plot_shares(
    table: pd.DataFrame,
    key: str,
    ax: Axes | None = None,
    *,
    clusters: Labels = None,
    noun: str = "cluster",
) -> Axes:
    """Draw each cluster's share of the samples against a setting, with 95% Wilson intervals.

    Parameters
    ----------
    table
        From `measure`.
    key
        The column of the setting. A number with more than 12 values is cut into bins of equal
        count, which stand at their medians.
    ax
        By default new axes.
    clusters, noun
        As in `plot_indices`.

    Examples
    --------
    >>> table = measure("out/morse")
    >>> ax = plot_shares(table, "strength", clusters=find_clusters(table))
    """
    check_columns(table, [key], "key")
    marked = with_clusters(table, clusters)
    marked = marked[marked["cluster"] > 0]
    shares = cluster_shares(marked[key], marked["cluster"])
    if shares is None:
        raise InputError(f"`key`: {key} is the same for all samples, or another for each.")
    places, levels = pd.factorize(shares["level"])
    is_numeric = is_number(shares["level"])
    shares = shares.assign(place=shares["level"] if is_numeric else places)

    ax = axes_or_new(ax)
    handles, names = [], []
    for label in np.unique(shares["cluster"]).tolist():
        rows = shares[shares["cluster"] == label]
        place, colour = rows["place"].to_numpy(float), cluster_colour(label)
        style: dict[str, Any] = {"color": colour, "marker": cluster_marker(label)}
        if is_numeric:
            ax.fill_between(place, rows["low"], rows["high"], color=colour, alpha=0.14, lw=0)
        else:
            place = place + 0.5 * ((label - 0.5) / shares["cluster"].max() - 0.5)
            ax.vlines(place, rows["low"], rows["high"], color=colour, linewidth=0.8)
        handles += ax.plot(place, rows["share"], ls="-" if is_numeric else "none", **style)
        names.append(f"{noun} {label}")
    if is_numeric:
        true_axis(ax, levels.to_numpy(float))
    else:
        ax.set_xticks(range(len(levels)), list(map(level_name, levels)), parse_math=False)
    ax.set_ylim(-0.03, 1.03)
    label_axes(ax, x=shorten(key, 40), y="share")
    legend_above(ax, handles, names)
    return ax


def _known(
    table: pd.DataFrame, condition: str, measure: str, clusters: Labels
) -> tuple[pd.DataFrame, pd.Series]:
    """The kept rows that have both columns, and their levels."""
    check_numbers(table, [measure], "measure")
    marked = with_clusters(table, clusters).reset_index(drop=True)
    levels = levels_of(marked.loc[np.isfinite(marked[measure].astype(float)), condition])
    if levels.empty:
        raise InputError(f"No sample has both {condition} and {measure}.")
    return marked.loc[levels.index], levels
