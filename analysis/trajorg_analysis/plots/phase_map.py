"""A map over two settings."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.patches import Patch

from trajorg_analysis.arrays import Floats
from trajorg_analysis.data.columns import is_kept, is_number
from trajorg_analysis.errors import InputError
from trajorg_analysis.inference.conditions import check_columns, levels_of
from trajorg_analysis.plots.style import (
    GREY,
    axes_or_new,
    axis_label,
    cluster_colour,
    label_axes,
    legend_above,
    level_colour,
    level_name,
    shorten,
)

MAX_SIDE = 40  # levels of a setting
MAX_WRITTEN = 7  # columns or rows of cells that have room for their numbers
NO_NAME, TIE = "no name", "a tie"
CLUSTER_COLUMNS = ("cluster", "paper_cluster")


def plot_phase_map(
    table: pd.DataFrame,
    x: str,
    y: str,
    measure: str = "strategy",
    ax: Axes | None = None,
    *,
    noun: str = "cluster",
) -> Axes:
    """Draw a cell for each point of a sweep over two settings. A point with no sample is blank.

    Parameters
    ----------
    table
        From `measure`. Dropped samples take no part.
    x, y
        The columns of the settings, each with up to 40 values.
    measure
        For a number, the cells show its mean. For `cluster` or a column of names, such as
        `strategy`, they show the commonest one, and how many of the cell's samples have it.
    ax
        By default new axes.
    noun
        What the legend calls a cluster.

    Examples
    --------
    >>> ax = plot_phase_map(measure("out/quickstart"), "arena.episode_length", "arena.mode")
    """
    cells = phase_cells(table, x, y, measure)
    (column, xs), (row, ys) = (pd.factorize(cells[name], sort=True) for name in ("x", "y"))
    if max(len(xs), len(ys)) > MAX_SIDE:
        raise InputError(f"`x` and `y` may have up to {MAX_SIDE} values each. Use plot_sweep.")
    ax = axes_or_new(ax)
    edges = np.arange(len(xs) + 1) - 0.5, np.arange(len(ys) + 1) - 0.5
    has_room = max(len(xs), len(ys)) <= MAX_WRITTEN
    if "mean" in cells:
        grid = np.full((len(ys), len(xs)), np.nan)
        grid[row, column] = cells["mean"]
        mesh = ax.pcolormesh(*edges, grid, cmap="viridis")
        colours = np.asarray(mesh.to_rgba(cells["mean"].to_numpy()))
        texts = [f"{mean:.0f}" if abs(mean) >= 100 else f"{mean:.2g}" for mean in cells["mean"]]
        if has_room:
            ax.set_title(axis_label(measure), parse_math=False)
        else:
            bar = ax.figure.colorbar(mesh, cax=ax.inset_axes((1.03, 0, 0.04, 1)))
            bar.set_label(axis_label(measure), parse_math=False)
    else:
        colours = _colour_names(ax, cells["commonest"], measure, noun)
        image = np.zeros((len(ys), len(xs), 4))
        image[row, column] = colours
        ax.pcolormesh(*edges, image)
        texts = [f"{n}/{of}" for n, of in zip(cells["count"], cells["samples"], strict=True)]

    for place in range(len(cells)) if has_room else []:
        is_light = colours[place, :3] @ [0.3, 0.6, 0.1] > 0.5
        colour = "black" if is_light else "white"
        ax.text(column[place], row[place], texts[place], color=colour, ha="center", va="center")
    _name_levels(ax, xs, ys)
    label_axes(ax, x=shorten(x, 36), y=shorten(y, 30))
    return ax


def phase_cells(table: pd.DataFrame, x: str, y: str, measure: str) -> pd.DataFrame:
    """A row per point: x, y, samples, and either mean, or commonest and its count."""
    for argument, name in {"x": x, "y": y, "measure": measure}.items():
        check_columns(table, [name], argument)
    kept = table[is_kept(table)].reset_index(drop=True)
    known = pd.DataFrame({"x": levels_of(kept[x]), "y": levels_of(kept[y])}).dropna()
    if known.empty:
        raise InputError(f"No sample has both {x} and {y}.")
    values, point = kept.loc[known.index, measure], [known["x"], known["y"]]
    if is_number(values) and values.notna().any() and measure not in CLUSTER_COLUMNS:
        means = values.astype(float).groupby(point).agg(samples="count", mean="mean")
        return means.dropna().reset_index()
    rows = []
    for (own_x, own_y), names in values.astype(object).fillna(NO_NAME).groupby(point):
        counts = names.value_counts()
        is_tie = (counts == counts.iloc[0]).sum() > 1
        rows.append((own_x, own_y, len(names), TIE if is_tie else counts.index[0], counts.iloc[0]))
    return pd.DataFrame(rows, columns=["x", "y", "samples", "commonest", "count"])


def _colour_names(ax: Axes, names: pd.Series, measure: str, noun: str) -> Floats:
    """Each cell's RGBA. The legend is drawn too."""
    legend = {}
    proper = sorted(set(names) - {NO_NAME, TIE}, key=lambda name: str(name).zfill(3))
    for number, name in enumerate(proper):
        if measure in CLUSTER_COLUMNS:
            legend[name] = cluster_colour(int(name)), f"{noun} {name:g}" if name else "outlier"
        else:
            legend[name] = level_colour(number), shorten(name)
    for name, colour in {NO_NAME: GREY, TIE: "#c9cdd3"}.items():
        if name in set(names):
            legend[name] = colour, name
    patches = [Patch(color=colour) for colour, _ in legend.values()]
    legend_above(ax, patches, [label for _, label in legend.values()])
    return np.array([to_rgba(legend[name][0]) for name in names])


def _name_levels(ax: Axes, xs: pd.Index, ys: pd.Index) -> None:
    for axis, levels in ((ax.xaxis, xs), (ax.yaxis, ys)):
        places = range(0, len(levels), 1 + len(levels) // 13)
        names = [level_name(levels[place]) for place in places]
        is_crowded = axis is ax.xaxis and len(names) * (1 + max(map(len, names))) > 36
        tilt: dict[str, Any] = (
            {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if is_crowded else {}
        )
        axis.set_ticks(list(places), names, parse_math=False, **tilt)
