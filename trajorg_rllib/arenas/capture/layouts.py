"""Where the targets lie. A layout gives (episodes, targets, 2); the arena clamps them."""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from trajorg_rllib.arenas.capture.settings import ArenaSettings

Targets = NDArray[np.float64]


def uniform(rng: Generator, episodes: int, arena: ArenaSettings) -> Targets:
    x = _along(rng, episodes, arena)
    return np.stack([x, 0.5 + _across(rng, episodes, arena)], axis=-1)


def gaussian(rng: Generator, episodes: int, arena: ArenaSettings) -> Targets:
    x = _along(rng, episodes, arena)
    return np.stack([x, rng.normal(0.5, arena.gaussian_width, x.shape)], axis=-1)


def diagonal(rng: Generator, episodes: int, arena: ArenaSettings) -> Targets:
    x = _along(rng, episodes, arena)
    return np.stack([x, x + _across(rng, episodes, arena)], axis=-1)


def dual(rng: Generator, episodes: int, arena: ArenaSettings) -> Targets:
    # An odd target out goes to either band: each agent starts nearer to one of them.
    in_first = (arena.targets + rng.integers(2, size=(episodes, 1))) // 2
    x = np.where(np.arange(arena.targets) < in_first, *arena.dual_centres)
    return np.stack(
        [x + _across(rng, episodes, arena), rng.uniform(*arena.dual_span, x.shape)], axis=-1
    )


def _along(rng: Generator, episodes: int, arena: ArenaSettings) -> NDArray[np.float64]:
    return rng.uniform(*arena.band_span, (episodes, arena.targets))


def _across(rng: Generator, episodes: int, arena: ArenaSettings) -> NDArray[np.float64]:
    return rng.uniform(-arena.band_half_width, arena.band_half_width, (episodes, arena.targets))
