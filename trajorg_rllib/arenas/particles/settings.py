"""Settings of the Hamiltonian pairs. Lengths are in sides of the box; both masses are 1."""

import math
from abc import abstractmethod
from typing import Literal, Self

from pydantic import model_validator

from trajorg_analysis.settings.declare import Settings, setting
from trajorg_rllib.arenas.particles.potentials import (
    MORSE_FORM,
    YUKAWA_FORM,
    Potential,
    shortest_passage,
)

MAX_POINTS = 1_000_000  # recorded per particle and sample
MAX_STEPS = 50_000_000  # per episode
STEPS_PER_PASSAGE = 10  # a longer step could jump the potential, with no trace in the energy


class ParticleSettings(Settings):
    """What the two potentials share."""

    strength: float | None
    min_strength: float = setting(0.01, "Least size of a drawn strength (log-uniform).", gt=0)
    max_strength: float
    episodes: int = setting(20, "Episodes of one sample, all at its strength.", ge=1)
    duration: float = setting(5.0, "Time that an episode lasts.", gt=0)
    record_interval: float = setting(0.05, "Time between two recorded points.", gt=0)
    start_separation: float = setting(0.1, "Distance between the two at the start.", gt=0)
    start_margin: float = setting(
        0.2, "Least distance from the pair's centre to a wall at the start.", gt=0, le=0.5
    )
    start_speed: float = setting(1.0, "Speed of each particle at the start.", ge=1e-6, le=1e6)
    energy_tolerance: float = setting(
        2e-4,
        "The time step shrinks until the energy stays within this share of the starting "
        "kinetic energy.",
        ge=1e-8,
        le=1e-3,
    )

    @abstractmethod
    def potential(self, strength: float) -> Potential: ...

    @property
    def signs(self) -> tuple[float, ...]:
        """The signs that a drawn strength can have."""
        return (1.0,)

    @property
    def intervals(self) -> int:
        return round(self.duration / self.record_interval)

    def longest_step(self, strength: float) -> float:
        passage = shortest_passage(
            self.potential(strength), self.start_separation, self.start_speed
        )
        return min(passage / STEPS_PER_PASSAGE, self.record_interval)

    @model_validator(mode="after")
    def _check_start_and_record(self) -> Self:
        if self.min_strength > self.max_strength:
            raise ValueError("min_strength is above max_strength")
        if self.start_separation > 2 * self.start_margin:
            raise ValueError(
                "start_separation is over twice start_margin, so a particle could start outside"
            )
        if self.duration / self.record_interval > MAX_POINTS / self.episodes:
            raise ValueError(
                f"episodes × duration / record_interval is over the limit of {MAX_POINTS:,} points"
            )
        if not math.isclose(self.intervals * self.record_interval, self.duration):
            raise ValueError("duration must be a whole number of record_intervals")
        return self

    @model_validator(mode="after")
    def _check_stiffness(self) -> Self:
        drawn = [sign * self.max_strength for sign in self.signs]
        for strength in drawn if self.strength is None else [self.strength]:
            try:
                steps = self.duration / self.longest_step(strength)
            except ArithmeticError:
                steps = math.inf
            if not steps <= MAX_STEPS:
                raise ValueError(
                    f"at strength {strength:g} an episode needs over {MAX_STEPS:,} time steps: "
                    "use a weaker or wider potential, a lower start_speed or a shorter duration"
                )
        return self


class MorseParticles(ParticleSettings):
    """U = D(1 − exp(−a(r − r0)))² − D"""

    strength: float | None = setting(None, "The depth D; null draws one for each sample.", ge=0)
    max_strength: float = setting(10.0, "Greatest size of a drawn strength.", gt=0)
    steepness: float = setting(10.0, "a, the inverse width of the well.", gt=0)
    bond_length: float = setting(0.1, "r0, the separation at the bottom of the well.", gt=0)

    def potential(self, strength: float) -> Potential:
        return Potential(MORSE_FORM, strength, 1 / self.steepness, self.bond_length)


class YukawaParticles(ParticleSettings):
    """U = g exp(−s/λ)/s, with s² = r² + softening²"""

    strength: float | None = setting(
        None, "The coupling g, which repels if positive; null draws one for each sample."
    )
    max_strength: float = setting(1.0, "Greatest size of a drawn strength.", gt=0)
    force: Literal["either", "attractive", "repulsive"] = setting(
        "either", "Sign of a drawn strength: either, attractive or repulsive."
    )
    screening_length: float = setting(0.2, "λ, the range of the force.", gt=0)
    softening: float = setting(0.05, "The length that keeps the potential finite at r = 0.", gt=0)

    @property
    def signs(self) -> tuple[float, ...]:
        return {"either": (-1.0, 1.0), "attractive": (-1.0,), "repulsive": (1.0,)}[self.force]

    def potential(self, strength: float) -> Potential:
        return Potential(YUKAWA_FORM, strength, self.screening_length, self.softening)


class MorseSettings(Settings):
    particles: MorseParticles = MorseParticles()


class YukawaSettings(Settings):
    particles: YukawaParticles = YukawaParticles()
