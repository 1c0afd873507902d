"""A measure under an evaluation's changes, beside its value as trained."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from trajorg_analysis.data.columns import CHANGE, TRAINED_RUN, is_number
from trajorg_analysis.findings.changes import POINT, Changes
from trajorg_analysis.inference.conditions import check_columns
from trajorg_analysis.inference.intervals import mean_interval
from trajorg_analysis.plots.space import frame_axis
from trajorg_analysis.plots.style import (
    LEVEL_COLOURS,
    axes_or_new,
    ink,
    label_axes,
    legend_above,
    level_colour,
    shorten,
    true_axis,
)
from trajorg_analysis.studies.evaluations import AS_TRAINED

MAX_DOTS = 500  # tests; of more, only the means are drawn
TRAINED_STYLE: dict[str, Any] = {"marker": "D", "markersize": 7, "mfc": "none", "ls": "none"}


def plot_change(changes: Changes, measure: str, ax: Axes | None = None) -> Axes:
    """Draw a measure against the change: each run, and the mean with its 95% interval.

    Runs that were trained alike share a colour, and a diamond is their mean as trained. Where one
    number is changed, its axis is true. Otherwise the changes stand side by side.

    Parameters
    ----------
    changes
        The `changes` of an evaluation's analysis.
    measure
        One of `changes.measures`.
    ax
        By default new axes.

    Examples
    --------
    >>> ax = plot_change(analyse_study("noisy").changes, "exit_rate")
    """
    check_columns(changes.tested[changes.measures], [measure], "measure")
    ax, key = axes_or_new(ax), _numeric_key(changes)
    points = changes.trained[POINT]
    if points.nunique() > len(LEVEL_COLOURS):
        points = pd.Series("", points.index)
    tested = changes.tested.assign(point=changes.tested[TRAINED_RUN].map(points))
    trained = changes.trained.assign(point=points)
    if key:
        tested["x"], trained["x"] = tested[key].astype(float), trained[key].astype(float)
    else:
        places, names = pd.factorize(tested[CHANGE])
        tested["x"], trained["x"] = places + 1.0, 0.0

    handles, labels = [], []
    for number, (point, own) in enumerate(tested.groupby("point", sort=False)):
        colour = level_colour(number)
        aside = 0 if key else 0.5 * ((number + 0.5) / points.nunique() - 0.5)
        if len(tested) <= MAX_DOTS:
            ax.plot(own["x"] + aside, own[measure], ".", color=colour, alpha=0.4, mew=0)
        line = {"marker": "o", "markersize": 3.5, "ls": "-" if key else "none"}
        _draw_means(ax, own, measure, aside, color=colour, **line)
        as_trained = trained[trained["point"] == point]
        _draw_means(ax, as_trained, measure, aside, color=colour, **TRAINED_STYLE)
        if point:
            handles.append(Line2D([], [], color=colour))
            labels.append(shorten(str(point).replace("arena.", ""), 40))
    handles.append(Line2D([], [], color=ink(), **TRAINED_STYLE))
    legend_above(ax, handles, [*labels, AS_TRAINED])

    if key:
        true_axis(ax, np.r_[tested["x"], trained["x"]])
        label_axes(ax, x=shorten(key, 40))
    else:
        ticks = [AS_TRAINED, *_tick_labels(names)]
        ax.set_xticks(range(len(ticks)), ticks, parse_math=False, rotation=90)
        ax.set_xlim(-0.5, len(ticks) - 0.5)
    frame_axis(ax, "y", pd.concat([tested[measure], trained[measure]]).astype(float))
    return ax


def _tick_labels(changes: Iterable[str]) -> list[str]:
    """Their settings, less those that all the changes share."""
    settings = [change.split(", ") for change in changes]
    shared = set.intersection(*map(set, settings))
    labels = []
    for own in settings:
        telling = [setting for setting in own if setting not in shared] or own
        labels.append(", ".join(shorten(setting.removeprefix("arena."), 32) for setting in telling))
    return labels


def _numeric_key(changes: Changes) -> str | None:
    """The number that alone tells the changes apart, if there is one."""
    varied = [key for key in changes.keys if changes.tested[key].nunique(dropna=False) > 1]
    key, *others = varied or changes.keys
    values = pd.concat([changes.tested[key], changes.trained[key]])
    # With a second change, the trained value would not lie on this axis.
    moved = [
        other
        for other in changes.keys
        if other != key and (changes.trained[other] != changes.tested[other].iloc[0]).any()
    ]
    is_alone = not others and all(other.startswith("test.") for other in moved)
    return key if is_alone and is_number(values) and values.notna().all() else None


def _draw_means(ax: Axes, rows: pd.DataFrame, measure: str, aside: float, **style: Any) -> None:
    at_each = rows[measure].astype(float).groupby(rows["x"])
    means, half_widths = np.array([mean_interval(values) for _, values in at_each]).T
    places = np.array(list(at_each.groups), dtype=float) + aside
    ax.errorbar(places, means, half_widths, linewidth=1.2, elinewidth=0.8, **style)
