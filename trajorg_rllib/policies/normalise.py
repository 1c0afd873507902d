"""A running mean and variance, for normalising observations and scaling rewards."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

LIMIT = 10.0  # deviations, beyond which a normalised number is clipped
TINY_VARIANCE = 1e-8


@dataclass(frozen=True)
class Moments:
    """Of all the rows seen so far. Before the first, nothing is shifted or scaled."""

    count: float
    mean: NDArray[np.float64]  # (features,)
    variance: NDArray[np.float64]  # (features,)

    @classmethod
    def empty(cls, features: int) -> Self:
        return cls(0, np.zeros(features), np.ones(features))

    def including(self, rows: NDArray[Any]) -> Moments:
        """With `rows` (n, features) taken in, by Chan's rule for pooling two sets."""
        count = self.count + len(rows)
        old_share, new_share = self.count / count, len(rows) / count
        shift = rows.mean(axis=0, dtype=np.float64) - self.mean
        within = old_share * self.variance + new_share * rows.var(axis=0, dtype=np.float64)
        between = old_share * new_share * shift**2
        return Moments(count, self.mean + new_share * shift, within + between)

    @property
    def deviation(self) -> NDArray[np.float64]:
        return np.sqrt(self.variance + TINY_VARIANCE)

    def normalise(self, rows: NDArray[Any]) -> NDArray[np.float32]:
        """`rows` (..., features), in deviations from the mean."""
        return ((rows - self.mean) / self.deviation).clip(-LIMIT, LIMIT).astype(np.float32)

    def to_arrays(self, prefix: str) -> dict[str, NDArray[Any]]:
        return {f"{prefix}.{name}": np.array(value) for name, value in vars(self).items()}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]], prefix: str) -> Self | None:
        if f"{prefix}.count" not in arrays:
            return None
        count, mean, variance = (arrays[f"{prefix}.{n}"] for n in ("count", "mean", "variance"))
        return cls(float(count), mean, variance)
