"""Velocity Verlet for two unit masses in the unit square, with each step split at a bounce.

The state is three arrays of the four coordinates (x0, y0, x1, y1): position, velocity and force.
"""

import math

import numpy as np

from trajorg_analysis.arrays import Floats
from trajorg_analysis.errors import InputError
from trajorg_analysis.jit import kernel
from trajorg_rllib.arenas.particles.potentials import Potential, energy_and_repulsion
from trajorg_rllib.arenas.particles.settings import MAX_STEPS, ParticleSettings

MAX_BOUNCES = 16  # in one step; more means that the step is too long
_energy_and_repulsion = kernel(energy_and_repulsion)


def integrate(
    settings: ParticleSettings, strength: float, position: Floats, velocity: Floats
) -> tuple[Floats, float]:
    """One episode from `position` and `velocity` (2, 2), with the step halved until it is exact
    enough. Gives the path (records, 2, 2) and the worst energy error at any step, as a share
    of the starting kinetic energy.
    """
    potential = settings.potential(strength)
    path = np.empty((settings.intervals + 1, 4))
    steps = math.ceil(settings.record_interval / settings.longest_step(strength))
    # An episode keeps one step throughout: a varying step would make the energy drift.
    while steps * settings.intervals <= MAX_STEPS:
        step = settings.record_interval / steps
        start = position.flatten(), velocity.flatten()
        error = _follow(potential, *start, step, steps, settings.energy_tolerance, path)
        if error <= settings.energy_tolerance:
            return path.reshape(-1, 2, 2), error
        steps *= 2
    raise InputError(
        f"at strength {strength:g}, {MAX_STEPS:,} time steps do not hold the energy within "
        f"particles.energy_tolerance ({settings.energy_tolerance:g}): use a weaker or wider "
        "potential, a higher start_speed or a shorter duration"
    )


@kernel
def _follow(
    potential: Potential,
    position: Floats,
    velocity: Floats,
    step: float,
    steps_per_record: int,
    tolerance: float,
    path: Floats,
) -> float:
    """Fill `path` and give the worst energy error, or give infinity once it passes `tolerance`."""
    force = np.empty(4)
    start_kinetic = _kinetic_energy(velocity)
    start_energy = start_kinetic + _update_force(potential, position, force)
    worst = 0.0
    for record in range(len(path)):
        for _ in range(steps_per_record if record else 0):
            left, energy = step, math.inf
            for _ in range(MAX_BOUNCES):
                flight, bouncing = _next_bounce(position, velocity, force, left)
                potential_energy = _verlet_step(potential, position, velocity, force, flight)
                if bouncing < 0:
                    energy = potential_energy + _kinetic_energy(velocity)
                    break
                wall = np.rint(position[bouncing])
                position[bouncing] = wall
                velocity[bouncing] = math.copysign(velocity[bouncing], 0.5 - wall)
                left -= flight
            error = abs(energy - start_energy) / start_kinetic
            if not error <= tolerance:
                return math.inf
            worst = max(worst, error)
        for i in range(4):
            path[record, i] = position[i]
    return worst


@kernel(inline="always")
def _verlet_step(
    potential: Potential, position: Floats, velocity: Floats, force: Floats, step: float
) -> float:
    """Advance the state, and give the new potential energy."""
    for i in range(4):
        velocity[i] += 0.5 * step * force[i]
        position[i] = min(max(position[i] + step * velocity[i], 0.0), 1.0)  # against rounding
    energy = _update_force(potential, position, force)
    for i in range(4):
        velocity[i] += 0.5 * step * force[i]
    return energy


@kernel(inline="always")
def _next_bounce(
    position: Floats, velocity: Floats, force: Floats, step: float
) -> tuple[float, int]:
    """When a coordinate first meets a wall, and which; (step, −1) if none does within the step."""
    flight, bouncing = step, -1
    for i in range(4):
        end = position[i] + step * (velocity[i] + 0.5 * step * force[i])
        if end < 0 or end > 1:
            gap, outward = (position[i], -1.0) if end < 0 else (1 - position[i], 1.0)
            time = min(_time_to_cover(gap, outward * velocity[i], outward * force[i]), step)
            if time <= flight:
                flight, bouncing = time, i
    return flight, bouncing


@kernel
def _time_to_cover(gap: float, speed: float, acceleration: float) -> float:
    """The root of speed·t + acceleration·t²/2 = gap at which the gap is crossed outwards."""
    arrival_speed = math.sqrt(max(speed * speed + 2 * acceleration * gap, 0.0))
    if speed > 0:  # each form avoids a cancellation
        return 2 * gap / (speed + arrival_speed)
    return (arrival_speed - speed) / acceleration


@kernel(inline="always")
def _update_force(potential: Potential, position: Floats, force: Floats) -> float:
    """Rewrite `force`, and give the potential energy."""
    dx, dy = position[0] - position[2], position[1] - position[3]
    r = math.sqrt(dx * dx + dy * dy)
    energy, repulsion = _energy_and_repulsion(potential, r)
    scale = repulsion / r if r > 0 else 0.0
    force[0], force[1], force[2], force[3] = scale * dx, scale * dy, -scale * dx, -scale * dy
    return energy


@kernel(inline="always")
def _kinetic_energy(velocity: Floats) -> float:
    return 0.5 * (velocity[0] ** 2 + velocity[1] ** 2 + velocity[2] ** 2 + velocity[3] ** 2)
