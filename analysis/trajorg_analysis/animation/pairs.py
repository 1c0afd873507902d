"""Frames of a pair in its box: two particles, or two agents with targets and an exit."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from PIL import Image

from trajorg_analysis.animation.canvas import (
    BLUE,
    GREEN,
    GREY,
    INK,
    MARGIN,
    ORANGE,
    SIDE,
    WHITE,
    Page,
    View,
    tint,
)
from trajorg_analysis.animation.episode import Episode

MEMBER_COLOURS = (BLUE, ORANGE)
PATH_TINT = 0.3
TRAIL = 12  # recorded steps over which a trail fades into the path
RIPPLE = 4  # recorded steps for which a capture is marked


class CaptureScene(NamedTuple):
    targets: pd.DataFrame  # one episode of record_format.TARGETS
    exit: tuple[float, float]
    exit_radius: float


def pair_frames(
    episode: Episode,
    moments: Sequence[int],
    title: str,
    capture: CaptureScene | None = None,
    box: Sequence[float] = (0, 0, 1, 1),
) -> Iterator[Image.Image]:
    """One frame for each of the rising `moments`, which index the episode's times.

    `box` is x0, y0, x1, y1.
    """
    member = "particle" if episode.heading is None else "agent"
    legend = [(f"{member} {i}", colour) for i, colour in enumerate(MEMBER_COLOURS)]
    page = Page(title, [*legend, ("target", INK), ("exit", GREEN)] if capture else legend)
    ground, drawn = _empty_arena(box, capture), 0
    for now in moments:
        for i, colour in enumerate(MEMBER_COLOURS):
            ground.lines([episode.xy[drawn : now + 1, i]], tint(colour, PATH_TINT), 1.5)
        view, drawn = ground.copy(), now
        status = f"episode {episode.number}     t = {episode.t[now]:.2f}"
        _draw_trails(view, episode, now)
        if capture:
            first, second = _draw_targets(view, capture.targets, episode, now)
            status += f"     captured {first} + {second} of {len(capture.targets)}"
        for i, colour in enumerate(MEMBER_COLOURS):
            if episode.heading is None:
                view.discs([episode.xy[now, i]], 9, colour, WHITE)
            else:
                view.dart(episode.xy[now, i], episode.heading[now, i], 14, colour)
        yield page.frame(view, status)


def _empty_arena(box: Sequence[float], capture: CaptureScene | None) -> View:
    low, high = np.reshape(box, (2, 2))
    view = View((low + high) / 2, (high - low).max() / 2 * SIDE / (SIDE - 2 * MARGIN))
    outline = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)])
    if capture:
        radius = capture.exit_radius * view.pixels_per_unit
        view.discs([capture.exit], radius, tint(GREEN, 0.25), GREEN)
        view.lines([view.centre + outline * view.half_width], WHITE, 2 * MARGIN)  # crops the exit
    view.lines([view.centre + outline * (high - low) / 2], GREY, 1.5)
    return view


def _draw_trails(view: View, episode: Episode, now: int) -> None:
    for end in range(max(now - TRAIL, 0) + 1, now + 1):
        fresh = 1 - (now - end) / TRAIL
        for i, colour in enumerate(MEMBER_COLOURS):
            shade, width = tint(colour, PATH_TINT + (1 - PATH_TINT) * fresh), 1.5 + 2 * fresh
            view.lines([episode.xy[end - 1 : end + 1, i]], shade, width)


def _draw_targets(view: View, targets: pd.DataFrame, episode: Episode, now: int) -> list[int]:
    """Draw those that remain, and a ripple for those just taken. Gives each agent's captures."""
    xy, captor = np.c_[targets["x"], targets["y"]], targets["captor"].to_numpy()
    # A capture in the time-step that ends a control step has that step's time, up to rounding.
    age = now - np.searchsorted(episode.t, targets["t"].to_numpy() * (1 - 1e-6))
    taken = (captor >= 0) & (age >= 0)
    view.discs(xy[~taken], 5, INK)
    if now < len(episode.t) - 1:  # the last frame is held, and shows the result alone
        for i in np.flatnonzero(taken & (age < RIPPLE)):
            shade = tint(MEMBER_COLOURS[captor[i]], 1 - age[i] / RIPPLE)
            view.discs([xy[i]], 7 + 4 * age[i], None, shade)
    return np.bincount(captor[taken], minlength=2).tolist()
