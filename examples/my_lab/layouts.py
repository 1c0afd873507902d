"""A target layout: `trajorg run capture arena.layout=my_lab.layouts:ring --out ring`."""

import numpy as np


def ring(rng, episodes, arena):
    """Targets (episodes, arena.targets, 2) on a circle. Draw from `rng` alone, so runs repeat."""
    angles = rng.uniform(0, 2 * np.pi, (episodes, arena.targets))
    return 0.5 + 0.3 * np.stack([np.cos(angles), np.sin(angles)], axis=-1)
