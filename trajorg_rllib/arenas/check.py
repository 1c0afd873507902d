"""Try an arena with random actions, so that its faults show before any training."""

import time
from collections.abc import Iterator
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete
from numpy.typing import NDArray

from trajorg_analysis.errors import InputError
from trajorg_rllib.arenas.batched import (
    ArenaMaker,
    BatchedArena,
    begin_episodes,
    empty_actions,
    refuse_endless_episode,
)
from trajorg_rllib.arenas.foreign import ForeignArena

ARENAS = 7  # unlike the usual numbers of agents and axes, so that mixed-up axes do not broadcast
SECONDS = 1.0  # of waiting for episodes to end
REPLAYED_STEPS = 5
MARGIN = 0.1  # in units of L: the analysis leaves out points further outside the region


def check_arena(make_arena: ArenaMaker) -> int:
    """Gives the steps of the longest episode seen, or raises an InputError on the first fault.

    Errors in the arena's own code pass through.
    """
    arena = make_arena(ARENAS, np.random.default_rng(0))
    if not hasattr(arena, "roster"):
        raise InputError(f"{type(arena).__name__}.__init__ should call super().__init__")
    shapes = {name: array.shape for name, array in _protocol_arrays(arena).items()}
    begin_episodes(arena)
    if isinstance(arena, ForeignArena):
        shapes["positions"] = arena.positions.shape  # an env tells its dimensions only now
    _check_arrays(arena, shapes, "restart")
    steps = _play_until_all_end(arena, shapes)
    _check_metrics(arena)
    if not isinstance(arena, ForeignArena):
        _check_restart_of_some(arena)
        _check_state(arena, make_arena(ARENAS, np.random.default_rng(0)))
    return steps


def arena_bytes(make_arena: ArenaMaker, arenas: int) -> int:
    """The memory that a batch of that size would take, judged from batches of one and two."""
    one, two = (_array_bytes(make_arena(size, np.random.default_rng(0))) for size in (1, 2))
    return one + (two - one) * (arenas - 1)


def _array_bytes(arena: BatchedArena) -> int:
    return sum(value.nbytes for value in vars(arena).values() if isinstance(value, np.ndarray))


def _random_actions(arena: BatchedArena) -> Iterator[NDArray[Any]]:
    rng = np.random.default_rng(0)
    while True:
        block = empty_actions(arena, 64)
        vectors = block.reshape(*block.shape[:3], -1)
        for number, agent in enumerate(arena.roster):
            space, own = agent.action_space, vectors[:, number, :, : agent.action_size]
            if isinstance(space, Discrete):
                own[...] = rng.integers(int(space.n), size=own.shape)
            else:
                own[...] = rng.uniform(space.low, space.high, own.shape)
        yield from block


def _play_until_all_end(arena: BatchedArena, shapes: dict[str, tuple[int, ...]]) -> int:
    running, deadline = np.ones(ARENAS, np.bool_), time.process_time() + SECONDS
    actions, step = _random_actions(arena), 0
    while True:
        arena.step(next(actions))
        step += 1
        if step <= 100 or step % 100 == 0:  # the checks cost more than most steps
            _check_arrays(arena, shapes, "step", running)
        running &= ~(arena.terminated | arena.truncated)
        if not running.any() or time.process_time() > deadline:
            return step
        refuse_endless_episode(arena, step)


def _protocol_arrays(arena: BatchedArena) -> dict[str, Any]:
    names = ["observations", "positions", "headings", "rewards"]
    return {name: getattr(arena, name) for name in [*names, "present", "terminated", "truncated"]}


def _check_arrays(
    arena: BatchedArena,
    shapes: dict[str, tuple[int, ...]],
    method: str,
    running: NDArray[np.bool_] | slice = slice(None),
) -> None:
    after = f"after {type(arena).__name__}.{method}"
    for name, array in _protocol_arrays(arena).items():
        if not isinstance(array, np.ndarray) or array.shape != shapes[name]:
            raise InputError(
                f"{after}, `{name}` should be an array of shape {shapes[name]} for {ARENAS} arenas,"
                f" but has the shape {np.shape(array)}"
            )
        if name in ("present", "terminated", "truncated"):
            if array.dtype != np.bool_:
                raise InputError(f"{after}, `{name}` should hold booleans, not {array.dtype}")
        elif not np.isfinite(array[:, running]).all():
            raise InputError(f"{after}, `{name}` holds NaN or infinity")
    if arena.region is not None and arena.region is BatchedArena.region:  # it has declared none
        points = arena.positions[:, running][arena.present[:, running]]
        if len(outside := points[~arena.region.contains(points, MARGIN)]):
            raise InputError(
                f"{after}, an agent is at {outside[0].round(3).tolist()}, outside the unit square."
                " Declare the arena's `region`, or None for open space"
            )


def _check_metrics(arena: BatchedArena) -> None:
    for name, values in arena.metrics().items():
        array, shapes = np.asarray(values), ((ARENAS,), (arena.agents, ARENAS))
        if array.shape not in shapes or array.dtype.kind not in "biuf":
            raise InputError(
                f"the metric {name!r} of {type(arena).__name__} should be numbers of shape"
                f" (arenas,) or (agents, arenas), but is {array.dtype} of shape {array.shape}"
            )


def _check_restart_of_some(arena: BatchedArena) -> None:
    """A restart of all arenas whenever one ends would cut the others' episodes unseen."""
    before = arena.positions[:, 1:].copy()
    begin_episodes(arena, np.arange(ARENAS) == 0)
    if not np.array_equal(before, arena.positions[:, 1:], equal_nan=True):
        raise InputError(
            f"{type(arena).__name__}.restart moves the agents of arenas that `which` does not mark"
        )


def _check_state(arena: BatchedArena, other: BatchedArena) -> None:
    """A checkpoint must take another batch to the very same steps."""
    for name, value in vars(arena).items():
        if isinstance(value, np.ndarray) and value.dtype.hasobject:
            raise InputError(f"{type(arena).__name__}.{name} should hold numbers, not objects")
    actions = _random_actions(arena)
    for batch in (arena, other):
        begin_episodes(batch)
    arena.step(next(actions))
    other.set_state(arena.get_state())
    for _ in range(REPLAYED_STEPS):
        chosen = next(actions)
        for batch in (arena, other):
            batch.step(chosen.copy())
            begin_episodes(batch, batch.terminated | batch.truncated | (np.arange(ARENAS) == 0))
        for name, array in _protocol_arrays(arena).items():
            if not np.array_equal(array, getattr(other, name)):
                raise InputError(
                    f"{type(arena).__name__} would not resume or repeat: from one checkpoint, its"
                    f" `{name}` went two ways. Keep all that changes in NumPy attributes, and draw"
                    " from `self.rng` alone"
                )
