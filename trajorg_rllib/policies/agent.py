"""What every kind of trained policy for one agent has in common."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Discrete
from numpy.typing import ArrayLike, NDArray

from trajorg_analysis.jit import kernel
from trajorg_rllib.arenas.agents import ActionSpace
from trajorg_rllib.dense import mlp
from trajorg_rllib.policies.normalise import Moments

Arrays = Mapping[str, NDArray[Any]]


class AgentPolicy(ABC):
    """How one agent acts in tests: by the mean action, or by the best choice.

    Call it on one observation (features,) for one action of its space, or on many
    (rows, features) for actions (rows,), or (rows, n) where they are vectors.

    Attributes
    ----------
    about
        JSON values: its `kind`, the entries of `describe_spaces`, and the settings of its network.
    arrays
        Its weights, by name.
    """

    breaks_ties = False  # at random, by the `draws` that `act` is given

    def __init__(self, about: Mapping[str, Any], arrays: Arrays) -> None:
        self.about, self.arrays = dict(about), dict(arrays)
        self.features: int = about["features"]
        self.action_space: ActionSpace
        if "choices" in about:
            self.action_space = Discrete(about["choices"])
        else:
            self.action_space = Box(np.float32(about["low"]), np.float32(about["high"]))
            self.bounds = bounds_of(self.action_space)
        self._moments = Moments.from_arrays(arrays, "observations")
        self._ties = np.random.default_rng(0)

    def __call__(self, observations: ArrayLike) -> Any:
        rows = np.array(observations, np.float32, ndmin=2)
        if rows.shape[1:] != (self.features,):
            raise ValueError(
                f"observations should be ({self.features},) or (rows, {self.features}),"
                f" not {np.shape(observations)}"
            )
        actions = self.act(rows, self._ties.random(len(rows)))
        if np.ndim(observations) == 1:
            return actions[0, 0] if isinstance(self.action_space, Discrete) else actions[0]
        return actions[:, 0] if actions.shape[1] == 1 else actions

    def act(self, observations: NDArray[np.float32], draws: NDArray[np.float64]) -> NDArray[Any]:
        """Actions (rows, n) for observations (rows, features) and uniform `draws` (rows,)."""
        if self._moments:
            observations = self._moments.normalise(observations)
        return self._decide(np.ascontiguousarray(observations, np.float32), draws)

    @abstractmethod
    def _decide(self, inputs: NDArray[np.float32], draws: NDArray[np.float64]) -> NDArray[Any]:
        """As `act`, for observations that are normalised already."""

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.features} numbers to {self.action_space}>"


def describe_spaces(features: int, action_space: ActionSpace) -> dict[str, Any]:
    """What an agent sees and does, as JSON values."""
    if isinstance(action_space, Discrete):
        return {"features": int(features), "choices": int(action_space.n)}
    low, high = bounds_of(action_space).astype(np.float32).tolist()
    return {"features": int(features), "low": low, "high": high}


def bounds_of(space: Box) -> NDArray[np.float64]:
    """(2, n): the lowest and the highest action."""
    return np.array([space.low, space.high], np.float64)


def to_bounds(actions: NDArray[np.float32], bounds: NDArray[np.float64]) -> NDArray[np.float32]:
    """Stretch a network's actions (rows, n) from [-1, 1] to their bounds, and clip them there."""
    stretched = np.empty(actions.shape, np.float32)
    to_bounds_into(actions, bounds, stretched)
    return stretched


@kernel(_nrt=False)
def to_bounds_into(
    actions: NDArray[np.float32], bounds: NDArray[np.float64], stretched: NDArray[np.float32]
) -> None:
    for axis in range(actions.shape[1]):
        low, high = bounds[0, axis], bounds[1, axis]
        for row in range(len(actions)):
            action = (low + high) / 2 + (high - low) / 2 * actions[row, axis]
            stretched[row, axis] = min(max(action, low), high)


def named_layers(flat: NDArray[np.float32], sizes: mlp.Sizes, network: str) -> dict[str, Any]:
    """Copies of a network's arrays for the weights file. A layer computes x @ weight + bias."""
    named: dict[str, Any] = {}
    for layer, (weights, biases) in enumerate(mlp.layers(flat.copy(), sizes)):
        named |= {f"{network}.weight{layer}": weights, f"{network}.bias{layer}": biases}
    return named


def flat_layers(arrays: Arrays, network: str) -> tuple[NDArray[np.float32], mlp.Sizes]:
    """The inverse of `named_layers`."""
    sizes, parts = [len(arrays[f"{network}.weight0"])], []
    for layer in range(sum(name.startswith(f"{network}.weight") for name in arrays)):
        weights, biases = arrays[f"{network}.weight{layer}"], arrays[f"{network}.bias{layer}"]
        if weights.shape != (sizes[-1], len(biases)):  # the kernels check no bounds
            raise ValueError(f"the layers of {network} do not fit together")
        sizes.append(len(biases))
        parts += [weights.ravel(), biases]
    return np.concatenate(parts, dtype=np.float32), np.array(sizes)


def check_sizes(policy: AgentPolicy, sizes: mlp.Sizes) -> None:
    """A stored network must fit the spaces that are stored with it."""
    space = policy.action_space
    outputs = space.n if isinstance(space, Discrete) else space.shape[0]
    if (sizes[0], sizes[-1]) != (policy.features, outputs):
        raise ValueError("the network does not fit its spaces")
