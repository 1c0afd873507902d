"""Where the members went."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.patches import Circle

from trajorg_analysis.arrays import Floats
from trajorg_analysis.data.region import Region
from trajorg_analysis.data.samples import Sample, Scene
from trajorg_analysis.errors import InputError
from trajorg_analysis.plots.outline import draw_outline, frame_region
from trajorg_analysis.plots.paths import Landmarks, first_episodes, member_lines, view_of
from trajorg_analysis.plots.style import (
    GREY,
    axes_or_new,
    evenly,
    member_colours,
)
from trajorg_analysis.sources.study_scenes import sample_from_run
from trajorg_analysis.studies.stored import StoredRun

MAX_POINTS = 40_000  # in one picture; longer tracks are thinned
MAX_VECTOR_LINE = 6000  # points; more are drawn as one image
MAX_SCENE_SAMPLES = 200  # in the picture of a scene
MAX_CROSSES = 300
REPAIR_COLOUR = "#e0242f"


def plot_tracks(
    sample: Sample | StoredRun,
    ax: Axes | None = None,
    *,
    region: Region | None = None,
    episodes: Sequence[int] | None = None,
    targets: pd.DataFrame | None = None,
    exit: tuple[float, float, float] | None = None,
) -> Axes:
    """Draw a sample's tracks in its region, from a dot where each starts.

    The first member is blue and the last is orange. Red crosses mark points that were repaired or
    left out. In a periodic region no line crosses a wrap, and in a comoving one the tracks are
    drawn about the centre of mass.

    Parameters
    ----------
    sample
        Or a run of a study, whose targets and exit are then drawn too.
    ax
        By default new axes. On flat axes, a volume is seen from above.
    region
        The scene's, for a sample that has none of its own.
    episodes
        Their numbers. By default the first few, as many as stay legible.
    targets
        A row for each target, with its episode, x and y.
    exit
        Its x, y and radius.

    Examples
    --------
    >>> walks = np.random.default_rng(0).normal(size=(2, 100, 2)).cumsum(axis=1)
    >>> ax = plot_tracks(sample_from_arrays("pair", *walks), region=Region.circle(0, 0, 20))
    """
    if not isinstance(sample, Sample | StoredRun):
        kind = type(sample).__name__
        raise InputError(
            f"`sample` is a Sample or a run, not a {kind}. For a Scene use plot_scene."
        )
    landmarks = Landmarks(targets, exit)
    if isinstance(sample, StoredRun):
        stored = Landmarks.of(sample)
        landmarks = Landmarks(stored.targets if targets is None else targets, exit or stored.exit)
        sample = sample_from_run(sample)
    if not sample.members:
        raise InputError(f"{sample.name} has no tracks to draw.")
    region = sample.region or region
    episodes = first_episodes(sample) if episodes is None else list(episodes)
    lines = member_lines(sample, region, episodes, MAX_POINTS)
    if not any(map(len, lines)):
        raise InputError(f"`episodes`: {sample.name} has none of {episodes}.")

    is_volume = lines[0].shape[1] == 3
    ax = axes_or_new(ax, "3d" if is_volume else None)
    shown = 3 if ax.name == "3d" else 2
    if shown == 3 and not is_volume:
        raise InputError(f"`ax` has three dimensions, and {sample.name} moves in two.")
    is_dense = sum(map(len, lines)) > MAX_VECTOR_LINE
    style: dict[str, Any] = {"linewidth": 0.5 if is_dense else 0.9, "markersize": 3, "alpha": 0.8}
    for line, colour in zip(lines, member_colours(len(lines)), strict=True):
        starts = np.flatnonzero(np.isnan(np.roll(line[:, 0], 1)))
        # A line also breaks at a wrap or a window's end, and that is no start.
        is_one_go = sample.windowed or (region is not None and region.periodic)
        dots = [0, *([] if is_one_go else starts.tolist())] if len(line) else []
        coordinates = line.T[:shown]
        ax.plot(*coordinates, "o-", markevery=dots, color=colour, rasterized=is_dense, **style)

    low, high = view_of(region, lines)
    _draw_repairs(ax, [sample], low[:shown], high[:shown])
    frame_region(ax, region, low[:shown], high[:shown])
    if shown == 2:
        _draw_landmarks(ax, landmarks, episodes)
    return ax


def plot_scene(scene: Scene, ax: Axes | None = None) -> Axes:
    """Draw a scene from above: its regions, and its samples' tracks, to see that they fit.

    Red crosses mark points that were repaired or left out. Of a large scene, 200 samples are drawn.

    Parameters
    ----------
    scene
        From `read_scene`, for instance.
    ax
        By default new axes.

    Examples
    --------
    >>> ax = plot_scene(read_scene("visitors.csv"))
    """
    samples = [scene.placed(number) for number in evenly(len(scene.samples), MAX_SCENE_SAMPLES)]
    samples = [sample for sample in samples if sample.members]
    if not samples:
        raise InputError(f"{scene.name} has no tracks to draw.")
    ax = axes_or_new(ax)
    lines, colours = [], []
    corners: list[Floats] = []
    points = MAX_POINTS // len(samples)
    for sample in samples:
        own = member_lines(sample, sample.region, first_episodes(sample), points)
        lines += [line[:, :2] for line in own]
        colours += member_colours(len(own))
        corners += view_of(sample.region, own)
    ax.add_collection(LineCollection(lines, colors=colours, lw=0.4, alpha=0.6, rasterized=True))
    low, high = np.min(corners, axis=0)[:2], np.max(corners, axis=0)[:2]
    _draw_repairs(ax, samples, low, high)
    first, *others = dict.fromkeys(sample.region for sample in samples)
    frame_region(ax, first, low, high)
    for region in filter(None, others):
        draw_outline(ax, region)
    return ax


def _draw_landmarks(ax: Axes, landmarks: Landmarks, episodes: Sequence[int]) -> None:
    targets = landmarks.targets_in(episodes)
    if len(targets):
        ax.plot(*targets.T, "o", color=GREY, markersize=2, markeredgewidth=0, zorder=1)
    if landmarks.exit:
        x, y, radius = landmarks.exit
        ax.add_patch(Circle((x, y), radius, color=GREY, alpha=0.35, linewidth=0, clip_on=False))
        ax.annotate("exit", (x + radius, y), (2, 1), textcoords="offset points", va="bottom")


def _draw_repairs(ax: Axes, samples: Sequence[Sample], low: Floats, high: Floats) -> None:
    """A point that lay beyond the picture is marked at its edge."""
    fixed = [each for each in samples if not (each.region and each.region.comoving)]
    points = [repair.positions[:, : len(low)] for each in fixed for repair in each.repairs]
    if points:
        marks = np.concatenate(points)
        marks = marks[evenly(len(marks), MAX_CROSSES)].clip(low, high)
        ax.plot(*marks.T, "x", color=REPAIR_COLOUR, markersize=4, markeredgewidth=0.8)
