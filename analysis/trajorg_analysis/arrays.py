"""The array types of the analysis, and a random share of an array's rows."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]


def random_rows(limit: int, size: int, rng: np.random.Generator) -> Ints:
    """Rising row numbers: all of `size`, or `limit` of them at random."""
    return np.sort(rng.choice(size, min(limit, size), replace=False))
