"""A flock study's variants over time: in their tests, and while they learn."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from trajorg_analysis.arrays import Floats
from trajorg_analysis.errors import InputError
from trajorg_analysis.inference.intervals import mean_interval
from trajorg_analysis.plots.style import (
    GREY,
    LEVEL_COLOURS,
    axes_or_new,
    axis_label,
    evenly,
    label_axes,
    legend_above,
    level_colour,
    shorten,
)
from trajorg_analysis.studies.record_format import CURVES
from trajorg_analysis.studies.stored import Study
from trajorg_analysis.systems.flock import MEASURES
from trajorg_analysis.systems.flock_variants import Variant, gather_variants

MAX_VARIANTS = 2 * len(LEVEL_COLOURS)
LINE_POINTS = 150
LEARNING = {"reward": "training reward", "loss": "Huber loss"}


def plot_time_course(
    study: Study | Sequence[Variant], measure: str = "largest_cluster", ax: Axes | None = None
) -> Axes:
    """Draw a flock's measure over the steps of its tests: each variant's mean and 95% band.

    The band is across seeds or, for one seed, across its test simulations. The baselines are grey.

    Parameters
    ----------
    study
        From `read_study`. Up to 14 of its variants are drawn.
    measure
        One of reward, opacity, mean_cluster, largest_cluster, order and touching.
    ax
        By default new axes.

    Examples
    --------
    >>> ax = plot_time_course(read_study("out/flock"), "order")
    """
    if measure not in MEASURES:
        raise InputError(f"`measure` is one of {', '.join(MEASURES)}, not {measure}.")
    variants = _variants_of(study)
    ax = axes_or_new(ax)
    _draw_bands(ax, variants, course_bands(variants, measure))
    ax.set(xlabel="step", ylabel=MEASURES[measure])
    ax.set_ylim(0, ax.get_ylim()[1] if "cluster" in measure else 1.02)
    return ax


def plot_learning(
    study: Study | Sequence[Variant], curve: str = "reward", ax: Axes | None = None
) -> Axes:
    """Draw a flock's learning curve: each variant's mean, and its 95% band across seeds.

    Parameters
    ----------
    study
        From `read_study`. Up to 14 of its variants are drawn.
    curve
        Such as reward or loss.
    ax
        By default new axes.

    Examples
    --------
    >>> ax = plot_learning(read_study("out/flock"), "loss")
    """
    variants = _variants_of(study)
    bands = learning_bands(variants, curve)
    if not bands:
        raise InputError(f"`curve`: no run of the study has a learning curve called {curve}.")
    ax = axes_or_new(ax)
    _draw_bands(ax, variants, bands)
    label_axes(ax, x="training simulations", y=LEARNING.get(curve, axis_label(curve)))
    return ax


def course_bands(variants: Sequence[Variant], measure: str) -> dict[int, pd.DataFrame]:
    """By the variant's place: rows of variant, step, mean and ci95."""
    bands = {}
    for place, variant in _shown(variants):
        repeats = variant.courses[..., list(MEASURES).index(measure)]
        bands[place] = _band(variant, np.arange(repeats.shape[1]), repeats)
    return bands


def learning_bands(variants: Sequence[Variant], curve: str) -> dict[int, pd.DataFrame]:
    """The same, for the variants that were trained."""
    bands = {}
    for place, variant in _shown(variants):
        runs = [] if variant.baseline else variant.runs
        tables = [run.table(CURVES) for run in runs if run.has(CURVES)]
        if tables := [table for table in tables if len(table) and curve in table]:
            steps = tables[0]["step"]
            # Runs of one experiment can differ in length without a swept key to say so.
            alike = [table[curve] for table in tables if table["step"].equals(steps)]
            bands[place] = _band(variant, steps.to_numpy(), np.array(alike, dtype=float))
    return bands


def _variants_of(study: Study | Sequence[Variant]) -> Sequence[Variant]:
    if not isinstance(study, Study):
        return study
    runs = [run for run in study.runs if run.finished and run.kind == "flock"]
    if not runs:
        raise InputError(f"`study`: {study.name} has no finished run of a flock.")
    return gather_variants(runs)


def _shown(variants: Sequence[Variant]) -> list[tuple[int, Variant]]:
    own = [(place, each) for place, each in enumerate(variants) if not each.baseline]
    baselines = [(place, each) for place, each in enumerate(variants) if each.baseline]
    return own[:MAX_VARIANTS] + baselines


def _band(variant: Variant, steps: Any, repeats: Floats) -> pd.DataFrame:
    rows = evenly(len(steps), LINE_POINTS)
    mean, half_width = mean_interval(repeats[:, rows])
    band = {"variant": variant.name, "step": steps[rows], "mean": mean, "ci95": half_width}
    return pd.DataFrame(band)


def _draw_bands(ax: Axes, variants: Sequence[Variant], bands: dict[int, pd.DataFrame]) -> None:
    handles, names = [], []
    for place, band in bands.items():
        if variants[place].baseline:
            colour, dashes = GREY, ("--", ":")[place % 2]
        else:
            colour, dashes = level_colour(place), "-" if place < len(LEVEL_COLOURS) else "-."
        step, mean, half_width = (band[name].to_numpy() for name in ("step", "mean", "ci95"))
        handles += ax.plot(step, mean, color=colour, linestyle=dashes)
        ax.fill_between(step, mean - half_width, mean + half_width, color=colour, alpha=0.13, lw=0)
        names.append(shorten(variants[place].name, 44))
    # The band of two seeds is far wider than any value, and must not flatten the lines.
    means = pd.concat(bands.values())["mean"].dropna()
    if len(means) and (reach := (means.max() - means.min()) / 3):
        low, high = ax.get_ylim()
        ax.set_ylim(max(low, means.min() - reach), min(high, means.max() + reach))
    legend_above(ax, handles, names)
