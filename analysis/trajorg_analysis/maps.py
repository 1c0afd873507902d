"""The overlap map (Li et al., S20 and S21): who was where."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from trajorg_analysis.data.region import ROUNDING, Region
from trajorg_analysis.data.samples import Sample

MEMBER_COLOURS = np.array([[0.0, 0.0, 1.0], [1.0, 1.0, 0.0]])  # blue, yellow


def overlap_map(samples: Iterable[Sample], region: Region, cells: int = 100) -> NDArray[np.float64]:
    """RGB (rows, columns, 3), the lowest row first, with `cells` square cells along L."""
    sides = region.normalise(region.bounds[2:])
    columns, rows = np.ceil((sides - ROUNDING) * cells).astype(int).clip(1)
    counts = np.zeros((rows * columns, 2))
    for sample in samples:
        for member, track in enumerate([sample.first, sample.second]):
            xy = region.normalise(track.xy[region.contains(track.xy)])
            column, row = np.minimum((xy + ROUNDING) * cells, [columns - 1, rows - 1]).astype(int).T
            counts[:, member] += np.bincount(row * columns + column, minlength=len(counts))
    total = counts.sum(axis=1, keepdims=True)
    colours = np.where(total > 0, counts @ MEMBER_COLOURS / total.clip(1), 1.0)
    return colours.reshape(rows, columns, 3)
