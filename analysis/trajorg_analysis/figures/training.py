"""Reward curves, and the runs' paths through index space."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection

from trajorg_analysis.figures.gallery import Gallery, colour, marker, use_log_scale
from trajorg_analysis.figures.space import add_legend, label_axes
from trajorg_analysis.findings import Finding
from trajorg_analysis.measuring import SETTLED_WITHIN, Measured

MAX_LINES = 60


def evenly(items: list[Any], limit: int) -> list[Any]:
    """At most `limit` of the items, from all over the list."""
    rows = np.linspace(0, len(items) - 1, min(limit, len(items)))
    return [items[row] for row in rows.round().astype(int)]


def _shown(runs: list[Measured]) -> str:
    return f" {MAX_LINES} of the {len(runs)} are shown." if len(runs) > MAX_LINES else ""


def draw_rewards(
    gallery: Gallery, name: str, runs: list[Measured], judged: float, finding: Finding | None = None
) -> None:
    """The kept runs of a `finding`, in their clusters' colours, or else dropped runs."""
    runs = [run for run in runs if run.curve is not None]
    if not runs:
        return
    whole = (
        f"Moving average of the reward in the {'kept' if finding else 'dropped'} runs: "
        f"solid for agent 0, dotted for agent 1.{_shown(runs)}"
    )
    for part, caption, share in [
        ("", whole, 1.0),
        (
            "-end",
            f"The last {judged:.0%} of the same curves, which the plateau rule judges.",
            judged,
        ),
    ]:
        with gallery.panel(name + part, caption, xlabel="training episodes", ylabel="reward") as ax:
            for number, run in enumerate(evenly(runs, MAX_LINES)):
                curve = run.curve[run.curve[:, 0] >= (1 - share) * run.curve[-1, 0]]
                lines = [curve[:, [0, agent]] for agent in range(1, curve.shape[1])]
                tint = colour(run.row["cluster"] - 1 if finding else number)
                ax.add_collection(LineCollection(lines, color=tint, linestyles=["-", ":"], lw=0.8))
            ax.autoscale()
            ax.locator_params("x", nbins=5)
            if finding:
                add_legend(ax, finding)


def draw_emergence(gallery: Gallery, prefix: str, finding: Finding) -> None:
    runs = [run for run in finding.members if run.path is not None]
    if not runs:
        return
    paths = [(run.row["cluster"] - 1, run.path) for run in evenly(runs, MAX_LINES)]
    for columns in (["overlap", "spreading"], ["coverage", "spreading"]):
        caption = f"Each run's path during training, ending at its marker.{_shown(runs)}"
        with gallery.panel(prefix + columns[0], caption) as ax:
            for number, path in paths:
                xy = path[columns].to_numpy()
                ax.plot(*xy.T, color=colour(number), linewidth=0.7, alpha=0.5)
                ax.plot(*xy[-1], color=colour(number), marker=marker(number), zorder=3)
            label_axes(ax, pd.concat([path for _, path in paths]), columns)
            add_legend(ax, finding)
    caption = (
        "Distance in index space from the last test round. Below the dashes, a run is settled."
    )
    labels: dict[str, Any] = {
        "xlabel": "training episodes",
        "ylabel": "distance from the last round",
    }
    with gallery.panel(f"{prefix}distance", caption, **labels) as ax:
        for number, path in paths:
            trained = path[path["episodes"] > 0]
            ax.plot(trained["episodes"], trained["distance"], color=colour(number), linewidth=0.8)
        ax.axhline(SETTLED_WITHIN, color="black", linestyle="--", linewidth=0.8)
        use_log_scale(ax)  # the rounds thin out
        add_legend(ax, finding)
