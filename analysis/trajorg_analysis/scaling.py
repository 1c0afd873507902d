"""Put the indices on one scale, without magnifying what is constant, coarse or saturated."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from trajorg_analysis.settings.analysis import AnalysisSettings

Floats = NDArray[np.float64]

LIMITS = [(0, "coverage", 1.0), (1, "overlap", 1.0), (1, "overlap", 0.0)]
NEAR_LIMIT = 0.05
SATURATED_SHARE = 0.8
MIN_GROUP = 3  # fewer samples than this are outliers, not a group
MAX_STEP = 0.1  # values further apart are taken for groups, not for the steps of a coarse index


@dataclass(frozen=True)
class Saturation:
    index: str
    limit: float
    share: float  # of the samples within NEAR_LIMIT of it


@dataclass(frozen=True)
class Space:
    """The scaled indices that the clustering sees."""

    points: Floats  # (samples, indices used)
    grain: Floats  # (indices used,), scaled: a smaller difference means nothing
    divisors: dict[str, float]  # of the indices used

    @property
    def is_one_spot(self) -> bool:
        return bool((np.ptp(self.points, axis=0) <= self.grain * (1 + 1e-6)).all())


def find_saturated(indices: Floats) -> list[Saturation]:
    """Indices (samples, 3) at a limit for nearly all samples, with no group far from it."""
    found = []
    for column, name, limit in LIMITS:
        distance = np.abs(indices[:, column] - limit)
        share = float(np.mean(distance <= NEAR_LIMIT))
        far = (distance > 0.5).sum()
        if share >= SATURATED_SHARE and far < max(MIN_GROUP, 0.05 * len(indices)):
            found.append(Saturation(name, limit, share))
    return found


def scale(
    indices: Floats, used: dict[str, int], steps: Sequence[float], settings: AnalysisSettings
) -> Space:
    """`used` maps names to columns of `indices`; `steps` are the columns' known least steps."""
    values = indices[:, list(used.values())]
    step = np.array([max(steps[i], _visible_step(indices[:, i])) for i in used.values()])
    grain = np.maximum(step, settings.min_scale)
    if settings.scaling == "none":
        divisors = np.ones(len(used))
    else:
        spread = values.std(axis=0) if settings.scaling == "zscore" else np.ptp(values, axis=0)
        # The default least divisor is two steps of coverage in a square; so it is in any region.
        divisors = np.max([spread, grain, 2 * step], axis=0)
    points = (values - values.mean(axis=0)) / divisors
    return Space(points, grain / divisors, dict(zip(used, divisors.tolist(), strict=True)))


def _visible_step(values: Floats) -> float:
    """The step of an index that takes a few values again and again, or else 0."""
    levels = np.unique(values)
    if not 1 < len(levels) <= len(values) / 2:
        return 0.0
    step = float(np.diff(levels).min())
    return step if step <= MAX_STEP + 1e-9 else 0.0
