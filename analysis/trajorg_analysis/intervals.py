"""95% confidence intervals."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
NORMAL_QUANTILE = 1.959963984540054


def mean_interval(values: ArrayLike) -> tuple[Floats, Floats]:
    """The mean over axis 0, and the half-width of Student's interval (NaN for one value)."""
    data = np.asarray(values, dtype=float)
    count, mean = len(data), data.mean(axis=0)
    if count < 2:
        return mean, mean * np.nan
    from scipy.special import stdtrit

    return mean, stdtrit(count - 1, 0.975) * data.std(axis=0, ddof=1) / np.sqrt(count)


def share_interval(hits: ArrayLike, trials: ArrayLike) -> tuple[Floats, Floats]:
    """The ends of Wilson's interval for the share hits / trials."""
    k, n, z2 = np.asarray(hits, dtype=float), np.asarray(trials, dtype=float), NORMAL_QUANTILE**2
    centre = (k + z2 / 2) / (n + z2)
    half = np.sqrt(z2 * (k * (n - k) / n + z2 / 4)) / (n + z2)
    return np.clip(centre - half, 0, k / n), np.clip(centre + half, k / n, 1)
