"""Samples in index space, and the indices against duration."""

from itertools import combinations
from typing import Any

import numpy as np
from matplotlib.lines import Line2D

from trajorg_analysis.figures.gallery import Gallery, colour, marker, use_log_scale
from trajorg_analysis.findings import Finding
from trajorg_analysis.hulls import convex_hull
from trajorg_analysis.indices import INDEX_NAMES

AXIS_LABELS = {"coverage": "coverage", "overlap": "overlap", "spreading": "spreading (L)"}
MIN_SPAN = 0.1  # of an index's axis, so that a near-constant index looks constant
MAX_VECTOR_POINTS = 1000


def draw_index_space(gallery: Gallery, prefix: str, finding: Finding) -> None:
    table = finding.table
    for x, y in combinations(INDEX_NAMES, 2):
        caption = f"{y.capitalize()} against {x}, a point for each {finding.noun}."
        with gallery.panel(f"{prefix}{x}-{y}", caption) as ax:
            _scatter(ax, finding, [x, y])
            for cluster, rows in table.groupby("cluster"):
                if hull := convex_hull(rows[[x, y]].to_numpy()):
                    outline = hull.points[hull.vertices].T
                    ax.fill(*outline, color=colour(cluster - 1), alpha=0.13, linewidth=0)
            add_legend(ax, finding)
    if finding.clustering.k > 1:
        _draw_hulls(gallery, f"{prefix}hulls", finding)
    scenes = list(table.groupby("scene", sort=False))
    if len(scenes) > 1:
        with gallery.panel(f"{prefix}scenes", "The same points, by their scene.") as ax:
            marks = [
                ax.scatter(rows["overlap"], rows["spreading"], **_style(number, len(table)))
                for number, (_, rows) in enumerate(scenes)
            ]
            label_axes(ax, table, ["overlap", "spreading"])
            names = [shorten(name) for name, _ in scenes]
            ax.figure.legend(marks[:12], names[:12], loc="outside upper center", ncols=2)


def _draw_hulls(gallery: Gallery, name: str, finding: Finding) -> None:
    from mpl_toolkits.mplot3d.art3d import Poly3DCollection

    caption = (
        "The clusters' convex hulls. A flat cluster, such as any of under four points, has none."
    )
    with gallery.panel(name, caption, projection="3d") as ax:
        _scatter(ax, finding, INDEX_NAMES, depthshade=False)
        for cluster, rows in finding.table.groupby("cluster"):
            if hull := convex_hull(rows[INDEX_NAMES].to_numpy()):
                faces = hull.points[hull.simplices]
                style = {"color": colour(cluster - 1), "alpha": 0.15, "linewidth": 0.4}
                ax.add_collection3d(Poly3DCollection(faces, **style), autolim=False)
        ax.view_init(20, -125)  # across the line on which most data lie
        ax.locator_params(nbins=4, prune="lower")
        ax.tick_params(pad=0)
        ax.set_box_aspect(None, zoom=0.85)
        add_legend(ax, finding)


def draw_durations(gallery: Gallery, prefix: str, finding: Finding) -> None:
    table = finding.table
    duration = table["duration"]
    if not duration.max() > 1.01 * duration.min():  # a lost frame or two explains nothing
        return
    for index in INDEX_NAMES:
        rank = duration.to_frame().assign(index=table[index]).corr("spearman").iloc[0, 1]
        trend = f"rank correlation {rank:+.2f}" if np.isfinite(rank) else "it is constant"
        caption = f"{index.capitalize()} against duration" + (
            f": {trend}." if len(table) > 2 else "."
        )
        with gallery.panel(f"{prefix}{index}", caption) as ax:
            _scatter(ax, finding, ["duration", index])
            ax.set_xlabel("duration of an episode (unit of t)")
            if duration.max() > 200 * duration.min() > 0:
                use_log_scale(ax)
            add_legend(ax, finding)


def _scatter(ax: Any, finding: Finding, columns: list[str], **options: Any) -> None:
    for cluster, rows in finding.table.groupby("cluster"):
        style = _style(cluster - 1, len(finding.table))
        ax.scatter(*rows[columns].to_numpy().T, **style, **options)
    label_axes(ax, finding.table, columns)


def _style(number: int, samples: int) -> dict[str, Any]:
    return {
        "color": colour(number),
        "marker": marker(number),
        "s": np.clip(150 / np.sqrt(samples), 2, 24),
        "alpha": 0.85,
        "linewidths": 0,
        "rasterized": samples > MAX_VECTOR_POINTS,
    }


def label_axes(ax: Any, table: Any, columns: list[str]) -> None:
    for axis, column in zip("xyz", columns, strict=False):
        if column in AXIS_LABELS:
            low, high = table[column].min(), table[column].max()
            margin = max(MIN_SPAN - (high - low), 0.12 * (high - low)) / 2
            limits = max(low - margin, -0.02), high + margin
            if column != "spreading":
                limits = limits[0], min(limits[1], 1.03)
            ax.set(**{f"{axis}label": AXIS_LABELS[column], f"{axis}lim": limits})


def add_legend(ax: Any, finding: Finding) -> None:
    if finding.clustering.k > 1:
        marks = [
            Line2D([], [], color=colour(n), marker=marker(n), linestyle="none")
            for n in range(finding.clustering.k)
        ]
        labels = [cluster.label for cluster in finding.clusters]
        columns = 2 if any(cluster.strategy for cluster in finding.clusters) else 4
        style = {"ncols": columns, "columnspacing": 0.8, "handletextpad": 0}
        ax.figure.legend(marks, labels, loc="outside upper center", **style)


def shorten(text: object, limit: int = 22) -> str:
    """A user's name on one line, with nothing that an SVG file cannot hold."""
    line = "".join(letter if letter.isprintable() else " " for letter in str(text))
    return line if len(line) <= limit else f"{line[: limit // 2]}…{line[1 - limit // 2 :]}"
