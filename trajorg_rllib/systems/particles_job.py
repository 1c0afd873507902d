"""One sample of a Hamiltonian pair: a strength, and its episodes."""

import numpy as np
import pandas as pd

from trajorg_analysis.arrays import Floats
from trajorg_analysis.studies.record_format import TRAJECTORIES
from trajorg_rllib.arenas.particles.integrator import integrate
from trajorg_rllib.arenas.particles.settings import ParticleSettings
from trajorg_rllib.systems.base import Job, Outcome


class ParticleJob(Job):
    def finish(self) -> Outcome:
        settings = self.settings.particles
        strength_rng, start_rng = np.random.default_rng(self.seed).spawn(2)
        strength = draw_strength(settings, strength_rng)
        starts = (draw_start(settings, start_rng) for _ in range(settings.episodes))
        paths, errors = zip(*(integrate(settings, strength, *s) for s in starts), strict=True)
        xy = np.stack(paths).swapaxes(1, 2)  # (episodes, particles, records, 2)
        episode, particle, record = np.indices(xy.shape[:3]).reshape(3, -1)
        table = {
            "episode": episode,
            "id": particle,
            "t": record * settings.record_interval,
            "x": xy[..., 0].ravel(),
            "y": xy[..., 1].ravel(),
        }
        return Outcome(
            metrics={"strength": strength, "energy_error": max(errors)},
            tables={TRAJECTORIES: pd.DataFrame(table)},
            region=(0.0, 0.0, 1.0, 1.0),
        )


def draw_strength(settings: ParticleSettings, rng: np.random.Generator) -> float:
    if settings.strength is not None:
        return settings.strength
    size = np.exp(rng.uniform(np.log(settings.min_strength), np.log(settings.max_strength)))
    return float(size * rng.choice(settings.signs))


def draw_start(settings: ParticleSettings, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Positions and velocities, each (particles, 2)."""
    centre = rng.uniform(settings.start_margin, 1 - settings.start_margin, 2)
    angles = rng.uniform(0, 2 * np.pi, 3)
    directions = np.column_stack([np.cos(angles), np.sin(angles)])
    arm = settings.start_separation / 2 * directions[0]
    return np.array([centre + arm, centre - arm]), settings.start_speed * directions[1:]
