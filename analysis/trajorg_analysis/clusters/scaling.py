"""Put the indices on one scale, without magnifying what is constant, coarse or saturated."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from trajorg_analysis.arrays import Floats
from trajorg_analysis.indices.catalogue import INDICES

NEAR_LIMIT = 0.05
SATURATED_SHARE = 0.8
MAX_STEP = 0.1  # values further apart are taken for groups, not for the steps of a coarse index


@dataclass(frozen=True)
class Saturation:
    index: str
    limit: float
    share: float  # of the samples within NEAR_LIMIT of it


def find_saturated(table: pd.DataFrame) -> list[Saturation]:
    """The indices that are at a limit for nearly all samples, with no group far from it."""
    found = []
    for name in filter(INDICES.__contains__, table.columns):
        for limit in INDICES[name].limits:
            distance = (table[name] - limit).abs()
            share = float((distance <= NEAR_LIMIT).mean())
            far = (distance > 0.5).sum()
            if share >= SATURATED_SHARE and far < max(3, 0.05 * len(table)):
                found.append(Saturation(name, limit, share))
    return found


def natural_unit(name: str, values: Floats) -> float:
    """What counts as a large difference in that column.

    It is 1 for a share or a length in L, the largest value for our other indices, and the usual
    range for a column that we do not know.
    """
    if name in INDICES:
        size = 1.0 if INDICES[name].is_of_order_one else np.abs(values).max()
    else:
        size = np.ptp(np.quantile(values, [0.05, 0.95])) or np.ptp(values)
        # A column that varies by rounding alone stays constant.
        size = max(size, 1e-4 * np.abs(np.median(values)))
    return float(size) or 1.0


def least_step(name: str, values: Floats, table: pd.DataFrame) -> float:
    """The least change in a coarse index: known from the table, or seen in the values, or 0."""
    known = 0.0
    if name == "coverage" and "cells" in table:
        known = 1 / table["cells"].median()
    elif name == "lag" and "interval" in table:
        known = table["interval"].median()
    levels = np.unique(values)
    if not 1 < len(levels) <= len(values) / 2:
        return float(known)
    seen = np.diff(levels).min()
    is_fine = seen <= (MAX_STEP + 1e-9) * natural_unit(name, values)
    # Our indices can lie in two tight groups. A count that we do not know is merely coarse.
    is_count = name not in INDICES and seen == 1 and len(levels) > 2
    return float(max(known, seen if is_fine or is_count else 0))
