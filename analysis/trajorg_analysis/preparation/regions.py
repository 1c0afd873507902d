"""A region as the user writes it, or as the points show it."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from trajorg_analysis.arrays import Floats
from trajorg_analysis.data.region import Region, inferred_box
from trajorg_analysis.data.samples import Sample, Track
from trajorg_analysis.errors import InputError
from trajorg_analysis.preparation.steps import norms, quantile

WILD_SHARE = 0.005  # of the points at each side may be wild
WILD_GAP = 0.05  # of L: the least empty stretch between wild points and the rest
WILD_STEPS = 10  # that stretch is also longer than this many median steps
ROUND = 0.92  # the points' hull fills this share of a round dish; an octagon fills 0.90


def parse_region(region: Region | str | ArrayLike) -> Region:
    """Four numbers are a rectangle, six a box, "circle:X,Y,R" a circle, and pairs a polygon."""
    if isinstance(region, Region):
        return region
    is_circle = isinstance(region, str) and region.strip().lower().startswith("circle")
    try:
        if isinstance(region, str):
            text = region.strip()[len("circle") :] if is_circle else region
            numbers = np.array(re.findall(r"[^\s,;:()\[\]]+", text), dtype=float)
            pairs = re.findall(r"[^\s;()\[\]]+", re.sub(r"\s*,\s*", ",", text))
            in_pairs = len(pairs) > 2 and all(each.strip(",").count(",") <= 1 for each in pairs)
            in_pairs &= "," in text
        else:
            numbers, in_pairs = (
                np.asarray(region, dtype=float).ravel(),
                np.shape(region)[-1:] == (2,),
            )
    except ValueError:
        numbers, in_pairs = np.empty(0), False
    if is_circle and len(numbers) == 3:
        return Region.circle(*numbers)
    if not is_circle and len(numbers) == 4:
        return Region.rectangle(*numbers)
    if is_circle or len(numbers) < 6 or len(numbers) % 2:
        raise InputError(
            f"The region {region!r} is not a rectangle X0,Y0,X1,Y1, a box X0,Y0,Z0,X1,Y1,Z1, "
            "circle:X,Y,R, or the corners of a polygon, X0,Y0 X1,Y1 X2,Y2 ..."
        )
    if len(numbers) == 6 and not in_pairs and (numbers[:3] < numbers[3:]).all():
        return Region.box(*numbers)
    return Region.polygon(numbers.reshape(-1, 2))


def moved(region: Region, shift: ArrayLike = 0.0, scale: float = 1.0) -> Region:
    """The region with each coordinate multiplied by `scale`, and then shifted."""

    def move(point: tuple[float, ...]) -> tuple:
        return tuple((np.multiply(point, scale) + shift).tolist())

    corners = tuple(map(move, region.corners))
    return replace(region, low=move(region.low), high=move(region.high), corners=corners)


def rough_box(tracks: Sequence[Track]) -> Floats:
    """(2, dimensions): the corners of the box around most of the points, whatever their faults."""
    points = np.concatenate([track.positions for track in tracks])
    return np.quantile(points[:: len(points) // 10_000 + 1], [0.02, 0.98], axis=0)


def full_box(tracks: Sequence[Track]) -> Floats:
    """(2, dimensions): the corners of the box around all the points."""
    coordinates = np.concatenate([track.positions for track in tracks]).T
    return np.array([[each.min() for each in coordinates], [each.max() for each in coordinates]])


def tame_box(tracks: Sequence[Track]) -> Floats:
    """`full_box` without the wild points: a few that lie beyond a wide, empty stretch."""
    points = np.concatenate([track.positions for track in tracks])
    ends = np.cumsum([len(track.t) for track in tracks[:-1]], dtype=int) - 1
    steps = np.delete(norms(np.diff(points, axis=0)), ends)
    least_gap = WILD_STEPS * quantile(steps, 0.5) if len(steps) else np.inf
    if len(steps) > 1 / WILD_SHARE:  # a member that mostly rests may still move that far at once
        least_gap = max(least_gap, quantile(steps, 1 - 2 * WILD_SHARE))
    depth = min(max(2, int(WILD_SHARE * len(points))), (len(points) - 1) // 4)
    # The outermost values on each side, the lower sides first, each rising from the outside in.
    sides = [
        np.sort(np.partition(sign * coordinate, depth)[: depth + 1])
        for sign in (1, -1)
        for coordinate in points.T
    ]
    while True:
        box = np.reshape([side[0] for side in sides], (2, -1)) * [[1], [-1]]
        gaps = [np.diff(side, append=side[-1]) for side in sides]
        widest = int(np.argmax([gap.max() for gap in gaps]))
        if gaps[widest].max() <= max(WILD_GAP * (box[1] - box[0]).max(), least_gap):
            return box
        sides[widest] = sides[widest][gaps[widest].argmax() + 1 :]


def find_dish(tracks: Sequence[Track], box: Floats) -> Region | None:
    """The circle around the points in that box, if they show a round wall."""
    sides = box[1] - box[0]
    if len(sides) != 2 or sides.min() <= 0.85 * sides.max():
        return None
    points = _inside(tracks, box)
    if norms(points - box.mean(axis=0)).max() > 0.58 * sides.max():  # some lie in the corners
        return None
    circle, filled = circle_around(tracks, box)
    return circle if filled >= ROUND else None


def circle_around(tracks: Sequence[Track], box: Floats) -> tuple[Region, float]:
    """The least circle around the points in that box, and the share of it that their hull fills."""
    import shapely

    points = _inside(tracks, box)
    hull = shapely.linestrings(np.vstack([points, points[:1]])).convex_hull
    radius = shapely.minimum_bounding_radius(hull) or 0.5
    centre = shapely.minimum_bounding_circle(hull).centroid if hull.length else hull
    circle = Region.circle(centre.x, centre.y, radius, inferred=True)
    return circle, hull.area / (np.pi * radius**2)


def comoving_region(samples: Sequence[Sample]) -> Region:
    """The square or cube about the centre of mass that holds every member at every time."""
    reach = 0.0
    for sample in samples:
        points = np.concatenate([track.positions for track in sample.members])
        t = np.concatenate([track.t for track in sample.members])
        episode = np.concatenate([track.episode for track in sample.members])
        distinct, rank = np.unique_inverse(t)
        _, moment, present = np.unique(
            episode * len(distinct) + rank, return_inverse=True, return_counts=True
        )
        for coordinate in points.T:
            centre = np.bincount(moment, coordinate) / present
            reach = max(reach, np.abs(coordinate - centre[moment]).max())
    corner = np.full(points.shape[1], reach)
    return replace(inferred_box(-corner, corner), comoving=True)


def describe(region: Region) -> str:
    """As the user would give it."""
    if region.shape == "circle":
        x, y = np.add(region.low, region.high) / 2
        return f"circle:{x:.6g},{y:.6g},{region.length / 2:.6g}"
    return ",".join(f"{bound:.7g}" for bound in region.bounds)


def _inside(tracks: Sequence[Track], box: Floats) -> Floats:
    points = np.concatenate([track.positions for track in tracks])
    x, y = points.T
    return points[(x >= box[0, 0]) & (x <= box[1, 0]) & (y >= box[0, 1]) & (y <= box[1, 1])]
