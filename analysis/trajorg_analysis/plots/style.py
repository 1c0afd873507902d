"""Colours, markers and labels that all plots share. Each colour shows on white and on black."""

from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, to_hex
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator

from trajorg_analysis.arrays import Floats
from trajorg_analysis.data.columns import RAW_SUFFIX
from trajorg_analysis.indices.catalogue import INDICES

# A colour means one thing: members, clusters and the levels of a condition have their own.
MEMBER_COLOURS = ("#1778c2", "#e06c00")
CLUSTER_COLOURS = ("#8e5bd0", "#0f9d6c", "#e0348b", "#9a9416", "#12aec9", "#a3603a")
LEVEL_COLOURS = ("#c23b3b", "#3f8f96", "#b8860b", "#6673c9", "#5c9e31", "#b565a7", "#8c7a6b")
GREY = "#8a8f98"
MARKERS = "os^Dv<P"  # seven against six colours, so no cluster looks like another
MAX_LEGEND = 14  # entries
MAX_VECTOR_POINTS = 1000  # more markers than this are drawn as one image

_MEMBER_RAMP = LinearSegmentedColormap.from_list("members", MEMBER_COLOURS)


def axes_or_new(ax: Axes | None, projection: str | None = None) -> Axes:
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.figure(figsize=(5, 4), layout="constrained").add_subplot(projection=projection)


def ink() -> Any:
    """The colour of text, for lines that belong to no cluster."""
    return mpl.rcParams["text.color"]


def member_colours(members: int) -> list[str]:
    """From blue for the first to orange for the last."""
    return [to_hex(colour) for colour in _MEMBER_RAMP(np.linspace(0, 1, members))]


def cluster_colour(label: int) -> str:
    """Outliers and dropped samples, whose labels are below 1, are grey."""
    return CLUSTER_COLOURS[(label - 1) % len(CLUSTER_COLOURS)] if label > 0 else GREY


def cluster_marker(label: int) -> str:
    return MARKERS[(label - 1) % len(MARKERS)] if label > 0 else "X"


def level_colour(number: int) -> str:
    return LEVEL_COLOURS[number % len(LEVEL_COLOURS)]


def shorten(text: object, limit: int = 22) -> str:
    """A user's name on one line, with nothing that an SVG file cannot hold."""
    line = "".join(letter if letter.isprintable() else " " for letter in str(text))
    return line if len(line) <= limit else f"{line[: limit // 2]}…{line[1 - limit // 2 :]}"


def level_name(level: object) -> str:
    return f"{level:g}" if isinstance(level, float) else shorten(level, 18)


def axis_label(column: str) -> str:
    if column in INDICES:
        return INDICES[column].label
    return shorten(str(column).removesuffix(RAW_SUFFIX).replace("_", " "), 36)


def label_axes(ax: Axes, **labels: str) -> None:
    """As in `x="step"`. A $ in a user's name stays a dollar."""
    for axis, label in labels.items():
        getattr(ax, f"set_{axis}label")(label, parse_math=False)


def legend_above(ax: Axes, handles: list[Any], names: list[str]) -> None:
    """Above the axes, where it hides no data."""
    widest = max(map(len, names), default=1)
    legend = ax.legend(
        handles,
        names,
        loc="lower center",
        bbox_to_anchor=(0.5, 1),
        ncols=max(1, 56 // (widest + 5)),
        frameon=False,
        borderaxespad=0.1,
        columnspacing=0.9,
        handlelength=1.4,
        handletextpad=0.4,
        labelspacing=0.25,
    )
    for handle in legend.legend_handles:
        if isinstance(handle, Line2D):
            handle.set(markersize=5, rasterized=False)  # however small the samples' markers are
    for text in legend.get_texts():
        text.set_parse_math(False)


def use_log_scale(ax: Axes, sizes: Floats) -> None:
    """On x, with plain numbers as labels, for these values above 0."""
    is_narrow = len(sizes) and sizes.max() < 50 * sizes.min()
    ax.set_xscale("log")
    ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if is_narrow else (1,), numticks=7))
    ax.xaxis.set_major_formatter("{x:,g}")
    ax.minorticks_off()


def true_axis(ax: Axes, values: Floats) -> None:
    """Make x logarithmic if the values span a factor over 20, and tick them if they are few."""
    levels = np.unique(values)
    sizes = np.abs(levels[levels != 0])
    # Many even steps from near zero, or across it, also span such a factor.
    if len(sizes) > 2 and sizes.max() > 20 * sizes.min() and np.median(sizes) < sizes.max() / 5:
        use_log_scale(ax, sizes)
        if levels.min() <= 0:
            ax.set_xscale("symlog", linthresh=10 ** np.floor(np.log10(sizes.min())))
            ax.xaxis.set_major_formatter("{x:,g}")
    places = ax.xaxis.get_transform().transform(levels)
    if 1 < len(levels) <= 6 and np.diff(places).min() > np.ptp(places) / 8:
        ax.set_xticks(levels, [f"{level:,g}" for level in levels])
        ax.minorticks_off()


def evenly(size: int, limit: int) -> list[int]:
    """At most `limit` of the places 0 to `size` − 1, from all over that range."""
    return np.linspace(0, size - 1, min(limit, size)).round().astype(int).tolist()
