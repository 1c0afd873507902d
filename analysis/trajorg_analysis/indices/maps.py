"""The overlap map (Li et al., S20 and S21): who was where."""

from collections.abc import Iterable

import numpy as np

from trajorg_analysis.arrays import Floats
from trajorg_analysis.data.region import ROUNDING, Region
from trajorg_analysis.data.samples import Sample
from trajorg_analysis.indices.motion import Motion

BLUE_AND_YELLOW = np.array([[0.0, 0.0, 1.0], [1.0, 1.0, 0.0]])


def overlap_map(samples: Iterable[Sample], region: Region, cells: int = 100) -> Floats:
    """Colour each cell by who was there: blue for the first member, and yellow for the others.

    Parameters
    ----------
    samples
        Their points are pooled. A volume is seen from above.
    region
        The area of the map. A sample with a region of its own is scaled onto it.
    cells
        The number of square cells along L.

    Returns
    -------
    RGB (rows, columns, 3), the lowest row first. An empty cell is white.

    Examples
    --------
    >>> plt.imshow(overlap_map(scene.samples, scene.region), origin="lower")
    """
    counts = count_visits(samples, region, cells)
    total = counts.sum(axis=-1, keepdims=True)
    return np.where(total > 0, counts @ BLUE_AND_YELLOW / total.clip(1), 1.0)


def count_visits(samples: Iterable[Sample], region: Region, cells: int) -> Floats:
    """(rows, columns, 2): the points of the first member and of the others in each cell."""
    columns, rows = np.ceil((region.sides[:2] - ROUNDING) * cells).astype(int).clip(1)
    counts = np.zeros(rows * columns * 2)
    for sample in samples:
        motion = Motion(sample, sample.region or region)
        xy = motion.xyz[:2, motion.inside].T
        column, row = np.minimum((xy + ROUNDING) * cells, [columns - 1, rows - 1]).astype(int).T
        is_other = motion.member[motion.inside] > 0
        counts += np.bincount(2 * (row * columns + column) + is_other, minlength=len(counts))
    return counts.reshape(rows, columns, 2)
