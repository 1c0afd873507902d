"""The Hamiltonian pairs as systems. Light to import."""

from trajorg_rllib.arenas.particles.settings import MorseSettings, YukawaSettings
from trajorg_rllib.systems.base import System

JOB = "trajorg_rllib.systems.particles_job:ParticleJob"
MORSE = System(MorseSettings, JOB, quick=True)
YUKAWA = System(YukawaSettings, JOB, quick=True)
