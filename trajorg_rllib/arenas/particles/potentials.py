"""The pair potentials. Plain Python, so that settings are checked without loading Numba."""

import math
from typing import NamedTuple

MORSE_FORM, YUKAWA_FORM = 0, 1


class Potential(NamedTuple):
    form: int
    strength: float  # Morse: D. Yukawa: g
    reach: float  # Morse: 1/a. Yukawa: λ
    core: float  # Morse: r0. Yukawa: the softening length


def energy_and_repulsion(potential: Potential, r: float) -> tuple[float, float]:
    """U and −dU/dr at the separation r."""
    form, strength, reach, core = potential
    if form == MORSE_FORM:
        decay = math.exp((core - r) / reach)
        return strength * decay * (decay - 2), 2 * strength / reach * decay * (decay - 1)
    s = math.sqrt(r * r + core * core)
    energy = strength * math.exp(-s / reach) / s
    return energy, energy * (1 / reach + 1 / s) * r / s


def shortest_passage(potential: Potential, separation: float, speed: float) -> float:
    """A lower bound on the time in which the force on a pair so started can change much."""
    if potential.form == MORSE_FORM:
        feature, depth = potential.reach, potential.strength
    else:
        feature = min(potential.reach, potential.core)
        depth = max(0.0, -energy_and_repulsion(potential, 0.0)[0])
    height = max(0.0, energy_and_repulsion(potential, separation)[0])
    top_closing_speed = 2 * math.sqrt(speed**2 + height + depth)
    return min(feature, 1.0) / top_closing_speed
