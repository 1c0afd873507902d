"""Tell apart the arenas of a scene, and give each its region."""

from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field

import numpy as np

from trajorg_analysis.arrays import Floats, Ints
from trajorg_analysis.data.region import Region, inferred_box
from trajorg_analysis.data.samples import Sample, Track
from trajorg_analysis.errors import InputError
from trajorg_analysis.preparation import regions
from trajorg_analysis.preparation.faults import Mending
from trajorg_analysis.wording import counted

ALIKE = 1.5  # a factor within which arenas are of one size
SPACING = 4  # the most from an arena's centre to the next one's, in their widths
MOST_ARENAS = 400  # in a picture: a plate has up to 384 wells


@dataclass
class Crowd:
    """Individuals that were recorded together in one arena, and the samples among them."""

    individuals: list[Mending]
    samples: list[Sample] = field(default_factory=list)  # whose members are those tracks
    region: Region | None = None  # None until it is inferred
    recording: str = ""
    arena: str = ""  # its name in the recording, if it has one
    own_camera: bool = False  # its coordinates need not be those of other recordings


def tracks_of(crowds: list[Crowd]) -> list[Track]:
    return [each.track for crowd in crowds for each in crowd.individuals if len(each.track.t)]


def group_by(crowds: list[Crowd], key: Callable[[Crowd], Hashable]) -> list[list[Crowd]]:
    parts = defaultdict(list)
    for crowd in crowds:
        parts[key(crowd)].append(crowd)
    return list(parts.values())


def named_arenas(crowds: list[Crowd]) -> list[list[Crowd]]:
    """The arenas that the user or the files tell apart."""
    return group_by(crowds, lambda crowd: (crowd.own_camera and crowd.recording, crowd.arena))


def infer_regions(crowds: list[Crowd], round_dish: bool, as_recorded: bool) -> str:
    """Give every crowd a region, and say how. With `round_dish` they are circles in any case."""
    looks_for_walls = round_dish or not as_recorded
    arenas = _find_arenas(crowds) if looks_for_walls else _by_camera(crowds)
    tracks = [tracks_of(arena) for arena in arenas]
    boxes = [regions.full_box(own) if as_recorded else regions.tame_box(own) for own in tracks]
    if round_dish and boxes[0].shape[1] == 3:
        raise InputError('`region="circle"` is flat, and the points are in three dimensions.')
    boxed = zip(tracks, boxes, strict=True)
    dishes = [regions.find_dish(own, box) if looks_for_walls else None for own, box in boxed]
    diameters = [dish.length for dish in dishes if dish]
    # A pair that keeps to one corner must not look well travelled, so all arenas get one size.
    sides = np.max([high - low for low, high in boxes], axis=0)
    if round_dish or (diameters and sides.max() <= 1.05 * max(diameters)):
        found = _circles(tracks, boxes, dishes)
    elif len(arenas) == 1:
        found = [inferred_box(*boxes[0])]
    else:
        centres = [box.mean(axis=0) for box in boxes]
        found = [inferred_box(centre - sides / 2, centre + sides / 2) for centre in centres]
    for arena, region in zip(arenas, found, strict=True):
        for crowd in arena:
            crowd.region = region

    shape = "circle" if found[0].shape == "circle" else "box"
    if len(arenas) == 1:
        return (
            f"The region was inferred as the {shape} around the points: "
            f"{regions.describe(found[0])} (L = {found[0].length:.6g}). "
            "Give the true one with `region`."
        )
    least, most = (f"{pick(region.length for region in found):.4g}" for pick in (min, max))
    return (
        f"Each of {len(arenas)} arenas has a region of its own, inferred as a {shape} centred on "
        f"its points (L = {least if least == most else f'{least} to {most}'}). "
        "Give the true ones in `recordings`, or one for all with `region`."
    )


def repeat_region(crowds: list[Crowd]) -> str | None:
    """If a picture has several arenas and the given region fits one, move it onto each."""
    region = crowds[0].region
    assert region is not None
    if region.contains(regions.rough_box(tracks_of(crowds)), margin=0.5).all():
        return None
    arenas = _find_arenas(crowds)
    centres = np.array([regions.tame_box(tracks_of(arena)).mean(axis=0) for arena in arenas])
    fitted = np.flatnonzero(region.contains(centres))
    if len(arenas) == 1 or len(fitted) != 1:
        return None
    for arena, centre in zip(arenas, centres, strict=True):
        for crowd in arena:
            crowd.region = regions.moved(region, centre - centres[fitted[0]])
    return (
        f"The region fits one of the {counted(len(arenas), 'arena')} of {crowds[0].recording}, "
        "and was moved onto each of the others. Give their true places in `recordings`."
    )


def _circles(
    tracks: list[list[Track]], boxes: list[Floats], dishes: list[Region | None]
) -> list[Region]:
    """A dish whose wall shows keeps it. The others get a circle of the usual dish's size."""
    around = [
        dish or regions.circle_around(own, box)[0]
        for own, box, dish in zip(tracks, boxes, dishes, strict=True)
    ]
    seen = [dish.length for dish in dishes if dish]
    usual = float(np.median(seen)) if seen else max(circle.length for circle in around)
    found = []
    for circle, dish in zip(around, dishes, strict=True):
        x, y = np.add(circle.low, circle.high) / 2
        found.append(dish or Region.circle(x, y, max(usual, circle.length) / 2, inferred=True))
    return found


def _by_camera(crowds: list[Crowd]) -> list[list[Crowd]]:
    return group_by(crowds, lambda crowd: crowd.own_camera and crowd.recording)


def _find_arenas(crowds: list[Crowd]) -> list[list[Crowd]]:
    """Crowds share an arena unless there is a reason to think otherwise."""
    if len(crowds) == 1:
        return [crowds]
    cameras = _by_camera(crowds)
    if len(cameras) > 1:
        return [arena for camera in cameras for arena in _find_arenas(camera)]

    named = named_arenas(crowds)
    if len(named) > 1:
        boxes = np.array([regions.rough_box(tracks_of(arena)) for arena in named])
        whole = boxes[:, 1].max(axis=0) - boxes[:, 0].min(axis=0)
        if (whole > ALIKE * np.ptp(boxes, axis=1).max(axis=0)).any():
            return named

    recordings = group_by(crowds, lambda crowd: crowd.recording)
    if len(recordings) > 1:
        own_tracks = map(tracks_of, recordings)
        dishes = sum(
            regions.find_dish(own, regions.tame_box(own)) is not None for own in own_tracks
        )
        if 3 * dishes >= len(recordings):
            return recordings
    return _wells(crowds, least=2 if len(recordings) == len(crowds) else 3)


def _wells(crowds: list[Crowd], least: int) -> list[list[Crowd]]:
    """Groups of crowds that lie side by side as wells do: of one size, and close together."""
    own_tracks = [tracks_of([crowd]) for crowd in crowds]
    tracks = [track for own in own_tracks for track in own]
    points = np.concatenate([track.positions for track in tracks])
    starts = np.cumsum([0, *(sum(len(track.t) for track in own) for own in own_tracks[:-1])])
    low, high = np.minimum.reduceat(points, starts), np.maximum.reduceat(points, starts)

    groups = [np.arange(len(crowds))]
    for axis in (0, 1, 0):
        groups = [part for group in groups for part in _apart(group, low[:, axis], high[:, axis])]
        if len(groups) > MOST_ARENAS:
            return [crowds]
    if len(groups) < least:
        return [crowds]
    boxes = np.array([[low[group].min(axis=0), high[group].max(axis=0)] for group in groups])
    sizes, centres = np.ptp(boxes, axis=1).max(axis=1), boxes.mean(axis=1)
    distances = np.sort(np.linalg.norm(centres[:, None] - centres, axis=2), axis=1)
    # Pairs that rest at different spots of one room lie apart too, but far apart for their size.
    if sizes.max() > ALIKE * np.median(sizes) or np.median(distances[:, 1]) > SPACING * sizes.max():
        return [crowds]
    return [[crowds[number] for number in group] for group in groups]


def _apart(group: Ints, low: Floats, high: Floats) -> list[Ints]:
    """The group, cut wherever its members' ranges along one axis leave a gap."""
    group = group[np.argsort(low[group], kind="stable")]
    reached = np.maximum.accumulate(high[group])
    return np.split(group, np.flatnonzero(low[group][1:] > reached[:-1]) + 1)
