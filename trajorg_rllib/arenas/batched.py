"""The batched-arena protocol: many copies of one arena as a few arrays."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar

import gymnasium
import numpy as np
from numpy.typing import ArrayLike, NDArray

from trajorg_analysis.settings.declare import Settings


class BatchedArena(ABC):
    """All that changes lives in NumPy attributes and `rng`, so checkpoints need no further code.

    A subclass calls `__init__` with its spaces, then adds its own arrays. The caller restarts
    every arena before the first step. Training restarts an arena as soon as its episode ends;
    test episodes step it on until the others have ended too, and ignore what it does.
    """

    settings_type: ClassVar[type[Settings]]
    step_duration: float = 1.0  # time between two recorded points

    def __init__(
        self,
        arenas: int,
        rng: np.random.Generator,
        *,
        agents: int,
        observation_space: gymnasium.spaces.Box,
        action_space: gymnasium.spaces.Box | gymnasium.spaces.Discrete,
    ) -> None:
        """Subclasses take `(settings, arenas, rng)`. The spaces are one agent's."""
        self.arenas = arenas
        self.agents = agents
        self.rng = rng
        self.observation_space = observation_space
        self.action_space = action_space
        self.observations = np.zeros((agents, arenas, *observation_space.shape), np.float32)
        self.positions = np.zeros((agents, arenas, 2))
        self.headings = np.zeros((agents, arenas))  # radians, counter-clockwise from +x
        self.rewards = np.zeros((agents, arenas))  # of the last step
        self.terminated = np.zeros(arenas, np.bool_)  # ended for good: no bootstrap
        self.truncated = np.zeros(arenas, np.bool_)  # cut short: bootstrap

    @abstractmethod
    def restart(self, which: NDArray[np.bool_]) -> None:
        """Begin an episode in the arenas marked in `which` (arenas,), and observe there."""

    @abstractmethod
    def step(self, actions: NDArray[Any]) -> None:
        """Apply `actions` (agents, arenas), one number each, and rewrite the arrays in place."""

    def set_scene(self, scene: Mapping[str, ArrayLike]) -> None:
        """Place things by hand in every arena, just after `restart`, and observe again."""
        raise NotImplementedError(f"{type(self).__name__} takes no reset options")

    def get_state(self) -> dict[str, Any]:
        arrays = {name: v.copy() for name, v in vars(self).items() if isinstance(v, np.ndarray)}
        return {"arrays": arrays, "rng": self.rng.bit_generator.state}

    def set_state(self, state: Mapping[str, Any]) -> None:
        for name, array in state["arrays"].items():
            getattr(self, name)[...] = array
        self.rng.bit_generator.state = state["rng"]


def scene_arrays(
    scene: Mapping[str, ArrayLike], shapes: Mapping[str, tuple[int, ...]]
) -> dict[str, NDArray[np.float64]]:
    """The entries of a hand-made scene, checked against the `shapes` that the arena takes."""
    arrays = {name: np.asarray(value, np.float64) for name, value in scene.items()}
    for name, array in arrays.items():
        if name not in shapes:
            raise ValueError(f"unknown reset option {name!r}; this arena takes {', '.join(shapes)}")
        if array.shape != shapes[name] or not np.isfinite(array).all():
            raise ValueError(f"reset option {name!r} needs finite numbers of shape {shapes[name]}")
    return arrays


def agent_names(agents: int) -> list[str]:
    """The agents' ids in RLlib, in the order of the arrays' first axis."""
    return [f"agent_{agent}" for agent in range(agents)]
