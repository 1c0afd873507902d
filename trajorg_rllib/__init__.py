"""Train agents on RLlib and sweep them with Tune."""

from pkgutil import resolve_name
from typing import Any

# Imported on first use, so that the command line starts without Ray or torch.
_EXPORTS = {
    "CaptureEnv": "trajorg_rllib.arenas.capture.env",
    "FlockEnv": "trajorg_rllib.arenas.flock.env",
    "load_policy": "trajorg_rllib.study.policies",
    "ray_session": "trajorg_rllib.study.ray_session",
    "run_study": "trajorg_rllib.study.run",
    # For a system of one's own.
    "ArenaEnv": "trajorg_rllib.arenas.env",
    "BatchedArena": "trajorg_rllib.arenas.batched",
    "PairJob": "trajorg_rllib.systems.ppo_job",
    "PairSettings": "trajorg_rllib.arenas.capture.settings",
    "Settings": "trajorg_analysis.settings.declare",
    "System": "trajorg_rllib.study.system",
    "setting": "trajorg_analysis.settings.declare",
}
__all__ = list(_EXPORTS)


def __getattr__(name: str) -> Any:
    if name not in _EXPORTS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return resolve_name(f"{_EXPORTS[name]}:{name}")
