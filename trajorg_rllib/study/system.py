"""Find the system that a config names. Light to import."""

from trajorg_analysis.errors import InputError
from trajorg_analysis.plugins import find
from trajorg_rllib.systems.base import Job, Outcome, System

__all__ = ["BUILT_IN", "Job", "Outcome", "System", "find_system"]

BUILT_IN = {
    "capture": "trajorg_rllib.systems.capture:CAPTURE",
    "flock": "trajorg_rllib.systems.flock:FLOCK",
    "morse": "trajorg_rllib.systems.particles:MORSE",
    "yukawa": "trajorg_rllib.systems.particles:YUKAWA",
    "pettingzoo": "trajorg_rllib.systems.pettingzoo:PETTINGZOO",
}


def find_system(name: str) -> System:
    """The system that a config's `system` names: a System, or the class of an arena."""
    found = find(name, BUILT_IN)
    if isinstance(found, System):
        return found
    from trajorg_rllib.arenas.batched import BatchedArena
    from trajorg_rllib.systems.settings import arena_system

    arena_type = getattr(found, "arena_type", found)  # an ArenaEnv stands for its arena
    if not (isinstance(arena_type, type) and issubclass(arena_type, BatchedArena)):
        raise InputError(
            f"system: {name} is not a subclass of trajorg_rllib.BatchedArena, nor a System."
            " For an env of PettingZoo or RLlib, give `system: pettingzoo` and `arena.env`"
        )
    return arena_system(arena_type)
