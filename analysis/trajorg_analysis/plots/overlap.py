"""The overlap map: who was where."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb

from trajorg_analysis.arrays import Floats
from trajorg_analysis.data.region import Region
from trajorg_analysis.data.samples import Sample
from trajorg_analysis.errors import InputError
from trajorg_analysis.indices.maps import count_visits
from trajorg_analysis.plots.outline import frame_region
from trajorg_analysis.plots.style import MEMBER_COLOURS, axes_or_new

PIECE = 100_000  # points of a member that are counted at a time, to spare memory


def plot_overlap_map(
    samples: Sample | Sequence[Sample],
    ax: Axes | None = None,
    *,
    region: Region | None = None,
    cells: int | None = None,
) -> Axes:
    """Colour each cell by who was there: blue for the first member, orange for the others.

    A cell that they share is grey, and one that nobody visits is blank.

    Parameters
    ----------
    samples
        One or several. Their points are pooled over all episodes, and seen from above.
    ax
        By default new axes.
    region
        By default that of the first sample. A sample with another region is scaled onto it.
    cells
        Along L. By default 100, or 30 for under 2,000 points.

    Examples
    --------
    >>> ax = plot_overlap_map(scene.samples, region=scene.region)
    """
    samples = [samples] if isinstance(samples, Sample) else list(samples)
    region = region or (samples[0].region if samples else None)
    if region is None:
        raise InputError("`region` is needed, since the samples have none of their own.")
    points = sum(len(track.t) for sample in samples for track in sample.members)
    return draw_visits(visits(samples, region, cells or default_cells(points)), region, ax)


def default_cells(points: int) -> int:
    return 100 if points >= 2000 else 30


def visits(samples: Iterable[Sample], region: Region, cells: int) -> Floats:
    """(rows, columns, 2): the points of the first member, and of the others, in each cell."""
    pieces = (piece for sample in samples for piece in _pieces(sample, sample.region or region))
    return count_visits(pieces, region, cells)


def _pieces(sample: Sample, region: Region) -> Iterator[Sample]:
    if region.comoving:  # its centre of mass needs all members at each time
        yield sample
        return
    for start in range(0, max((len(track.t) for track in sample.members), default=0), PIECE):
        tracks = tuple(track.take(slice(start, start + PIECE)) for track in sample.members)
        yield replace(sample, members=tracks)


def draw_visits(counts: Floats, region: Region, ax: Axes | None = None) -> Axes:
    total = counts.sum(axis=-1, keepdims=True)
    mixed = counts @ np.array([to_rgb(colour) for colour in MEMBER_COLOURS]) / total.clip(1)
    image = np.dstack([mixed.clip(0, 1), total > 0])

    ax = axes_or_new(ax)
    low, high = np.array(region.low[:2]), np.array(region.high[:2])
    rows, columns = counts.shape[:2]
    # In a box, L may be the height, which is not seen from above.
    side = (high - low).max() / max(rows, columns)
    extent = low[0], low[0] + columns * side, low[1], low[1] + rows * side
    ax.imshow(image, origin="lower", extent=extent, interpolation="none")
    frame_region(ax, region, low, high)
    return ax
