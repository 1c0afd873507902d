"""Train agents on RLlib and sweep them with Tune."""

from pkgutil import resolve_name
from typing import Any

# Imported on first use, so that the command line starts without Ray or torch.
_EXPORTS = {
    "CaptureEnv": "capture.env",
    "FlockEnv": "flock.env",
    "load_policy": "study.policies",
    "ray_session": "study.ray_session",
    "run_study": "study.run",
}
__all__ = list(_EXPORTS)


def __getattr__(name: str) -> Any:
    if name not in _EXPORTS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return resolve_name(f"{__name__}.{_EXPORTS[name]}:{name}")
