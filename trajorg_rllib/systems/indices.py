"""The indices that a run stores with its results."""

import math

import pandas as pd

from trajorg_analysis import Region, compute_indices, sample_from_table
from trajorg_analysis.settings.analysis import PAPER_INDICES


def as_region(region: Region | tuple[float, float, float, float] | None) -> Region | None:
    """A tuple is a rectangle's x0, y0, x1, y1."""
    return region if isinstance(region, Region | None) else Region.rectangle(*region)


def paper_indices(trajectories: pd.DataFrame | None, region: Region | None) -> dict[str, float]:
    """Those that are defined, at the paper's cell size and radius.

    The analysis measures again, by its own settings.
    """
    if trajectories is None or region is None or trajectories["id"].nunique() < 2:
        return {}
    indices = compute_indices(sample_from_table("run", trajectories), region)
    values = {name: float(getattr(indices, name)) for name in PAPER_INDICES}
    return {name: value for name, value in values.items() if not math.isnan(value)}
