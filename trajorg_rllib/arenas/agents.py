"""An arena's agents: their names, their spaces, and their places in its arrays."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from gymnasium.spaces import Box, Discrete, Space
from numpy.typing import NDArray

from trajorg_analysis.errors import InputError

ActionSpace = Box | Discrete
NAME = r"[\w-]+"  # of an agent or a policy, which becomes part of columns' and files' names


class Agent(NamedTuple):
    name: str
    observation_space: Box
    action_space: ActionSpace

    @property
    def features(self) -> int:
        return self.observation_space.shape[0]

    @property
    def action_size(self) -> int:
        """The numbers in one action."""
        return self.action_space.shape[0] if isinstance(self.action_space, Box) else 1

    def is_like(self, other: Agent) -> bool:
        """Whether one network can serve both."""
        return self.features == other.features and self.action_space == other.action_space


class Mirror(NamedTuple):
    """A left-right symmetry. It reverses each run of `sensors` numbers in an observation."""

    sensors: int
    actions: tuple[int, ...]  # each action's mirror image


def agent_names(agents: int) -> list[str]:
    """The names of unnamed agents, in the order of the arrays' first axis."""
    return [f"agent_{agent}" for agent in range(agents)]


def column_labels(names: Sequence[str]) -> list[str]:
    """What follows `reward_` for each agent or policy: its name, or an unnamed one's number."""
    if set(names) == set(agent_names(len(names))):
        return [name.removeprefix("agent_") for name in names]
    return list(names)


def declare_agents(
    agents: int | Sequence[str],
    observation_space: Box | Sequence[Box],
    action_space: ActionSpace | Sequence[ActionSpace],
) -> list[Agent]:
    """Check what an arena says of its agents."""
    names = list(agents) if isinstance(agents, Sequence) else agent_names(agents)
    plain = all(isinstance(name, str) and re.fullmatch(NAME, name) for name in names)
    if not names or not plain or len(set(names)) < len(names):
        raise InputError(
            "an arena needs one or more agents, with distinct names of letters, digits, _ and -,"
            f" but has {agents!r}"
        )
    observation_spaces = _one_each(observation_space, names, "observation_space")
    action_spaces = _one_each(action_space, names, "action_space")
    for name, seen, chosen in zip(names, observation_spaces, action_spaces, strict=True):
        if not _is_flat_box(seen):
            raise InputError(f"{name}'s observation space should be a flat Box, but is {seen}")
        is_choice = isinstance(chosen, Discrete) and chosen.start == 0
        if not is_choice and not _is_real_vector(chosen):
            raise InputError(
                f"{name}'s action space should be Discrete(n), or a flat Box of real numbers with"
                f" finite bounds, but is {chosen}"
            )
    return list(map(Agent, names, observation_spaces, action_spaces, strict=True))


def action_layout(roster: Sequence[Agent]) -> tuple[tuple[int, ...], np.dtype[Any]]:
    """The shape of one agent's action in an arena's array, () or (n,), and the array's type.

    Where agents' actions differ, each fills the first numbers of its row.
    """
    size = max(agent.action_size for agent in roster)
    real = {agent.action_space.dtype for agent in roster if isinstance(agent.action_space, Box)}
    dtype = np.result_type(np.float32, *real) if real else np.dtype(np.int64)
    return ((size,) if size > 1 else ()), dtype


def as_vectors(actions: NDArray[Any]) -> NDArray[Any]:
    """A view (agents, arenas, n) of an arena's actions, even where n is 1."""
    return actions.reshape(*actions.shape[:2], -1)


def checked_action(agent: Agent, action: Any) -> NDArray[Any]:
    """An action from outside as (action_size,) numbers, clipped to its bounds."""
    space, numbers = agent.action_space, np.asarray(action).reshape(-1)
    valid = numbers.dtype.kind in "biuf" and numbers.size == agent.action_size
    if valid and isinstance(space, Discrete) and numbers[0] in range(int(space.n)):
        return numbers
    if valid and isinstance(space, Box) and not np.isnan(numbers).any():
        return numbers.clip(space.low, space.high)
    raise ValueError(f"{action} is not an action in {space}, for {agent.name}")


def _one_each(spaces: Any, names: list[str], what: str) -> list[Any]:
    if isinstance(spaces, Space):
        return [spaces] * len(names)
    if not isinstance(spaces, Sequence) or len(spaces) != len(names):
        raise InputError(f"{what} should be a gymnasium space, or a list of {len(names)} of them")
    return list(spaces)


def _is_flat_box(space: Any) -> bool:
    return isinstance(space, Box) and len(space.shape) == 1 and space.shape[0] > 0


def _is_real_vector(space: Any) -> bool:
    return _is_flat_box(space) and space.dtype.kind == "f" and space.is_bounded()
