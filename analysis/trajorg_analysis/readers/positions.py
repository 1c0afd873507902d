"""An individual's position, from the columns of its body parts."""

from dataclasses import dataclass

import numpy as np

from trajorg_analysis.arrays import Floats
from trajorg_analysis.errors import InputError
from trajorg_analysis.preparation.jumps import MARKERS
from trajorg_analysis.readers.cells import numbers
from trajorg_analysis.readers.layout import Layout, PointColumns
from trajorg_analysis.readers.table import RawTable
from trajorg_analysis.wording import some

FIXED = 0.05  # a landmark moves less than this share of what the animal does
HUGE = 1e30  # some trackers write the largest number that they have for a lost point
LOOKED_AT = 5000  # frames, from which to tell that
LANDMARKS = "single"  # DeepLabCut's name for the individual that holds what belongs to no animal


@dataclass(frozen=True)
class Selection:
    """Which of a table's points count. The fields are arguments of `read_scene`."""

    individuals: tuple[str, ...] = ()
    body_parts: tuple[str, ...] = ()
    min_confidence: float | None = None
    missing: float | None = None
    axes: str | None = None
    as_recorded: bool = False


def select_points(
    table: RawTable, layout: Layout, selection: Selection, notes: list[str]
) -> list[PointColumns]:
    points, wanted = layout.points, selection.individuals
    if layout.name == "deeplabcut" and points[0].id is None and wanted:
        points = _by_prefix(points, wanted) or points
    elif layout.name == "deeplabcut" and LANDMARKS not in wanted:
        animals = [point for point in points if point.id != LANDMARKS]
        if 0 < len(animals) < len(points):
            notes.append(f"{LANDMARKS} holds landmarks, and is used only if `individuals` names it")
            points = animals
    if selection.body_parts and "part" not in layout.roles:
        check_parts(selection.body_parts, [point.part for point in points if point.part])
        points = [point for point in points if point.part in selection.body_parts]
    confidences = (numbers(table, p.axes["confidence"]) for p in points if "confidence" in p.axes)
    if selection.min_confidence is not None and all(np.isnan(each).all() for each in confidences):
        raise InputError(
            f"has no confidence for `min_confidence` among its columns ({some(layout.header)}). "
            'Leave that out, or name the column, as in `columns="confidence=NAME"`.'
        )
    return points


def check_parts(wanted: tuple[str, ...], present: list[str]) -> None:
    if absent := [part for part in wanted if part not in present]:
        listed = some(list(dict.fromkeys(present)), 30) or "none"
        raise InputError(f"has no body part {absent[0]!r}. It has {listed}.")


def read_part(
    table: RawTable, point: PointColumns, axes: str, cutoff: float, selection: Selection
) -> Floats:
    """(axes, rows), with NaN where the point was not seen."""
    coordinates = np.array([numbers(table, point.axes[axis]) for axis in axes])
    x, y = coordinates[:2]
    lost = ~((np.abs(x) < HUGE) & (np.abs(y) < HUGE))
    if selection.missing is not None:
        lost |= (x == selection.missing) & (y == selection.missing)
    if "confidence" in point.axes and (cutoff > 0 or point.part):
        lost |= numbers(table, point.axes["confidence"]) < cutoff  # one placed by hand has none
    coordinates[:, lost] = np.nan
    return coordinates


def mean_position(parts: dict[str, Floats], selection: Selection, notes: list[str]) -> Floats:
    """(axes, rows): the mean of the body parts that were seen, or NaN."""
    if len(parts) == 1:
        return next(iter(parts.values()))
    if not selection.as_recorded:
        parts = _without_faults(parts, selection, notes)
    first = next(iter(parts.values()))
    total, seen = np.zeros_like(first), np.zeros(first.shape[1])
    for coordinates in parts.values():
        found = ~np.isnan(coordinates[0])
        np.add(total, coordinates, out=total, where=found)
        seen += found
    return total / np.where(seen > 0, seen, np.nan)


def _without_faults(
    parts: dict[str, Floats], selection: Selection, notes: list[str]
) -> dict[str, Floats]:
    """In the mean, a landmark or a part at 0, 0 would pull the animal along unnoticed."""
    if not selection.body_parts and (landmarks := find_landmarks(parts)):
        notes.append(f"left out {some(landmarks)} as landmarks, which stay put as the animal moves")
        parts = {name: each for name, each in parts.items() if name not in landmarks}
    for coordinates in parts.values():
        x, y = coordinates[:2]
        marked = np.flatnonzero(x == y)
        marked = marked[np.isin(x[marked], MARKERS)]
        if len(marked):
            coordinates[:, marked] = np.nan
            notes.append("left out body parts at 0, 0 or a like marker of lost points")
    return parts


def find_landmarks(parts: dict[str, Floats]) -> list[str]:
    """The body parts that stay in one place while others roam. Arrays are (axes, rows)."""
    ranges, roaming = {}, []
    for name, coordinates in parts.items():
        rows = np.arange(0, coordinates.shape[1] - 1, coordinates.shape[1] // LOOKED_AT + 1)
        now, then = coordinates[:2, rows], coordinates[:2, rows + 1]
        steps = np.hypot(*(then - now))
        if np.isfinite(steps).sum() < 10:
            continue
        low, high = np.nanquantile(now, [0.02, 0.98], axis=1)
        ranges[name] = size = (high - low).max()
        # A part that the tracker flings about has a wide range too, but does not walk through it.
        walked = now[:, (steps > 0) & (steps < size / 5)]
        if size and np.unique(walked // (size / 10), axis=1).shape[1] >= 8:
            roaming.append(size)
    # Landmarks jitter, and so roam too, within their tiny range.
    return [name for name, size in ranges.items() if size < FIXED * max(roaming, default=0)]


def _by_prefix(points: list[PointColumns], prefixes: tuple[str, ...]) -> list[PointColumns]:
    """A single-animal project can track several, with body parts such as B_nose and W_nose."""
    found = []
    for point in points:
        part = point.part or ""
        if prefix := max(filter(part.startswith, prefixes), key=len, default=None):
            found.append(
                PointColumns(prefix, None, part.removeprefix(prefix).lstrip("_-. "), point.axes)
            )
    return found
