"""95% confidence intervals, and Holm's correction for many tests."""

import numpy as np
from numpy.typing import ArrayLike

from trajorg_analysis.arrays import Floats

LEVEL = 0.05  # of every test: the chance of a false claim
NORMAL_QUANTILE = 1.959963984540054
RESAMPLES = 4000


def mean_interval(values: ArrayLike) -> tuple[Floats, Floats]:
    """The mean over axis 0, less NaN, and the half-width of Student's interval (NaN for one)."""
    from scipy.special import stdtrit

    data = np.asarray(values, dtype=float)
    count = (~np.isnan(data)).sum(axis=0)
    mean = np.nansum(data, axis=0) / np.where(count > 0, count, np.nan)
    freedom = np.where(count > 1, count - 1, np.nan)
    variance = np.nansum(np.square(data - mean), axis=0) / freedom
    return mean, stdtrit(freedom, 0.975) * np.sqrt(variance / (freedom + 1))


def share_interval(hits: ArrayLike, trials: ArrayLike) -> tuple[Floats, Floats]:
    """The ends of Wilson's interval for the share hits / trials."""
    k, n, z2 = np.asarray(hits, dtype=float), np.asarray(trials, dtype=float), NORMAL_QUANTILE**2
    centre = (k + z2 / 2) / (n + z2)
    half = np.sqrt(z2 * (k * (n - k) / n + z2 / 4)) / (n + z2)
    return np.clip(centre - half, 0, k / n), np.clip(centre + half, k / n, 1)


def median_difference_interval(
    first: Floats, second: Floats, rng: np.random.Generator
) -> tuple[float, float]:
    """The bootstrap's percentile interval for the second median less the first."""
    if min(len(first), len(second)) < 2:
        return np.nan, np.nan
    differences = _resampled_medians(second, rng) - _resampled_medians(first, rng)
    low, high = np.quantile(differences, [0.025, 0.975])
    return float(low), float(high)


def _resampled_medians(values: Floats, rng: np.random.Generator) -> Floats:
    # The middle one of n uniform draws has a beta distribution, so no resample need be made.
    shape = (len(values) + 1) / 2
    return np.sort(values)[(rng.beta(shape, shape, RESAMPLES) * len(values)).astype(int)]


def holm(p_values: ArrayLike) -> Floats:
    """Corrected so that the chance of any false claim is at most the level. NaN is no test."""
    raw = np.asarray(p_values, dtype=float)
    tests = np.argsort(raw)[: (~np.isnan(raw)).sum()]
    corrected = np.full(len(raw), np.nan)
    corrected[tests] = np.maximum.accumulate(raw[tests] * np.arange(len(tests), 0, -1))
    return corrected.clip(max=1)
