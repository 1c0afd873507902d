"""The scene's region: as the user writes it, or inferred from the points."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from trajorg_analysis.data.region import Region
from trajorg_analysis.data.samples import Track
from trajorg_analysis.errors import InputError

WILD_SHARE = 0.005  # of the points at each side may be wild
WILD_GAP = 0.05  # of L: the least empty stretch between wild points and the rest
WILD_STEPS = 10  # that stretch is also longer than this many median steps


def parse_region(region: Region | str | ArrayLike) -> Region:
    """Four numbers are a rectangle's corners; six or more are a polygon's."""
    if isinstance(region, Region):
        return region
    try:
        words = re.findall(r"[^\s,;()\[\]]+", region) if isinstance(region, str) else region
        numbers = np.asarray(words, dtype=float).ravel()
    except ValueError:
        numbers = np.empty(0)
    if len(numbers) == 4:
        return Region.rectangle(*numbers)
    if len(numbers) < 6 or len(numbers) % 2:
        raise InputError(
            f"The region {region!r} is neither a rectangle, X0,Y0,X1,Y1, "
            "nor the corners of a polygon, X0,Y0,X1,Y1,X2,Y2,..."
        )
    return Region.polygon(numbers.reshape(-1, 2))


def infer_region(tracks: Sequence[Track]) -> Region:
    """The box around all points but the wild ones: a few that lie beyond a wide, empty stretch."""
    xy = np.concatenate([track.positions for track in tracks])
    steps = np.hypot(*np.diff(xy, axis=0).T)
    steps[np.cumsum([len(track.t) for track in tracks[:-1]], dtype=int) - 1] = np.nan
    steps = steps[~np.isnan(steps)]
    least_gap = WILD_STEPS * np.quantile(steps, 0.5, method="lower") if len(steps) else np.inf
    depth = min(max(2, int(WILD_SHARE * len(xy))), (len(xy) - 1) // 4)
    # The outermost values at the left, bottom, right and top, each rising from the outside in.
    sides = [
        np.sort(np.partition(sign * xy[:, axis], depth)[: depth + 1])
        for sign in (1, -1)
        for axis in (0, 1)
    ]
    while True:
        x0, y0, x1, y1 = sides[0][0], sides[1][0], -sides[2][0], -sides[3][0]
        length = max(x1 - x0, y1 - y0)
        gaps = [np.diff(side, append=side[-1]) for side in sides]
        widest = int(np.argmax([gap.max() for gap in gaps]))
        if gaps[widest].max() <= max(WILD_GAP * length, least_gap):
            break
        sides[widest] = sides[widest][gaps[widest].argmax() + 1 :]
    # Points on a line, or at one spot, still need a region with an area.
    least_side = length / 100 or 1.0
    x1, y1 = (high if high > low else low + least_side for low, high in ((x0, x1), (y0, y1)))
    return Region.rectangle(x0, y0, x1, y1, inferred=True)
