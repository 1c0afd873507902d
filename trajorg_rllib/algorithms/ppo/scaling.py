"""One policy's running statistics, for `normalise`."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from trajorg_rllib.policies.agent import Arrays
from trajorg_rllib.policies.normalise import LIMIT, Moments


class Scaling:
    """Observations are standardised. Rewards are divided by the deviation of their discounted sum.

    Parameters
    ----------
    normalise
        True for both, "observations", "rewards", or False.
    """

    def __init__(self, normalise: bool | str, features: int) -> None:
        self.observations = Moments.empty(features) if normalise in (True, "observations") else None
        self.returns = Moments.empty(1) if normalise in (True, "rewards") else None
        self.discounted = np.zeros(())  # (agents, arenas): the sums of the episodes under way

    def normalise(self, observations: NDArray[np.float32]) -> NDArray[np.float32]:
        """`observations` (..., features) as the networks take them."""
        return self.observations.normalise(observations) if self.observations else observations

    def see_observations(self, rows: NDArray[np.float32]) -> None:
        if self.observations:
            self.observations = self.observations.including(rows)

    def scale(
        self, rewards: NDArray[np.float64], ended: NDArray[np.bool_], gamma: float, learn: bool
    ) -> NDArray[np.float64]:
        """`rewards` (steps, agents, arenas), scaled. To `learn` is to take them in first."""
        if not self.returns:
            return rewards
        sums = np.empty_like(rewards)
        for step, own in enumerate(rewards):
            sums[step] = gamma * self.discounted + own
            self.discounted = np.where(ended[step], 0, sums[step])
        if learn:
            self.returns = self.returns.including(sums.reshape(-1, 1))
        return (rewards / self.returns.deviation).clip(-LIMIT, LIMIT)

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        arrays = self.observations.to_arrays("observations") if self.observations else {}
        return arrays | (self.returns.to_arrays("returns") if self.returns else {})

    def load(self, arrays: Arrays) -> None:
        self.observations = Moments.from_arrays(arrays, "observations")
        self.returns = Moments.from_arrays(arrays, "returns")
        self.discounted = arrays.get("discounted", np.zeros(()))
