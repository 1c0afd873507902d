"""Frames of a flock, from a camera that follows its largest cluster."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from PIL import Image

from trajorg_analysis.animation.canvas import BLUE, GREY, ORANGE, Page, View, tint
from trajorg_analysis.animation.episode import Episode
from trajorg_analysis.indices.flocking import cluster_labels

EASING = 15  # steps to either side over which the camera's motion is smoothed
LEAST_HALF_WIDTH = 60.0  # in agent radii
HEADROOM = 1.25  # the view's width over what the cluster needs
TAIL = 0.6  # share of the last step that is drawn behind an agent


def flock_frames(
    episode: Episode, moments: Sequence[int], title: str, link: float
) -> Iterator[Image.Image]:
    """One frame for each of `moments`, which index the episode's times."""
    followed = largest_cluster(episode.xy, link)
    scattered = followed.sum(axis=1, keepdims=True) == 1
    centres, half_widths = camera_path(episode.xy, followed | scattered)
    grid = 50 * 2 ** np.ceil(np.log2(np.median(half_widths) / (2 * LEAST_HALF_WIDTH)).clip(0))
    page = Page(title, [("largest cluster", BLUE), ("others", ORANGE)])
    for now in moments:
        view = View(centres[now], half_widths[now])
        _draw_grid(view, grid)
        xy = episode.xy[now]
        tails = np.stack([xy, xy + TAIL * (episode.xy[max(now - 1, 0)] - xy)], axis=1)
        in_view = np.abs(xy - view.centre).max(axis=1) < HEADROOM * view.half_width
        groups = [(in_view & ~followed[now], ORANGE), (followed[now], BLUE)]
        radius = max(view.pixels_per_unit, 1.5)  # true to scale while it can be seen
        for members, colour in groups:
            view.lines(tails[members], tint(colour, 0.4), max(0.6 * radius, 1))
        for members, colour in groups:
            view.discs(xy[members], radius, colour)
        status = (
            f"episode {episode.number}     step {now}     "
            f"largest cluster {followed[now].sum()} of {len(xy)}"
        )
        yield page.frame(view, status, f"grid lines {grid:,.0f} radii apart")


def largest_cluster(xy: NDArray[np.float64], link: float) -> NDArray[np.bool_]:
    """Its members (moments, agents). Of equals, the one most like the last moment's is taken."""
    members = np.zeros(xy.shape[:2], np.bool_)
    for now, positions in enumerate(xy):
        labels = cluster_labels(positions, link)
        kept = np.bincount(labels, weights=members[now - 1])
        members[now] = labels == np.lexsort((kept, np.bincount(labels)))[-1]
    return members


def camera_path(
    xy: NDArray[np.float64], followed: NDArray[np.bool_]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Smooth centres (moments, 2) and half-widths (moments,) that keep `followed` in view."""
    low = xy.min(axis=1, where=followed[..., None], initial=np.inf)
    high = xy.max(axis=1, where=followed[..., None], initial=-np.inf)
    # The flock's own flight is taken out first, so that the smoothing does not lag behind it.
    steps = np.diff(xy, axis=0, prepend=xy[:1]).mean(axis=1, where=followed[..., None])
    flight = steps.cumsum(axis=0)
    centres = flight + _smooth((low + high) / 2 - flight)
    needed = np.maximum(high - centres, centres - low).max(axis=1) * HEADROOM
    # Smoothing a running maximum over the same window never falls below what is needed.
    widest = _windows(np.maximum(needed, LEAST_HALF_WIDTH)).max(axis=-1)
    return centres, np.exp(_smooth(np.log(widest)))


def _windows(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Each moment's neighbours in time, along a new last axis."""
    padding = [(EASING, EASING)] + [(0, 0)] * (values.ndim - 1)
    return sliding_window_view(np.pad(values, padding, "edge"), 2 * EASING + 1, axis=0)


def _smooth(values: NDArray[np.float64]) -> NDArray[np.float64]:
    weights = np.hanning(2 * EASING + 1)
    return _windows(values) @ (weights / weights.sum())


def _draw_grid(view: View, spacing: float) -> None:
    """Lines fixed in the plane, to show the flight. They fade as the camera draws back."""
    strength = 0.2 * min(spacing * view.pixels_per_unit / 30, 1)
    if strength < 0.02:
        return
    low, high = view.centre - view.half_width, view.centre + view.half_width
    xs, ys = (np.arange(np.ceil(low[i] / spacing) * spacing, high[i], spacing) for i in (0, 1))
    lines = [[(x, low[1]), (x, high[1])] for x in xs] + [[(low[0], y), (high[0], y)] for y in ys]
    view.lines(np.reshape(lines, (-1, 2, 2)), tint(GREY, strength), 1)
