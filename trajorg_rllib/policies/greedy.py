"""The Q-networks without torch: acting in training, in tests and from stored weights."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, Self
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from trajorg_analysis.errors import InputError
from trajorg_analysis.studies.lookup import find_run
from trajorg_analysis.studies.record_format import WEIGHTS_FILE
from trajorg_rllib.algorithms.dqn.fused_update import choose, evaluate
from trajorg_rllib.arenas.flock.settings import FlockSettings
from trajorg_rllib.dense.matrices import Floats
from trajorg_rllib.dense.mlp import Sizes, layers
from trajorg_rllib.streams import stream

BEST_VALUES = "best_values"  # a column: the best Q of the state and of its mirror image


class Networks(NamedTuple):
    """The leading arguments of `fused.evaluate`."""

    weights: Floats  # (networks, parameters)
    sizes: Sizes
    sensors: int
    symmetric: bool

    def named(self) -> dict[str, NDArray[Any]]:
        """For the weights file. A layer computes x @ weight[network] + bias[network]."""
        named = {"sensors": np.array(self.sensors), "symmetric": np.array(self.symmetric)}
        for layer, (weights, biases) in enumerate(layers(self.weights.copy(), self.sizes)):
            named |= {f"weight{layer}": weights, f"bias{layer}": biases}
        return named

    @classmethod
    def from_named(cls, named: Mapping[str, NDArray[Any]]) -> Self:
        depth = sum(name.startswith("weight") for name in named)
        parts = [named[f"{part}{layer}"] for layer in range(depth) for part in ("weight", "bias")]
        sizes = np.array([named["weight0"].shape[1], *(bias.shape[1] for bias in parts[1::2])])
        flat = np.hstack([part.reshape(len(part), -1) for part in parts], dtype=np.float32)
        return cls(flat, sizes, int(named["sensors"]), bool(named["symmetric"]))


class BoltzmannActor:
    """The runner's Actor. It keeps each state's best value, so targets need no second pass."""

    def __init__(self, networks: Networks, temperature: float, draws: NDArray[np.float64]) -> None:
        self.networks, self.temperature = networks, temperature
        self.draws = draws.reshape(len(draws), len(networks.weights), -1)  # uniform, by step
        self.best = np.empty((*self.draws.shape, 2), np.float32)

    def act(self, step: int, observations: Floats) -> NDArray[np.int64]:
        draws = self.draws[step]
        values, self.best[step] = evaluate(*self.networks, observations.reshape(*draws.shape, -1))
        return choose(values, self.temperature, draws).reshape(-1)

    def columns(self) -> dict[str, NDArray[Any]]:
        return {BEST_VALUES: self.best.reshape(len(self.best), -1, 2)}


class Greedy:
    """Takes the best action, at random among equals.

    Test simulation n has a stream of its own, so that it can be replayed alone.
    """

    def __init__(self, seed: int, first: int = 0) -> None:
        self._ties = cache(lambda arena: stream(seed, "ties", first + arena))

    def __call__(self, values: NDArray[Any]) -> NDArray[np.int64]:
        """Actions (agents, arenas) for values (agents, arenas, 5)."""
        agents, arenas, _ = values.shape
        draws = np.column_stack([self._ties(arena).random(agents) for arena in range(arenas)])
        return choose(values, 0.0, draws)


class FlockPolicy:
    """Greedy actions from the arrays of a run's weights file. The run's `seed` breaks ties.

    It serves a flock of any size: of N decentralised networks, agent i uses number i mod N.
    """

    def __init__(self, weights: Mapping[str, NDArray[Any]], seed: int = 0) -> None:
        self.networks = Networks.from_named(weights)
        self._greedy = Greedy(seed)

    def q_values(self, observations: NDArray[Any]) -> Floats:
        """(agents, arenas, 5) for observations (agents, arenas, memory × sensors)."""
        states, inputs = np.ascontiguousarray(observations, np.float32), self.networks.sizes[0]
        if states.ndim != 3 or states.shape[2] != inputs:
            raise ValueError(
                f"observations should be (agents, arenas, {inputs}), not {states.shape}"
            )
        return evaluate(*self.networks, states)[0]

    def __call__(self, observations: NDArray[Any]) -> NDArray[np.int64]:
        """Actions (agents, arenas)."""
        return self._greedy(self.q_values(observations))


def read_networks(settings: FlockSettings) -> Networks:
    """The networks that `dqn.weights` names, if they fit the other settings."""
    source = Path(str(settings.dqn.weights))
    if not source.is_file():
        source = find_run(source).artifact(WEIGHTS_FILE)
    try:
        with np.load(source, allow_pickle=False) as named:
            stored = Networks.from_named(named)
    except (KeyError, IndexError, TypeError, ValueError, EOFError, BadZipFile) as error:
        raise InputError(f"dqn.weights: {source} holds no flock's networks") from error
    arena, dqn, count = settings.arena, settings.dqn, len(stored.weights)
    pairs: dict[str, tuple[Any, Any]] = {
        "arena.sensors": (stored.sensors, arena.sensors),
        "arena.memory": (stored.sizes[0] // stored.sensors, arena.memory),
        "dqn.hidden": (stored.sizes[1:-1].tolist(), list(dqn.hidden)),
        "dqn.symmetric": (stored.symmetric, dqn.symmetric),
    }
    if count > 1:  # whereas each agent can start from a copy of a shared network
        pairs |= {
            "dqn.decentralised": (True, dqn.decentralised),
            "arena.agents": (count, arena.agents),
        }
    if needed := [f"{key}={had}".lower() for key, (had, has) in pairs.items() if had != has]:
        raise InputError(f"dqn.weights: those networks need {' '.join(needed)}")
    return stored._replace(weights=stored.weights.repeat(settings.networks // count, axis=0))
