"""Frames of any number of members in their region, with targets and an exit if there are some."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from PIL import Image

from trajorg_analysis.animation.canvas import (
    GREEN,
    GREY,
    INK,
    MARGIN,
    MEMBER_COLOURS,
    SIDE,
    WHITE,
    Colour,
    Page,
    View,
    tint,
)
from trajorg_analysis.animation.episode import Episode
from trajorg_analysis.arrays import Bools, Floats
from trajorg_analysis.data.region import Region

PATH_TINT = 0.3
TRAIL = 12  # recorded steps over which a trail fades into the path
RIPPLE = 4  # recorded steps for which a capture is marked
FEW = 10  # members; the whole paths of more would hide each other


class TargetsAndExit(NamedTuple):
    table: pd.DataFrame  # one episode of record_format.TARGETS
    exit: tuple[float, float]
    exit_radius: float


def arena_frames(
    episode: Episode,
    moments: Sequence[int],
    title: str,
    region: Region,
    targets: TargetsAndExit | None = None,
) -> Iterator[Image.Image]:
    """One frame for each of the rising `moments`, which index the episode's times."""
    xy, joined = _as_drawn(episode.xy, region)
    members = xy.shape[1]
    colours = [MEMBER_COLOURS[member % len(MEMBER_COLOURS)] for member in range(members)]
    page = Page(title, _legend(episode, targets))
    note = "about the centre of mass" if region.comoving else ""
    note = "seen from above" if region.dimensions == 3 else note
    size = 1.0 if members <= FEW else 0.5
    # Clock times are seconds since 1970, which tell a viewer nothing.
    t = episode.t - episode.t[0] if episode.t[0] > 1e8 else episode.t
    ground, drawn = _empty_arena(region, targets), 0
    for now in moments:
        for member, colour in enumerate(colours if members <= FEW else []):
            paths = _unbroken(xy[drawn : now + 1, member], joined[drawn:now, member])
            for path in paths:
                ground.lines([path], tint(colour, PATH_TINT), 1.5)
        view, drawn = ground.copy(), now
        _draw_trails(view, xy, joined, now, size)
        status = f"episode {episode.number}     t = {t[now]:,.2f}"
        if targets:
            captures = _draw_targets(view, targets.table, episode, now, colours)
            status += f"     captured {' + '.join(map(str, captures))} of {len(targets.table)}"
        for member in np.flatnonzero(~np.isnan(xy[now, :, 0])).tolist():
            if episode.heading is None:
                view.discs([xy[now, member]], 9 * size, colours[member], WHITE)
            else:
                view.dart(xy[now, member], episode.heading[now, member], 14 * size, colours[member])
        yield page.frame(view, status, note)


def _as_drawn(xy: Floats, region: Region) -> tuple[Floats, Bools]:
    """The positions in the region's frame, and (moments − 1, members): which steps get a line."""
    low, sides = np.array(region.low[:2]), np.subtract(region.high, region.low)[:2]
    if region.comoving:
        xy = xy - np.nanmean(xy, axis=1, keepdims=True)
    if region.periodic:
        xy = low + (xy - low) % sides
    steps = np.abs(np.diff(xy, axis=0))
    longest = sides / 2 if region.periodic else np.inf  # a longer step is a wrap
    return xy, np.asarray((steps < longest).all(axis=2))


def _unbroken(points: Floats, joined: Bools) -> list[Floats]:
    return [path for path in np.split(points, np.flatnonzero(~joined) + 1) if len(path) > 1]


def _legend(episode: Episode, targets: TargetsAndExit | None) -> list[tuple[str, Colour]]:
    members = episode.xy.shape[1]
    kind = "member" if episode.heading is None else "agent"
    names = episode.names or [f"{kind} {number}" for number in range(members)]
    legend = (
        list(zip(names, MEMBER_COLOURS, strict=False)) if members <= len(MEMBER_COLOURS) else []
    )
    return [*legend, ("target", INK), ("exit", GREEN)] if targets else legend


def _empty_arena(region: Region, targets: TargetsAndExit | None) -> View:
    low, high = np.array(region.low[:2]), np.array(region.high[:2])
    view = View((low + high) / 2, (high - low).max() / 2 * SIDE / (SIDE - 2 * MARGIN))
    if targets:
        radius = targets.exit_radius * view.pixels_per_unit
        view.discs([targets.exit], radius, tint(GREEN, 0.25), GREEN)
        square = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)])
        view.lines([view.centre + square * view.half_width], WHITE, 2 * MARGIN)  # crops the exit
    view.lines([[*region.vertices, region.vertices[0]]], GREY, 1.5)
    return view


def _draw_trails(view: View, xy: Floats, joined: Bools, now: int, size: float) -> None:
    palette = np.arange(xy.shape[1]) % len(MEMBER_COLOURS)
    for end in range(max(now - TRAIL, 0) + 1, now + 1):
        fresh = 1 - (now - end) / TRAIL
        steps = xy[end - 1 : end + 1].transpose(1, 0, 2)  # (members, both ends, 2)
        for number, colour in enumerate(MEMBER_COLOURS[: xy.shape[1]]):
            shade, width = tint(colour, PATH_TINT + (1 - PATH_TINT) * fresh), 1.5 + 2 * fresh
            view.lines(steps[joined[end - 1] & (palette == number)], shade, width * size)


def _draw_targets(
    view: View, targets: pd.DataFrame, episode: Episode, now: int, colours: list[Colour]
) -> list[int]:
    """Draw those that remain, and a ripple for those just taken. Gives each agent's captures."""
    xy, captor = np.c_[targets["x"], targets["y"]], targets["captor"].to_numpy()
    # A capture in the time-step that ends a control step has that step's time, up to rounding.
    age = now - np.searchsorted(episode.t, targets["t"].to_numpy() * (1 - 1e-6))
    taken = (captor >= 0) & (age >= 0)
    view.discs(xy[~taken], 5, INK)
    if now < len(episode.t) - 1:  # the last frame is held, and shows the result alone
        for target in np.flatnonzero(taken & (age < RIPPLE)):
            shade = tint(colours[captor[target]], 1 - age[target] / RIPPLE)
            view.discs([xy[target]], 7 + 4 * age[target], None, shade)
    return np.bincount(captor[taken], minlength=len(colours)).tolist()
